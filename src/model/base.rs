//! The address that short links hang from.

use std::net::SocketAddr;

use url::Url;

use super::host;
use super::link::address::Address;
use super::link::target::{self, Target};
use super::link::{Link, key};
use super::site::{DomainId, Site};
use crate::error::{Code, Error};

#[derive(Debug, Clone, PartialEq)]
pub struct Base {
    pub https: bool,
    /// The default domain's host, with a port if it is not the usual one.
    pub authority: String,
    /// Empty, or a sub-path such as `/go`.
    pub path: String,
}

impl std::str::FromStr for Base {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let expected = "expected an address like https://s.example.com or https://example.com/go";
        let url = Url::parse(text).ok().filter(can_be_base).ok_or(expected)?;
        let path = url.path().trim_end_matches('/');
        if key::is_reserved(path.trim_start_matches('/')) || path == "/api" {
            return Err(format!("the server needs {path} for itself"));
        }
        Ok(Self {
            https: url.scheme() == "https",
            authority: url.authority().into(),
            path: path.into(),
        })
    }
}

fn can_be_base(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
        && url.username().is_empty()
        && url.query().is_none()
        && url.fragment().is_none()
        && !url.path().contains([';', '%'])
        && !url.path().contains("//")
}

impl Base {
    /// Where a server that listens on `address` can be reached from its own machine.
    pub fn listening_on(address: SocketAddr) -> Self {
        let authority = if address.ip().is_unspecified() {
            format!("localhost:{}", address.port())
        } else {
            address.to_string()
        };
        Self { https: false, authority, path: String::new() }
    }

    /// Whether it names anything but this machine.
    pub fn is_public(&self) -> bool {
        let name = host::name(&self.authority).trim_matches(['[', ']']);
        name != "localhost" && !name.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
    }

    /// Without a final slash.
    pub fn url(&self) -> String {
        self.url_on(&self.authority)
    }

    fn url_on(&self, authority: &str) -> String {
        format!("http{}://{authority}{}", if self.https { "s" } else { "" }, self.path)
    }

    pub fn short_url(&self, site: &Site, link: &Link) -> String {
        self.key_url(site, link.domain, &link.key)
    }

    pub fn former_urls(&self, site: &Site, link: &Link) -> Vec<String> {
        link.former_keys().map(|claim| self.key_url(site, claim.domain, &claim.key)).collect()
    }

    pub fn key_url(&self, site: &Site, domain: DomainId, key: &str) -> String {
        let authority = site.host(domain).unwrap_or(&self.authority);
        format!("{}/{}", self.url_on(authority), key::to_path(key))
    }

    /// What follows the sub-path and its slash, if `path` is under it.
    pub fn strip<'a>(&self, path: &'a str) -> Option<&'a str> {
        match path.strip_prefix(&self.path)? {
            "" => Some(""),
            rest => rest.strip_prefix('/'),
        }
    }

    /// Whether `target` would come back to this server as a short link. The server is known to
    /// answer to `other_host` too.
    pub fn is_short_link(&self, site: &Site, other_host: &str, target: &Target) -> bool {
        self.key_path(site, other_host, target).is_some()
    }

    /// Refuses a target that is one of our short links, or is blocked.
    pub fn check_target(
        &self,
        site: &Site,
        other_host: &str,
        target: &Target,
    ) -> Result<(), Error> {
        if self.is_short_link(site, other_host, target) {
            return target::refuse("That is a short link of this server already.");
        }
        if let Some(host) = site.block_on(target) {
            let detail = format!("Links to {host} are blocked on this server.");
            return Err(Error::new(Code::HostBlocked, detail).at("url"));
        }
        Ok(())
    }

    /// The key and domain that `target` asks for, if it is a short link of this server.
    pub fn address_in(&self, site: &Site, other_host: &str, target: &Target) -> Option<Address> {
        let path = self.key_path(site, other_host, target)?;
        Address::from_path(site.keys_of(target.host()?), path)
    }

    fn key_path<'a>(&self, site: &Site, other_host: &str, target: &'a Target) -> Option<&'a str> {
        let (authority, path) = target.authority_and_path()?;
        let is_same = |ours: &str| {
            host::name(ours).eq_ignore_ascii_case(host::name(authority))
                && host::port(ours) == host::port(authority)
        };
        let is_registered =
            site.domain(authority).is_some_and(|domain| is_same(&domain.settings.host));
        if !(is_registered || is_same(&self.authority) || is_same(other_host)) {
            return None;
        }
        self.strip(path).filter(|key| !key.is_empty() && !key::is_reserved(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_key_paths_under_the_base_are_our_short_links() {
        let base: Base = "https://Example.com/go/".parse().unwrap();
        let ours = |url: &str| {
            base.is_short_link(&Site::default(), "node:81", &Target::parse(url, &[]).unwrap())
        };
        assert!(ours("http://example.com./go/abc") && ours("http://node:81/go/abc"));
        for other in ["example.com/going", "example.com/go/", "example.com:8443/go/a", "node/go/a"]
        {
            assert!(!ours(&format!("https://{other}")), "{other}");
        }
    }
}
