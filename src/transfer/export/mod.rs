//! Writing links out, a page at a time: CSV for people, JSON Lines for moving.
//!
//! A caller gets the links that they may see. Hashes and secrets go to the operator alone.

mod long_line;
mod record;

use jiff::Timestamp;
use serde::Deserialize;
use strum::{Display, EnumString, VariantNames};

use self::long_line::LongLine;
use super::archive::{FIRST_VERSION, Line, LinkRecord, VERSION};
use super::{Transfer, csv_output};
use crate::access::{Actor, Permission};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::links::export::ExportedLink;
use crate::model::base::Base;
use crate::model::brand::Brand;
use crate::model::link::draft::Past;
use crate::model::link::{Link, LinkId};
use crate::model::owner::{OwnerId, OwnerNames};
use crate::model::site::{DomainId, Site};

/// Each name is also the file's extension.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_format)]
pub enum ExportFormat {
    Csv,
    Jsonl,
}

fn unknown_format(_: &str) -> Error {
    Error::invalid("format", "The format is csv or jsonl.")
}

pub struct Export {
    transfer: Transfer,
    actor: Actor,
    base: Base,
    format: ExportFormat,
    version: u32,
    site: Site,
    names: OwnerNames,
    /// What comes before the links, until it has been given out.
    head: Option<Vec<u8>>,
    last_link: Option<LinkId>,
    /// The line of `last_link`, while there is more of it to come.
    long_line: Option<LongLine>,
    is_finished: bool,
    links_written: u64,
}

impl Transfer {
    pub async fn export(&self, caller: &Caller, format: ExportFormat) -> Result<Export> {
        // Once the first part is sent, it is too late for a refusal.
        caller.actor.scope()?;
        let mut export = Export {
            transfer: self.clone(),
            actor: caller.actor.clone(),
            base: caller.base.clone(),
            format,
            version: FIRST_VERSION,
            site: Site::default(),
            names: OwnerNames::default(),
            head: None,
            last_link: None,
            long_line: None,
            is_finished: false,
            links_written: 0,
        };
        let names = export.reload_names().await?;
        export.head = Some(match format {
            ExportFormat::Csv => csv_output::header(),
            ExportFormat::Jsonl => json_lines(export.opening_lines(names).await?)?,
        });
        Ok(export)
    }
}

impl Export {
    /// The next part of the file, or `None` at its end.
    pub async fn read(&mut self) -> Result<Option<Vec<u8>>> {
        if let Some(head) = self.head.take() {
            return Ok(Some(head));
        }
        while !self.is_finished {
            let part = self.next_part().await?;
            if !part.is_empty() {
                return Ok(Some(part));
            }
        }
        Ok(None)
    }

    async fn next_part(&mut self) -> Result<Vec<u8>> {
        if let Some(line) = &mut self.long_line {
            match line.next_part().await? {
                Some(part) => return Ok(part),
                None => self.long_line = None,
            }
        }
        let with_past = self.format == ExportFormat::Jsonl;
        let links = self.transfer.links.export_page(&self.actor, self.last_link, with_past).await?;
        self.last_link = links.last().map(|last| last.link.id);
        self.is_finished = links.is_empty();
        let lacks_names = links.iter().any(|exported| !self.has_names_of(&exported.link));
        let mut lines = if lacks_names { self.reload_names().await? } else { Vec::new() };
        if !self.moves_server() {
            let links = links.iter().map(|exported| &exported.link);
            self.names = self.transfer.teams.names_in(&self.actor, links).await?;
        }
        match self.format {
            ExportFormat::Csv => self.csv_rows(&links),
            ExportFormat::Jsonl if self.is_finished => json_lines(self.closing_lines().await?),
            ExportFormat::Jsonl => {
                for ExportedLink { link, past } in links {
                    match past {
                        Some(past) => lines.push(Line::Link(Box::new(self.record(link, past)))),
                        // Its past is too large to hold, so the page has only this link.
                        None => self.begin_long_line(link),
                    }
                }
                json_lines(lines)
            }
        }
    }

    fn begin_long_line(&mut self, link: Link) {
        let Some(link) = self.actor.readable(link) else { return };
        let record = self.record(Link::clone(&link), Past::default());
        self.long_line = Some(LongLine::new(&self.transfer.links, &link, record, self.version));
    }

