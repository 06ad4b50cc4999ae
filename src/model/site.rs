//! What admins decide for the whole server: domains, blocked hosts, anonymous use and the brand.
//!
//! Every node holds all of it in memory and checks it on each request.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::brand::Brand;
use super::host;
use super::link::target::Target;
use super::owner::OwnerId;
use crate::error::{Code, Error, Result, quoted};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DomainId(pub i64);

impl DomainId {
    /// Every host that has no keys of its own. A value, not NULL, so that unique indexes hold.
    pub const DEFAULT: Self = Self(0);
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DomainSettings {
    /// As it appears in short URLs, with a port if it has one.
    pub host: String,
    /// Whether it serves the default domain's keys in place of its own.
    pub shares_keys: bool,
    pub root_url: Option<String>,
    pub not_found_url: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Domain {
    pub id: DomainId,
    pub settings: DomainSettings,
    /// The teams that it is reserved for. Empty if it is open to all.
    pub teams: Vec<OwnerId>,
}

impl Domain {
    fn is_open_to(&self, owner: OwnerId) -> bool {
        self.teams.is_empty() || self.teams.contains(&owner)
    }

    /// Whose keys it serves.
    pub fn keys(&self) -> DomainId {
        if self.settings.shares_keys { DomainId::DEFAULT } else { self.id }
    }
}

#[derive(Debug, Default)]
pub struct Site {
    pub anonymous: bool,
    pub brand: Brand,
    domains: HashMap<String, Domain>,
    blocks: HashSet<String>,
}

impl Site {
    pub fn new(anonymous: bool, domains: Vec<Domain>, blocks: Vec<String>) -> Self {
        let by_name = |domain: Domain| (host::name(&domain.settings.host).to_owned(), domain);
        let domains = domains.into_iter().map(by_name).collect();
        Self { anonymous, brand: Brand::default(), domains, blocks: blocks.into_iter().collect() }
    }

    pub fn has_domains(&self) -> bool {
        !self.domains.is_empty()
    }

    /// In alphabetical order.
    pub fn domains(&self) -> Vec<&Domain> {
        let mut domains: Vec<_> = self.domains.values().collect();
        domains.sort_by_key(|domain| &domain.settings.host);
        domains
    }

    pub fn domain(&self, authority: &str) -> Option<&Domain> {
        self.domains.get(&*lower_case(host::name(authority)))
    }

    /// Whose keys a request for `authority` gets.
    pub fn keys_of(&self, authority: &str) -> DomainId {
        self.domain(authority).map_or(DomainId::DEFAULT, Domain::keys)
    }

    /// `None` for the default domain.
    fn domain_by_id(&self, id: DomainId) -> Option<&Domain> {
        if id == DomainId::DEFAULT {
            return None;
        }
        self.domains.values().find(|domain| domain.id == id)
    }

    /// The host of a domain with keys of its own.
    pub fn host(&self, id: DomainId) -> Option<&str> {
        Some(&self.domain_by_id(id)?.settings.host)
    }

    /// The keys that a caller means by `name`: empty, or `own_host`, stands for the default domain.
    pub fn named(&self, name: &str, own_host: &str) -> Result<DomainId> {
        if name.is_empty() {
            return Ok(DomainId::DEFAULT);
        }
        let name = host::parse(name, "domain")?;
        match self.domain(&name) {
            Some(domain) => Ok(domain.keys()),
            None if host::name(&name) == host::name(own_host) => Ok(DomainId::DEFAULT),
            None => Err(Error::invalid(
                "domain",
                format!("{} is not a domain of this server. An admin can add it.", quoted(&name)),
            )),
        }
    }

    /// Refuses a domain that is reserved for teams other than `owner`.
    pub fn require_open_to(&self, id: DomainId, owner: OwnerId) -> Result<()> {
        match self.domain_by_id(id) {
            Some(domain) if !domain.is_open_to(owner) => {
                let detail = format!(
                    "{} is reserved, so a link there has to belong to one of the teams that an admin \
                     has named for it.",
                    domain.settings.host
                );
                Err(Error::new(Code::Forbidden, detail).at("domain"))
            }
            _ => Ok(()),
        }
    }

    /// The blocked host that `target` falls under.
    pub fn block_on(&self, target: &Target) -> Option<&str> {
        self.block_over(&lower_case(target.host()?))
    }

    /// The same for the first of a link's `targets` that is blocked.
    pub fn block_on_any<'a>(&self, mut targets: impl Iterator<Item = &'a Target>) -> Option<&str> {
        if self.blocks.is_empty() {
            return None;
        }
        targets.find_map(|target| self.block_on(target))
    }

    /// The same for a host name in lower case.
    pub fn block_over(&self, host: &str) -> Option<&str> {
        host::with_parents(host).find_map(|host| self.blocks.get(host)).map(String::as_str)
    }

    /// Whether `url` leads, from root to root of our domains, back to the root of `host` or into
    /// another circle. `own_port` is the one that this server was reached on.
    pub fn leads_in_a_circle(&self, host: &str, url: &Target, own_port: Option<u16>) -> bool {
        let mut visited = vec![host.to_owned()];
        let mut next = url.clone();
        while let Some((authority, "/")) = next.authority_and_path() {
            let is_ours = |ours: &str| {
                host::name(ours) == host::name(authority)
                    && [host::port(ours), own_port].contains(&host::port(authority))
            };
            if visited.iter().any(|host| is_ours(host)) {
                return true;
            }
            let domain = self.domain(authority).filter(|domain| is_ours(&domain.settings.host));
            let Some(Domain { settings, .. }) = domain else { break };
            let Some(root_url) = &settings.root_url else { break };
            visited.push(settings.host.clone());
            next = Target::from_stored(root_url.clone());
        }
        false
    }
}

fn lower_case(host: &str) -> Cow<'_, str> {
    if host.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(host.to_ascii_lowercase())
    } else {
        Cow::Borrowed(host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_covers_subdomains_and_nothing_else() {
        let site = Site::new(true, vec![], vec!["bad.example".into()]);
        let block_on = |url| site.block_on(&Target::parse(url, &[]).unwrap());
        for url in ["https://bad.example/", "http://a.b.bad.example:81/", "https://bad.example./"] {
            assert_eq!(block_on(url), Some("bad.example"), "{url}");
        }
        for url in ["https://notbad.example/", "https://ok.example/bad.example", "tel:1"] {
            assert_eq!(block_on(url), None, "{url}");
        }
    }
}
