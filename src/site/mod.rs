//! The admins' say over the whole server: domains, the block list and anonymous use.

use std::sync::Arc;

use arc_swap::Guard;
use jiff::Timestamp;

use crate::access::{Actor, Permission};
use crate::cache::changes::Changes;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::machinery::Machinery;
use crate::model::host;
use crate::model::link::slip;
use crate::model::link::target::{ExtraScheme, Target};
use crate::model::site::{Domain, DomainId, DomainSettings, Site};
use crate::store::Store;

pub struct SiteService {
    store: Store,
    changes: Arc<Changes>,
    extra_schemes: Vec<ExtraScheme>,
    /// The operator's setting, which overrides the admins' stored choice.
    fixed_anonymous: Option<bool>,
}

impl SiteService {
    pub fn new(
        machinery: &Machinery,
        extra_schemes: Vec<ExtraScheme>,
        fixed_anonymous: Option<bool>,
    ) -> Self {
        let changes = Arc::clone(&machinery.changes);
        Self { store: machinery.store.clone(), changes, extra_schemes, fixed_anonymous }
    }

    /// The site as this node last heard of it.
    pub fn current(&self) -> Arc<Site> {
        self.changes.site()
    }

    /// The same, cheaper, for a look within one synchronous step.
    pub fn peek(&self) -> Guard<Arc<Site>> {
        self.changes.peek_site()
    }

    /// The site as SQL has it just now.
    pub async fn latest(&self) -> Result<Site> {
        self.store.site().await
    }

    /// A URL with a scheme that this server allows.
    pub fn parse_target(&self, text: &str) -> Result<Target> {
        Target::parse(text, &self.extra_schemes)
    }

    pub fn allows_anonymous(&self) -> bool {
        self.fixed_anonymous.unwrap_or_else(|| self.peek().anonymous)
    }

    pub async fn set_anonymous(&self, actor: Actor, allowed: bool) -> Result<()> {
        actor.require(Permission::ManageSite)?;
        self.changes.after(self.store.set_anonymous(allowed)).await
    }

    pub fn domains(&self, actor: Actor) -> Result<Vec<Domain>> {
        actor.require(Permission::ManageSite)?;
        Ok(self.peek().domains().into_iter().cloned().collect())
    }

    pub async fn add_domain(&self, caller: &Caller, typed: DomainSettings) -> Result<()> {
        caller.actor.require(Permission::ManageSite)?;
        let host = host::parse(&typed.host, "host")?;
        if !typed.shares_keys && host::name(&host) == host::name(&caller.base.authority) {
            let detail = format!(
                "{host} is the default domain's own address. With keys of its own, every link \
                 made so far would stop working."
            );
            return Err(Error::invalid("host", detail));
        }
        let settings = self.with_checked_redirects(DomainSettings { host, ..typed })?;
        self.changes.after(self.store.add_domain(settings)).await
    }

    /// Adds a domain as another server had it, without the checks of `add_domain`.
    pub async fn import_domain(&self, actor: Actor, settings: DomainSettings) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.changes.after(self.store.add_domain(settings)).await
    }

    /// Takes the two redirects from `typed`; the rest of a domain is fixed.
    pub async fn update_domain(
        &self,
        actor: Actor,
        id: DomainId,
        typed: DomainSettings,
    ) -> Result<()> {
        let known = self.domains(actor)?.into_iter().find(|domain| domain.id == id);
        let host = known.ok_or(Error::not_found("There is no such domain."))?.settings.host;
        let settings = self.with_checked_redirects(DomainSettings { host, ..typed })?;
        self.changes.after(self.store.update_domain(id, settings)).await
    }

    pub async fn remove_domain(&self, actor: Actor, id: DomainId) -> Result<()> {
        actor.require(Permission::ManageSite)?;
        self.changes.after(self.store.remove_domain(id)).await
    }

    fn with_checked_redirects(&self, typed: DomainSettings) -> Result<DomainSettings> {
        let check = |url: Option<String>, field| {
            let Some(url) = url.filter(|url| !url.trim().is_empty()) else { return Ok(None) };
            let target = self.parse_target(&url);
            let target = slip::check(&url, target.as_ref().ok()).and(target);
            let target = target.map_err(|error| error.at(field))?;
            let could_loop = target.authority_and_path().is_some_and(|(authority, path)| {
                let is_unknown_to_root = field == "not_found_url" && path == "/";
                authority == typed.host && !is_unknown_to_root
            });
            if could_loop {
                return Err(Error::invalid(field, "That is on this same domain and could loop."));
            }
            Ok(Some(target.to_string()))
        };
        Ok(DomainSettings {
            root_url: check(typed.root_url, "root_url")?,
            not_found_url: check(typed.not_found_url, "not_found_url")?,
            host: typed.host.clone(),
            shares_keys: typed.shares_keys,
        })
    }

    /// Each blocked host, and since when.
    pub async fn blocks(&self, actor: Actor) -> Result<Vec<(String, Timestamp)>> {
        actor.require(Permission::ManageSite)?;
        self.store.blocks().await
    }

    /// A block covers the host's subdomains and every port.
    pub async fn set_block(&self, actor: Actor, typed: &str, blocked: bool) -> Result<()> {
        actor.require(Permission::ManageSite)?;
        self.changes.after(self.store.set_block(host::parse_name(typed)?, blocked)).await
    }

    /// Unlike `set_block`, does not wait for this node to read the whole list again.
    pub async fn import_block(&self, actor: Actor, typed: &str) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.store.set_block(host::parse_name(typed)?, true).await
    }
}