    fn moves_server(&self) -> bool {
        self.actor.may(Permission::MoveServer)
    }

    fn csv_rows(&self, links: &[ExportedLink]) -> Result<Vec<u8>> {
        let live =
            links.iter().map(|exported| &exported.link).filter(|link| link.deleted_at.is_none());
        csv_output::rows(live, &self.names, &self.base, &self.site)
    }

    fn record(&mut self, link: Link, mut past: Past) -> LinkRecord {
        record::fit_to_version(&mut past.clicks, self.version);
        self.links_written += 1;
        let mut record = record::of_link(link, past, &self.names, &self.site);
        if !self.moves_server() {
            record.password_hash = None;
            // Any of these may be a secret too.
            record.unknown_options.clear();
        }
        record
    }

    fn has_names_of(&self, link: &Link) -> bool {
        let is_named = |domain| domain == DomainId::DEFAULT || self.site.host(domain).is_some();
        let is_known = |id| id == OwnerId::NOBODY || self.names.get(id).is_some();
        let knows_people =
            is_known(link.owner) && link.maker.user().is_none_or(|user| is_known(user.into()));
        (knows_people || !self.moves_server())
            && link.claims.iter().all(|claim| is_named(claim.domain))
    }

    /// Reads the domains, to which more may be added while the export runs. When the whole server
    /// moves, also the teams and users, and returns a line for each that is new.
    async fn reload_names(&mut self) -> Result<Vec<Line>> {
        let old_site = std::mem::replace(&mut self.site, self.transfer.site.latest().await?);
        if !self.moves_server() {
            return Ok(Vec::new());
        }
        let mut lines = self.new_owners().await?;
        for domain in
            self.site.domains().into_iter().filter(|domain| old_site.host(domain.id).is_none())
        {
            let teams = domain.teams.iter().filter_map(|team| self.names.team(*team));
            let mut teams: Vec<_> = teams.map(str::to_owned).collect();
            teams.sort();
            lines.push(Line::Domain { settings: domain.settings.clone(), teams });
        }
        Ok(lines)
    }

    async fn new_owners(&mut self) -> Result<Vec<Line>> {
        let Self { transfer: Transfer { accounts, teams, .. }, actor, names, .. } = self;
        let mut lines = Vec::new();
        for team in teams.all(actor).await? {
            if names.get(team.id).is_none() {
                names.extend([team.as_owner()]);
                lines.push(Line::Team { name: team.name, created_at: team.created_at });
            }
        }
        for user in accounts.users(actor).await? {
            if names.get(user.id.into()).is_none() {
                names.extend([user.as_owner()]);
                let tokens = accounts.export_tokens(actor, user.id).await?;
                let identities = accounts.export_identities(actor, user.id).await?;
                let memberships = teams.memberships_of(actor, user.clone()).await?;
                lines.push(Line::User(record::of_user(
                    user,
                    tokens,
                    identities,
                    memberships,
                    names,
                )));
            }
        }
        Ok(lines)
    }

    async fn opening_lines(&mut self, names: Vec<Line>) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        if self.moves_server() {
            if let Some(key_secret) = self.transfer.ids.key_secret(&self.actor).await? {
                lines.push(Line::Server { key_secret, anonymous: self.site.anonymous });
            }
            lines.extend(names);
            let blocks = self.transfer.site.blocks(&self.actor).await?;
            lines.extend(blocks.into_iter().map(|(host, _)| Line::Block { host }));
            let brand = &self.site.brand;
            if *brand != Brand::default() {
                lines.push(Line::Brand(record::of_brand(brand)));
            }
        }
        let is_newer = lines.iter().any(Line::is_newer)
            || self.transfer.links.has_newer_links(&self.actor).await?;
        self.version = if is_newer { VERSION } else { FIRST_VERSION };
        lines.insert(
            0,
            Line::Snowlink { version: self.version, exported_at: Some(Timestamp::now()) },
        );
        Ok(lines)
    }

    /// The counters are read last, so that they cover the ID of every link above.
    async fn closing_lines(&self) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        if self.moves_server() {
            lines.push(Line::Counters(self.transfer.ids.counters(&self.actor).await?));
        }
        lines.push(Line::End { links: self.links_written });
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
