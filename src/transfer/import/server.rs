//! The users, domains and settings that a file's links refer to, and those that it brings along.
//!
//! Only the operator's import adds any, and what the server has already stays as it is. A dry run
//! numbers the ones it would add below zero, where no row is.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::{HashMap, HashSet};

use super::report::ImportReport;
use crate::access::{Actor, Permission};
use crate::error::{Error, Result, quoted};
use crate::model::account::{CredentialDraft, UserDraft, UserId, parse_name};
use crate::model::brand::Brand;
use crate::model::id::Counters;
use crate::model::import::Position;
use crate::model::link::target::Target;
use crate::model::site::{DomainId, DomainSettings};
use crate::model::{host, text};
use crate::site::brand::parse_logo;
use crate::transfer::Transfer;
use crate::transfer::archive::{BrandRecord, Line, UserRecord};

/// Far below where a counter would overflow, and far above where one gets by use.
const MAX_COUNTER: i64 = 1 << 60;

pub struct Server<'a> {
    transfer: &'a Transfer,
    actor: Actor,
    dry_run: bool,
    has_links: bool,
    /// Those whose links the actor sees.
    users: HashMap<String, UserId>,
    admins: HashSet<String>,
    domains: HashMap<String, DomainId>,
    blocks: HashSet<String>,
}

impl<'a> Server<'a> {
    pub async fn open(transfer: &'a Transfer, actor: Actor, dry_run: bool) -> Result<Self> {
        let site = transfer.site.current();
        let domains = site.domains().into_iter();
        let domains = domains.map(|known| (host::name(&known.settings.host).into(), known.keys()));
        let users = transfer.accounts.owner_names(actor).await?.into_iter();
        let mut server = Self {
            transfer,
            actor,
            dry_run,
            has_links: true,
            users: users.map(|(id, name)| (name, id)).collect(),
            admins: HashSet::default(),
            domains: domains.collect(),
            blocks: HashSet::default(),
        };
        if actor.may(Permission::MoveServer) {
            let users = transfer.accounts.users(actor).await?.into_iter();
            server.admins.extend(users.filter(|user| user.admin).map(|user| user.name));
            let blocks = transfer.site.blocks(actor).await?;
            server.blocks.extend(blocks.into_iter().map(|(host, _)| host));
            server.has_links = transfer.links.has_any(actor).await?;
        }
        Ok(server)
    }

    pub fn user(&self, name: &str) -> Option<UserId> {
        self.users.get(name).or_else(|| self.users.get(&parse_name(name).ok()?)).copied()
    }

    pub fn domain(&self, authority: &str) -> Option<DomainId> {
        self.domains.get(host::name(authority)).copied()
    }

    /// Who gets to administer this server through `lines`, as a sentence.
    pub fn new_admins(&self, lines: &[(Position, Line)]) -> Option<String> {
        let mut admins = Vec::new();
        for (_, line) in lines {
            let Line::User(user) = line else { continue };
            let Ok(name) = parse_name(&user.name) else { continue };
            if user.admin && !self.users.contains_key(&name) {
                admins.push(format!("the admin {}", quoted(&name)));
            } else if self.admins.contains(&name) && !self.has_links && !user.tokens.is_empty() {
                admins.push(format!("API tokens for the admin {}", quoted(&name)));
            }
        }
        (!admins.is_empty()).then(|| format!("This file adds {}.", admins.join(", ")))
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
                    self.adopt(key_secret, anonymous, report).await
                }
                Line::User(user) => self.add_user(user, report).await,
                Line::Domain(domain) => self.add_domain(domain, report).await,
                Line::Block { host } => self.add_block(&host, report).await,
                Line::Brand(brand) => self.adopt_brand(&brand, report).await,
                Line::Counters(counters) => self.raise(counters).await,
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

    async fn adopt(
        &self,
        secret: String,
        anonymous: bool,
        report: &mut ImportReport,
    ) -> Result<()> {
        let Transfer { ids, site, .. } = self.transfer;
        let secret = required(&secret, "The key secret")?;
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
        let may_set = !anonymous || self.users.is_empty();
        if !self.dry_run && ids.adopt_key_secret(self.actor, secret).await? && may_set {
            site.set_anonymous(self.actor, anonymous).await?;
        }
        Ok(())
    }

    async fn add_user(&mut self, record: UserRecord, report: &mut ImportReport) -> Result<()> {
        let accounts = &self.transfer.accounts;
        let name = parse_name(&record.name)?;
        let id = match self.users.get(&name) {
            // The file may have been imported before, and its tokens revoked since.
            Some(_) if self.has_links => {
                report.kept_tokens |= !record.tokens.is_empty();
                return Ok(());
            }
            Some(id) => *id,
            None => {
                let draft = UserDraft {
                    name: name.clone(),
                    password_hash: required(&record.password_hash, "A password hash")?,
                    admin: record.admin,
                    disabled: record.disabled,
                    created_at: record.created_at,
                };
                let id = if self.dry_run {
                    UserId(below_zero(self.users.len()))
                } else {
                    accounts.import_user(self.actor, draft).await?.id
                };
                report.users += 1;
                self.users.insert(name, id);
                id
            }
        };
        for token in record.tokens {
            let credential = CredentialDraft {
                hash: required(&token.hash, "A token's hash")?,
                name: required(&token.name, "A token's name")?,
                created_at: token.created_at,
                expires_at: token.expires_at,
            };
            if !self.dry_run {
                accounts.import_token(self.actor, id, credential).await?;
            }
        }
        Ok(())
    }

    pub async fn add_domain(
        &mut self,
        typed: DomainSettings,
        report: &mut ImportReport,
    ) -> Result<()> {
        let host = host::parse(&typed.host, "host")?;
        if self.domain(&host).is_some() {
            return Ok(());
        }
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
            self.transfer.site.peek().keys_of(&host)
        } else if settings.shares_keys {
            DomainId::DEFAULT
        } else {
            DomainId(below_zero(self.domains.len()))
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

    async fn raise(&self, counters: Counters) -> Result<()> {
        let mut numbers = vec![counters.restored_at, counters.daily.day, counters.daily.reserved];
        for mark in &counters.workers {
            required(&mark.scheme, "An ID scheme")?;
            numbers.extend([mark.worker, mark.high_water]);
        }
        for segment in &counters.segments {
            required(&segment.tag, "A segment's tag")?;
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

fn below_zero(taken: usize) -> i64 {
    -1 - i64::try_from(taken).unwrap_or_default()
}

pub fn required(value: &str, what: &str) -> Result<String> {
    text::line(value, "file", what, 1024)?
        .ok_or_else(|| Error::invalid("file", format!("{what} cannot be {}.", quoted(value))))
}
