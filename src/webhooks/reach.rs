//! Which addresses a webhook may reach: those of the public internet, and `--webhook-networks`.
//!
//! Any user can make a webhook, and so must not be able to call what only this server can.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// From IANA's registries of special-purpose addresses, with multicast and the reserved rest.
static SPECIAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let networks = [
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
        // These three are all but 2000::/3, the only range that is routed.
        "::/3",
        "4000::/2",
        "8000::/1",
        // Teredo and 6to4 lead to any IPv4 address.
        "2001::/23",
        "2002::/16",
        "2001:db8::/32",
        "3fff::/20",
    ];
    networks.into_iter().filter_map(|network| network.parse().ok()).collect()
});

#[derive(Debug, thiserror::Error)]
#[error("its address is not a public one, and not within --webhook-networks")]
pub struct OutOfReach;

#[derive(Clone)]
pub struct Reach(Arc<[IpNet]>);

impl Reach {
    pub fn new(allowed: &[IpNet]) -> Self {
        Self(allowed.into())
    }

    fn covers(&self, address: IpAddr) -> bool {
        let address = as_ipv4_if_inside(address);
        let holds = |network: &IpNet| network.contains(&address);
        self.0.iter().any(holds) || !SPECIAL.iter().any(holds)
    }

    /// For a host that is written as an address, and so never comes to `resolve`.
    pub fn check(&self, url: &Url) -> Result<(), OutOfReach> {
        let is_covered = match url.host() {
            Some(Host::Ipv4(address)) => self.covers(address.into()),
            Some(Host::Ipv6(address)) => self.covers(address.into()),
            Some(Host::Domain(_)) | None => true,
        };
        if is_covered { Ok(()) } else { Err(OutOfReach) }
    }
}

/// The connection is made to just the addresses that were judged, so a name cannot change between.
impl Resolve for Reach {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let covered: Vec<_> = found.filter(|address| reach.covers(address.ip())).collect();
            if covered.is_empty() {
                return Err(OutOfReach.into());
            }
            Ok(Box::new(covered.into_iter()) as Addrs)
        })
    }
}

/// A mapped address, or one that NAT64 translates, is as good as the IPv4 address in it.
fn as_ipv4_if_inside(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) if v6.segments().starts_with(&[0x64, 0xff9b, 0, 0, 0, 0]) => {
            let [.., a, b, c, d] = v6.octets();
            Ipv4Addr::new(a, b, c, d).into()
        }
        _ => address.to_canonical(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(host: &str, networks: &[&str]) -> bool {
        let networks: Vec<_> = networks.iter().map(|network| network.parse().unwrap()).collect();
        Reach::new(&networks).check(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn no_special_address_is_allowed_however_it_is_written() {
        assert_eq!(SPECIAL.len(), 21);
        let hosts = "0.0.0.0 0.1.2.3 10.255.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9 \
            169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 \
            198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 \
            2130706433 0x7f.1 0177.0.0.1 127.1 \
            [::] [::1] [::127.0.0.1] [::8.8.8.8] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::ffff:0:a00:1] \
            [64:ff9b::10.0.0.1] [64:ff9b:1::1] [100::1] [2001::1] [2001:db8::1] [2002:7f00:1::] [3fff::1] \
            [5f00::1] [fc00::1] [fd00:ec2::254] [fe80::1] [fec0::1] [ff02::1]";
        for host in hosts.split(' ') {
            assert!(!is_allowed(host, &[]), "{host}");
        }
    }

    #[test]
    fn the_public_addresses_beside_them_are() {
        let hosts = "1.0.0.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
            192.0.1.1 198.20.0.0 223.255.255.255 [::ffff:8.8.8.8] [64:ff9b::8.8.8.8] [2001:200::1] [2606:4700::1]";
        for host in hosts.split(' ') {
            assert!(is_allowed(host, &[]), "{host}");
        }
    }

    #[test]
    fn an_allowed_network_opens_itself_and_nothing_else() {
        let allowed = |host| is_allowed(host, &["10.1.0.0/16", "fd00::/64"]);
        assert_eq!(["10.1.2.3", "[::ffff:10.1.2.3]", "[fd00::7]"].map(allowed), [true; 3]);
        assert_eq!(["10.2.0.1", "127.0.0.1", "[fd00:1::7]"].map(allowed), [false; 3]);
    }
}
