//! The owners, domains and settings that a file's links refer to, and those that it brings along.
//!
//! Only the operator's import adds any, and what the server has already stays as it is.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::{HashMap, HashSet};

use super::owners::{Owners, dry_run_id, required_text};
use super::report::ImportReport;
use crate::access::{Actor, Permission};
use crate::error::{Error, Result};
use crate::model::brand::Brand;
use crate::model::id::Counters;
use crate::model::import::Position;
use crate::model::link::target::Target;
use crate::model::site::{DomainId, DomainSettings};
use crate::model::{host, text};
use crate::site::brand::parse_logo;
use crate::transfer::Transfer;
use crate::transfer::archive::{BrandRecord, Line};

/// Far below where a counter would overflow, and far above where one gets by use.
const MAX_COUNTER: i64 = 1 << 60;

pub struct ServerImport<'a> {
    transfer: &'a Transfer,
    actor: &'a Actor,
    dry_run: bool,
    has_links: bool,
    pub owners: Owners<'a>,
    domains: HashMap<String, DomainId>,
    blocks: HashSet<String>,
}

impl<'a> ServerImport<'a> {
    pub async fn open(transfer: &'a Transfer, actor: &'a Actor, dry_run: bool) -> Result<Self> {
        let site = transfer.site.current();
        let domains = site.domains().into_iter();
        let domains = domains.map(|known| (host::name(&known.settings.host).into(), known.keys()));
        let mut blocks = HashSet::default();
        let mut has_links = true;
        if actor.may(Permission::MoveServer) {
            blocks.extend(transfer.site.blocks(actor).await?.into_iter().map(|(host, _)| host));
            has_links = transfer.links.has_any_link(actor).await?;
        }
        let owners = Owners::open(transfer, actor, dry_run, has_links).await?;
        Ok(Self { transfer, actor, dry_run, has_links, owners, domains: domains.collect(), blocks })
    }

    pub fn domain(&self, authority: &str) -> Option<DomainId> {
        self.domains.get(host::name(authority)).copied()
    }

    /// Takes in `lines`, and returns the reasons for those that were refused.
    pub async fn restore(
        &mut self,
        lines: &mut Vec<(Position, Line)>,
        report: &mut ImportReport,
    ) -> Result<Vec<(Position, Error)>> {
        let mut refusals = Vec::new();
        for (position, line) in lines.drain(..) {
            let restored = match line {
                Line::Server { key_secret, anonymous } => {
                    self.adopt_key_secret(key_secret, anonymous, report).await
                }
                Line::Team { name, created_at } => {
                    self.owners.add_team(&name, created_at, report).await
                }
                Line::User(user) => self.owners.add_user(user, report).await,
                Line::Domain { settings, teams } => self.add_domain(settings, &teams, report).await,
                Line::Block { host } => self.add_block(&host, report).await,
                Line::Brand(brand) => self.adopt_brand(&brand, report).await,
                Line::Counters(counters) => self.raise_counters(counters).await,
                Line::Snowlink { .. } | Line::Link(_) | Line::End { .. } => Ok(()),
            };
            match restored {
                Err(error) if error.is_outage() => return Err(error),
                Err(error) => refusals.push((position, error)),
                Ok(()) => {}
            }
        }
        Ok(refusals)
    }

    async fn adopt_key_secret(
        &self,
        secret: String,
        anonymous: bool,
        report: &mut ImportReport,
    ) -> Result<()> {
        let Transfer { ids, site, .. } = self.transfer;
        let secret = required_text(&secret, "The key secret")?;
        if self.has_links {
            if ids.key_secret(self.actor).await?.is_some_and(|own| own != secret) {
                report.note("This database has links already, so it keeps its own key secret.");
            }
            return Ok(());
        }
        report.note(
            "The key secret and ID counters come from the export. Restart any node that is running.",
        );
        // A server that has an admin is never opened to anonymous links by a file.
        let may_set = !anonymous || !self.owners.has_users();
        if !self.dry_run && ids.adopt_key_secret(self.actor, secret).await? && may_set {
            site.set_anonymous(self.actor, anonymous).await?;
        }
        Ok(())
    }

    /// `teams` are those that it is reserved for.
    pub async fn add_domain(
        &mut self,
        typed: DomainSettings,
        teams: &[String],
        report: &mut ImportReport,
    ) -> Result<()> {
        let host = host::parse(&typed.host, "host")?;
        if self.domain(&host).is_some() {
            return Ok(());
        }
        let teams: Vec<_> =
            teams.iter().map(|name| self.owners.required_team(name)).collect::<Result<_>>()?;
        let checked = |url: Option<String>| {
            url.map(|url| Target::parse_exported(&url).map(|target| target.to_string())).transpose()
        };
        let settings = DomainSettings {
            host: host.clone(),
            shares_keys: typed.shares_keys,
            root_url: checked(typed.root_url)?,
            not_found_url: checked(typed.not_found_url)?,
        };
        let id = if !self.dry_run {
            self.transfer.site.import_domain(self.actor, settings).await?;
            let id = self.transfer.site.peek().keys_of(&host);
            if !teams.is_empty() {
                self.transfer.site.reserve_domain(self.actor, id, teams).await?;
            }
            id
        } else if settings.shares_keys {
            DomainId::DEFAULT
        } else {
            DomainId(dry_run_id(self.domains.len()))
        };
        report.domains += 1;
        self.domains.insert(host::name(&host).into(), id);
        Ok(())
    }

    async fn add_block(&mut self, typed: &str, report: &mut ImportReport) -> Result<()> {
        let host = host::parse_name(typed, "host")?;
        if self.blocks.insert(host.clone()) {
            if !self.dry_run {
                self.transfer.site.import_block(self.actor, &host).await?;
            }
            report.blocks += 1;
        }
        Ok(())
    }

    async fn adopt_brand(&self, record: &BrandRecord, report: &mut ImportReport) -> Result<()> {
        let site = &self.transfer.site;
        let mut brand = Brand::parse(&record.name, &record.color, &record.contact)?;
        if !record.logo.is_empty() {
            let file = BASE64_STANDARD.decode(&record.logo).unwrap_or_default();
            brand.logo = Some(parse_logo(&file)?);
        }
        if site.current().brand != Brand::default() {
            report.note("This server keeps its own name, logo, colour and contact address.");
        } else if !self.dry_run {
            site.set_brand(self.actor, brand).await?;
        }
        Ok(())
    }

    async fn raise_counters(&self, counters: Counters) -> Result<()> {
        let mut numbers = vec![counters.restored_at, counters.daily.day, counters.daily.reserved];
        for mark in &counters.workers {
            required_text(&mark.scheme, "An ID scheme")?;
            numbers.extend([mark.worker, mark.high_water]);
        }
        for segment in &counters.segments {
            required_text(&segment.tag, "A segment's tag")?;
            text::line(&segment.description, "file", "A segment's description", 1024)?;
            numbers.extend([segment.max_id, segment.step.saturating_sub(1)]);
        }
        if let Some(wrong) = numbers.iter().find(|number| !(0..MAX_COUNTER).contains(number)) {
            return Err(Error::invalid("file", format!("An ID counter cannot be {wrong}.")));
        }
        if self.dry_run {
            Ok(())
        } else {
            self.transfer.ids.raise_counters(self.actor, counters).await
        }
    }
}
