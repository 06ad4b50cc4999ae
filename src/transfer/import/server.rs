//! The users, domains and settings that a file's links refer to, and those that it brings along.
//!
//! Only the operator's import adds any, and what the server has already stays as it is. A dry run
//! numbers the ones it would add below zero, where no row is.

use foldhash::{HashMap, HashSet};

use super::report::Report;
use crate::error::{Error, Result, quoted};
use crate::link::site::{DomainId, DomainSettings};
use crate::link::target::Target;
use crate::link::user::{Actor, Credential, CredentialKind, User, UserId, parse_name};
use crate::link::{host, label};
use crate::shortener::{Caller, Shortener};
use crate::store::Counters;
use crate::transfer::archive::{Line, UserRecord};

/// Far below where a counter would overflow, and far above where one gets by use.
const MAX_COUNTER: i64 = 1 << 60;

pub struct Server<'a> {
    shortener: &'a Shortener,
    dry_run: bool,
    has_links: bool,
    users: HashMap<String, UserId>,
    domains: HashMap<String, DomainId>,
    blocks: HashSet<String>,
}

impl<'a> Server<'a> {
    pub async fn open(shortener: &'a Shortener, caller: &Caller, dry_run: bool) -> Result<Self> {
        let (mut users, mut blocks) = (HashMap::default(), HashSet::default());
        if caller.actor == Actor::OPERATOR {
            users.extend(
                shortener.store.users().await?.into_iter().map(|user| (user.name, user.id)),
            );
            blocks.extend(shortener.store.blocks().await?.into_iter().map(|(host, _)| host));
        }
        let has_links = shortener.store.has_links().await?;
        let site = shortener.site();
        let domains = site.domains().into_iter();
        let domains = domains.map(|known| (host::name(&known.settings.host).into(), known.keys()));
        Ok(Self { shortener, dry_run, has_links, users, domains: domains.collect(), blocks })
    }

    pub fn user(&self, name: &str) -> Option<UserId> {
        self.users.get(name).or_else(|| self.users.get(&parse_name(name).ok()?)).copied()
    }

    pub fn domain(&self, authority: &str) -> Option<DomainId> {
        self.domains.get(host::name(authority)).copied()
    }

    /// Takes in `lines`, and returns the reasons for those that were refused.
    pub async fn restore(
        &mut self,
        lines: &mut Vec<(u64, Line)>,
        report: &mut Report,
    ) -> Result<Vec<(u64, Error)>> {
        let mut refusals = Vec::new();
        for (number, line) in lines.drain(..) {
            let restored = match line {
                Line::Server { key_secret, anonymous } => {
                    self.adopt(key_secret, anonymous, report).await
                }
                Line::User(user) => self.add_user(user, report).await,
                Line::Domain(domain) => self.add_domain(domain, report).await,
                Line::Block { host } => self.add_block(&host, report).await,
                Line::Counters(counters) => self.raise(counters).await,
                Line::Snowlink { .. } | Line::Link(_) | Line::End { .. } => Ok(()),
            };
            match restored {
                Err(error) if error.is_outage() => return Err(error),
                Err(error) => refusals.push((number, error)),
                Ok(()) => {}
            }
        }
        Ok(refusals)
    }

    async fn adopt(&self, secret: String, anonymous: bool, report: &mut Report) -> Result<()> {
        let store = &self.shortener.store;
        let secret = required(&secret, "The key secret")?;
        if self.has_links {
            if store.find_install().await?.is_some_and(|install| install.key_secret != secret) {
                report.note("This database has links already, so it keeps its own key secret.");
            }
            return Ok(());
        }
        report.note(
            "The key secret and ID counters come from the export. Restart any node that is running.",
        );
        // A server that has an admin is never opened to anonymous links by a file.
        let may_set = !anonymous || self.users.is_empty();
        if !self.dry_run && store.adopt_key_secret(secret).await? && may_set {
            self.shortener.set_anonymous(Actor::OPERATOR, anonymous).await?;
        }
        Ok(())
    }

