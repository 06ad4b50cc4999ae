//! The short domains, and where their roots and unknown keys lead.

use super::SiteService;
use crate::access::{Actor, Permission};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::host;
use crate::model::link::slip;
use crate::model::link::target::Target;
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

    /// Where the root of `authority` leads, unless that has come to be blocked or a circle.
    pub fn root_redirect(&self, authority: &str) -> Option<Target> {
        let site = self.peek();
        let DomainSettings { host, root_url, .. } = &site.domain(authority)?.settings;
        let target = Target::from_stored(root_url.clone()?);
        let is_circle = site.leads_in_a_circle(host, &target, host::port(authority));
        (!is_circle && site.block_on(&target).is_none()).then_some(target)
    }

    /// Where the unknown keys of `authority` lead, unless that has come to be blocked.
    pub fn not_found_redirect(&self, authority: &str) -> Option<Target> {
        let site = self.peek();
        let target = Target::from_stored(site.domain(authority)?.settings.not_found_url.clone()?);
        site.block_on(&target).is_none().then_some(target)
    }

    fn with_checked_redirects(
        &self,
        caller: &Caller,
        typed: DomainSettings,
    ) -> Result<DomainSettings> {
        let check = |url: &Option<String>, field| {
            let url = url.as_deref().filter(|url| !url.trim().is_empty());
            let target = url.map(|url| self.check_redirect(caller, &typed.host, url));
            target.transpose().map_err(|error| error.at(field))
        };
        let root = check(&typed.root_url, "root_url")?;
        let not_found = check(&typed.not_found_url, "not_found_url")?;
        let own_port = host::port(&caller.base.authority);
        if root
            .as_ref()
            .is_some_and(|root| self.peek().leads_in_a_circle(&typed.host, root, own_port))
        {
            return Err(Error::invalid(
                "root_url",
                "That leads back to this domain, and would loop.",
            ));
        }
        Ok(DomainSettings {
            root_url: root.map(|target| target.to_string()),
            not_found_url: not_found.map(|target| target.to_string()),
            ..typed
        })
    }

    fn check_redirect(&self, caller: &Caller, host: &str, url: &str) -> Result<Target> {
        let target = self.parse_target(url);
        let target = slip::check(url, target.as_ref().ok()).and(target)?;
        let site = self.peek();
        // Whoever owns a short link can point it back here, and a key may be unknown.
        if caller.is_short_link(&site, &target) || caller.base.is_short_link(&site, host, &target) {
            let detail = "That is a short link of this server, and could loop. Enter its target.";
            return Err(Error::invalid("url", detail));
        }
        caller.base.check_target(&site, host, &target)?;
        Ok(target)
    }
}
