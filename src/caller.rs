//! Who is calling a service, and by which address they reached us.

use std::net::{IpAddr, Ipv4Addr};

use crate::access::Actor;
use crate::error::Result;
use crate::model::base::Base;
use crate::model::link::address::Address;
use crate::model::link::target::Target;
use crate::model::site::{DomainId, Site};

#[derive(Debug, Clone)]
pub struct Caller {
    pub actor: Actor,
    /// For IPv6, the /64 that one client usually has to itself.
    pub client: IpAddr,
    pub base: Base,
    /// The host that the request named.
    pub host: String,
}

impl Caller {
    pub fn operator(base: Base) -> Self {
        let host = base.authority.clone();
        Self { actor: Actor::OPERATOR, client: Ipv4Addr::LOCALHOST.into(), base, host }
    }

    /// The domain that the caller means by `name`; without a name, that of the host they asked.
    pub fn domain(&self, site: &Site, name: Option<&str>) -> Result<DomainId> {
        match name {
            Some(name) => site.named(name, &self.base.authority),
            None => Ok(site.keys_of(&self.host)),
        }
    }

    pub fn is_short_link(&self, site: &Site, target: &Target) -> bool {
        self.base.is_short_link(site, &self.host, target)
    }

    /// The key and domain in `text`, if it is a short URL of this server.
    pub fn address_in(&self, site: &Site, text: &str) -> Option<Address> {
        self.base.address_in(site, &self.host, &Target::parse(text, &[]).ok()?)
    }
}
