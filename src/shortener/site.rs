//! The admins' say over the whole server: domains, the block list and anonymous use.

use jiff::Timestamp;

use super::{Caller, Shortener};
use crate::error::{Error, Result};
use crate::link::host;
use crate::link::site::{DomainId, DomainSettings};
use crate::link::target::Target;
use crate::link::user::Actor;

impl Shortener {
    pub async fn set_anonymous(&self, actor: Actor, allowed: bool) -> Result<()> {
        actor.require_admin()?;
        self.changes.after(self.store.set_anonymous(allowed)).await
    }

    pub async fn add_domain(&self, caller: &Caller, typed: DomainSettings) -> Result<()> {
        caller.actor.require_admin()?;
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

    /// Takes the two redirects from `typed`; the rest of a domain is fixed.
    pub async fn update_domain(
        &self,
        actor: Actor,
        id: DomainId,
        typed: DomainSettings,
    ) -> Result<()> {
        actor.require_admin()?;
        let site = self.site();
        let known = site.domains().into_iter().find(|domain| domain.id == id);
        let host = known.ok_or(Error::not_found("There is no such domain."))?.settings.host.clone();
        let settings = self.with_checked_redirects(DomainSettings { host, ..typed })?;
        self.changes.after(self.store.update_domain(id, settings)).await
    }

    pub async fn remove_domain(&self, actor: Actor, id: DomainId) -> Result<()> {
        actor.require_admin()?;
        self.changes.after(self.store.remove_domain(id)).await
    }

    fn with_checked_redirects(&self, typed: DomainSettings) -> Result<DomainSettings> {
        let check = |url: Option<String>, field| {
            let Some(url) = url.filter(|url| !url.trim().is_empty()) else { return Ok(None) };
            let target =
                Target::parse(&url, &self.policy.extra_schemes).map_err(|e| e.at(field))?;
            let to_root = field == "not_found_url" && target.url().path() == "/";
            if target.url().authority() == typed.host && !to_root {
                return Err(Error::invalid(field, "That is on this same domain and could loop."));
            }
            Ok(Some(target.into_string()))
        };
        Ok(DomainSettings {
            root_url: check(typed.root_url, "root_url")?,
            not_found_url: check(typed.not_found_url, "not_found_url")?,
            host: typed.host.clone(),
            shares_keys: typed.shares_keys,
        })
    }

    pub async fn blocks(&self, actor: Actor) -> Result<Vec<(String, Timestamp)>> {
        actor.require_admin()?;
        self.store.blocks().await
    }

    /// A block covers the host's subdomains and every port.
    pub async fn set_block(&self, actor: Actor, typed: &str, blocked: bool) -> Result<()> {
        actor.require_admin()?;
        let host = host::name(&host::parse(typed, "host")?).to_owned();
        self.changes.after(self.store.set_block(host, blocked)).await
    }
}
