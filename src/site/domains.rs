//! Adding, changing, reserving and removing the short domains.

use super::SiteService;
use crate::access::{Actor, Permission};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::host;
use crate::model::owner::OwnerId;
use crate::model::site::{Domain, DomainId, DomainSettings};

impl SiteService {
    pub fn domains(&self, actor: &Actor) -> Result<Vec<Domain>> {
        actor.require(Permission::ManageSite)?;
        Ok(self.peek().domains().into_iter().cloned().collect())
    }

    pub fn domain(&self, actor: &Actor, id: DomainId) -> Result<DomainSettings> {
        let found = self.domains(actor)?.into_iter().find(|domain| domain.id == id);
        Ok(found.ok_or(Error::not_found("There is no such domain."))?.settings)
    }

    /// Returns its host, as it is stored.
    pub async fn add_domain(&self, caller: &Caller, typed: DomainSettings) -> Result<String> {
        caller.actor.require(Permission::ManageSite)?;
        let host = host::parse(&typed.host, "host")?;
        if !typed.shares_keys && host::name(&host) == host::name(&caller.base.authority) {
            let detail = format!(
                "{host} is the default domain's own address. With keys of its own, every link \
                 made so far would stop working."
            );
            return Err(Error::invalid("host", detail));
        }
        let settings = DomainSettings { host: host.clone(), ..typed };
        let settings = self.with_checked_redirects(caller, settings)?;
        self.changes.after(self.store.add_domain(settings, caller.actor.author())).await?;
        Ok(host)
    }

    /// Adds a domain as another server had it, without the checks of `add_domain`.
    pub async fn import_domain(&self, actor: &Actor, settings: DomainSettings) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.changes.after(self.store.add_domain(settings, actor.author())).await
    }

    /// Takes the port and the two redirects from `typed`; the rest of a domain is fixed. An empty
    /// host keeps the port.
    pub async fn update_domain(
        &self,
        caller: &Caller,
        id: DomainId,
        typed: DomainSettings,
    ) -> Result<()> {
        let known = self.domain(&caller.actor, id)?.host;
        let host = match typed.host.trim() {
            "" => known.clone(),
            typed => host::parse(typed, "host")?,
        };
        if host::name(&host) != host::name(&known) {
            let detail = format!(
                "Only the port can change, or the links on {known} would stop working. Add \
                 {host} as another domain."
            );
            return Err(Error::invalid("host", detail));
        }
        let settings = self.with_checked_redirects(caller, DomainSettings { host, ..typed })?;
        self.changes.after(self.store.update_domain(id, settings, caller.actor.author())).await
    }

    /// Only links of these `teams` can be put on it from now on. With none, it is open to all.
    pub async fn reserve_domain(
        &self,
        actor: &Actor,
        id: DomainId,
        teams: Vec<OwnerId>,
    ) -> Result<()> {
        if self.domain(actor, id)?.shares_keys && !teams.is_empty() {
            let detail = "This domain serves the default domain's links, so it cannot be reserved.";
            return Err(Error::invalid("teams", detail));
        }
        self.changes.after(self.store.reserve_domain(id, teams, actor.author())).await
    }

    pub async fn remove_domain(&self, actor: &Actor, id: DomainId) -> Result<()> {
        actor.require(Permission::ManageSite)?;
        self.changes.after(self.store.remove_domain(id, actor.author())).await
    }
}
