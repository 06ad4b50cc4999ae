//! Writing links out, a stretch at a time: CSV for people, JSON Lines for moving.
//!
//! A caller gets the links that they may see. Hashes and secrets go to the operator alone.

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Deserialize;

use super::archive::{Line, VERSION};
use super::{record, sheet};
use crate::error::{Error, Result};
use crate::link::base::Base;
use crate::link::site::{Domain, DomainId, Site};
use crate::link::user::{Actor, CredentialKind, UserId};
use crate::link::{Link, LinkId};
use crate::shortener::{Caller, Shortener};
use crate::store::{NewLink, Store};

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ExportFormat)]
pub enum Format {
    #[default]
    Csv,
    Jsonl,
}

impl std::str::FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let format = [Self::Csv, Self::Jsonl].into_iter().find(|format| format.extension() == text);
        format.ok_or(Error::invalid("format", "The format is csv or jsonl."))
    }
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
        }
    }
}

pub struct Export {
    store: Store,
    site: Site,
    base: Base,
    format: Format,
    scope: Option<UserId>,
    is_operator: bool,
    owners: HashMap<UserId, String>,
    /// What comes before the links, until it has been given out.
    head: Option<Vec<u8>>,
    /// The last link given out; `None` once all have been.
    after: Option<LinkId>,
    links: u64,
}

impl Export {
    pub async fn begin(shortener: &Shortener, caller: &Caller, format: Format) -> Result<Self> {
        let scope = caller.actor.scope()?;
        let mut export = Self {
            store: shortener.store.clone(),
            site: Site::default(),
            base: caller.base.clone(),
            format,
            scope,
            is_operator: caller.actor == Actor::OPERATOR,
            owners: HashMap::default(),
            head: None,
            after: Some(LinkId(0)),
            links: 0,
        };
        let names = export.learn_names().await?;
        export.head = Some(match format {
            Format::Csv => sheet::header(),
            Format::Jsonl => json_lines(export.opening(names).await?)?,
        });
        Ok(export)
    }

    /// The next part of the file, or `None` at its end.
    pub async fn read(&mut self) -> Result<Option<Vec<u8>>> {
        if let Some(head) = self.head.take() {
            return Ok(Some(head));
        }
        while let Some(after) = self.after {
            let with_past = self.format == Format::Jsonl;
            let links = self.store.links_after(after, self.scope, with_past).await?;
            self.after = links.last().map(|last| last.link.id);
            let has_strangers = links.iter().any(|new| !self.has_names_of(&new.link));
            let names = if has_strangers { self.learn_names().await? } else { Vec::new() };
            let part = match self.format {
                Format::Csv => self.rows(&links)?,
                Format::Jsonl if links.is_empty() => json_lines(self.closing().await?)?,
                Format::Jsonl => json_lines(
                    names.into_iter().chain(links.into_iter().map(|new| self.line(new))),
                )?,
            };
            if !part.is_empty() {
                return Ok(Some(part));
            }
        }
        Ok(None)
    }

    fn owner(&self, id: UserId) -> &str {
        self.owners.get(&id).map_or("", String::as_str)
    }

    fn rows(&self, links: &[NewLink]) -> Result<Vec<u8>> {
        let live = links.iter().map(|new| &new.link).filter(|link| link.deleted_at.is_none());
        sheet::rows(live.map(|link| (link, self.owner(link.owner))), &self.base, &self.site)
    }

    fn line(&mut self, new: NewLink) -> Line {
        self.links += 1;
        let owner = self.owner(new.link.owner).to_owned();
        let mut record = record::of_link(new, owner, &self.site);
        record.password_hash.take_if(|_| !self.is_operator);
        Line::Link(Box::new(record))
    }

    fn has_names_of(&self, link: &Link) -> bool {
        let is_named = |domain| domain == DomainId::DEFAULT || self.site.host(domain).is_some();
        (link.owner == UserId::NOBODY || self.owners.contains_key(&link.owner))
            && link.keys.iter().all(|claim| is_named(claim.domain))
    }

    /// Reads the users and domains, to which more may be added while the export runs. Returns the
    /// operator's lines for those that are new.
    async fn learn_names(&mut self) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        for user in self.store.users().await? {
            if self.owners.insert(user.id, user.name.clone()).is_none() && self.is_operator {
                let tokens = self.store.credentials(user.id, CredentialKind::Token).await?;
                lines.push(Line::User(record::of_user(user, tokens)));
            }
        }
        let known = std::mem::replace(&mut self.site, self.store.site().await?);
        let is_new = |domain: &&Domain| self.is_operator && known.host(domain.id).is_none();
        let domains = self.site.domains().into_iter().filter(is_new);
        lines.extend(domains.map(|domain| Line::Domain(domain.settings.clone())));
        Ok(lines)
    }

    async fn opening(&self, names: Vec<Line>) -> Result<Vec<Line>> {
        let mut lines =
            vec![Line::Snowlink { version: VERSION, exported_at: Some(Timestamp::now()) }];
        if self.is_operator {
            let anonymous = self.site.anonymous;
            let install = self.store.find_install().await?;
            lines.extend(install.map(|own| Line::Server { key_secret: own.key_secret, anonymous }));
            lines.extend(names);
            let blocks = self.store.blocks().await?;
            lines.extend(blocks.into_iter().map(|(host, _)| Line::Block { host }));
        }
        Ok(lines)
    }

    /// The counters are read last, so that they cover the ID of every link above.
    async fn closing(&self) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        if self.is_operator {
            lines.push(Line::Counters(self.store.counters().await?));
        }
        lines.push(Line::End { links: self.links });
        Ok(lines)
    }
}

fn json_lines(lines: impl IntoIterator<Item = Line>) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for line in lines {
        serde_json::to_writer(&mut text, &line).map_err(Error::internal)?;
        text.push(b'\n');
    }
    Ok(text)
}
