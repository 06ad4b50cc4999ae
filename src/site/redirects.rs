//! Where a domain's root and its unknown keys lead.

use super::SiteService;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::host;
use crate::model::link::slip;
use crate::model::link::target::Target;
use crate::model::site::DomainSettings;

impl SiteService {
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

    pub(super) fn with_checked_redirects(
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
        if let Some(root) = &root
            && self.peek().leads_in_a_circle(&typed.host, root, own_port)
        {
            let detail = "That leads back to this domain, and would loop.";
            return Err(Error::invalid("root_url", detail));
        }
        Ok(DomainSettings {
            root_url: root.map(|target| target.to_string()),
            not_found_url: not_found.map(|target| target.to_string()),
            ..typed
        })
    }

    fn check_redirect(&self, caller: &Caller, host: &str, url: &str) -> Result<Target> {
        let parsed = self.parse_target(url);
        slip::check(url, parsed.as_ref().ok())?;
        let target = parsed?;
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