    async fn add_user(&mut self, record: UserRecord, report: &mut Report) -> Result<()> {
        let store = &self.shortener.store;
        let name = parse_name(&record.name)?;
        let id = match self.users.get(&name) {
            // The file may have been imported before, and its tokens revoked since.
            Some(_) if self.has_links => {
                report.kept_tokens |= !record.tokens.is_empty();
                return Ok(());
            }
            Some(id) => *id,
            None => {
                let user = User {
                    id: UserId(below_zero(self.users.len())),
                    name: name.clone(),
                    password_hash: required(&record.password_hash, "A password hash")?,
                    admin: record.admin,
                    disabled: record.disabled,
                    created_at: record.created_at,
                };
                let user = if self.dry_run { user } else { store.add_user(user, false).await? };
                report.users += 1;
                self.users.insert(name, user.id);
                user.id
            }
        };
        for token in record.tokens {
            let credential = Credential {
                id: 0,
                user: id,
                kind: CredentialKind::Token,
                hash: required(&token.hash, "A token's hash")?,
                name: required(&token.name, "A token's name")?,
                created_at: token.created_at,
                expires_at: token.expires_at,
            };
            if !self.dry_run {
                store.add_credential(credential).await?;
            }
        }
        Ok(())
    }

    pub async fn add_domain(&mut self, typed: DomainSettings, report: &mut Report) -> Result<()> {
        let host = host::parse(&typed.host, "host")?;
        if self.domain(&host).is_some() {
            return Ok(());
        }
        let checked = |url: Option<String>| url.map(|url| former_target(&url)).transpose();
        let settings = DomainSettings {
            host: host.clone(),
            shares_keys: typed.shares_keys,
            root_url: checked(typed.root_url)?,
            not_found_url: checked(typed.not_found_url)?,
        };
        let id = match (self.dry_run, settings.shares_keys) {
            (true, true) => DomainId::DEFAULT,
            (true, false) => DomainId(below_zero(self.domains.len())),
            (false, _) => {
                self.shortener.changes.after(self.shortener.store.add_domain(settings)).await?;
                self.shortener.site().keys_of(&host)
            }
        };
        report.domains += 1;
        self.domains.insert(host::name(&host).into(), id);
        Ok(())
    }

    async fn add_block(&mut self, typed: &str, report: &mut Report) -> Result<()> {
        let host = host::name(&host::parse(typed, "host")?).to_owned();
        if self.blocks.insert(host.clone()) {
            if !self.dry_run {
                self.shortener.store.set_block(host, true).await?;
            }
            report.blocks += 1;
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
            label::line(&segment.description, "file", "A segment's description", 1024)?;
            numbers.extend([segment.max_id, segment.step.saturating_sub(1)]);
        }
        if let Some(wrong) = numbers.iter().find(|number| !(0..MAX_COUNTER).contains(number)) {
            return Err(Error::invalid("file", format!("An ID counter cannot be {wrong}.")));
        }
        if self.dry_run { Ok(()) } else { self.shortener.store.raise_counters(counters).await }
    }
}

fn below_zero(taken: usize) -> i64 {
    -1 - i64::try_from(taken).unwrap_or_default()
}

pub fn required(text: &str, what: &str) -> Result<String> {
    label::line(text, "file", what, 1024)?
        .ok_or_else(|| Error::invalid("file", format!("{what} cannot be {}.", quoted(text))))
}

/// A target that a Snowlink server accepted once. Its blocks and allowed schemes may have changed
/// since, and the link has to move all the same.
pub fn former_target(text: &str) -> Result<String> {
    let scheme = text.split_once(':').and_then(|(scheme, _)| scheme.parse().ok());
    let target = Target::parse(text, &[]).or_else(|_| Target::parse(text, scheme.as_slice()));
    target.map(Target::into_string)
}
