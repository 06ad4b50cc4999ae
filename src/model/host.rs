//! Host names, in the one spelling that domains, blocks and requests are compared in.

use std::net::{IpAddr, Ipv6Addr};

use ipnet::IpNet;
use url::Url;

use crate::error::{Error, Result, quoted};

/// The limit of DNS.
const MAX_NAME_BYTES: usize = 253;

/// A host name as a person types it, perhaps inside a URL: lower case, punycode, no final dot.
/// A port is kept.
pub fn parse(text: &str, field: &'static str) -> Result<String> {
    let text = text.trim();
    normalised(text).ok_or_else(|| {
        Error::invalid(field, format!("{} is not a host name like go.example.com.", quoted(text)))
    })
}

fn normalised(text: &str) -> Option<String> {
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
    let url = Url::parse(&format!("http://{}", rest.trim_start_matches("*."))).ok()?;
    let host = url.host_str()?.trim_matches('.');
    let is_valid = url.username().is_empty()
        && (1..=MAX_NAME_BYTES).contains(&host.len())
        && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._[]:".contains(c));
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    is_valid.then(|| format!("{host}{port}"))
}

/// Like `parse`, but without the port, as a block has it.
pub fn parse_name(text: &str, field: &'static str) -> Result<String> {
    if text.trim().parse::<IpNet>().is_ok() {
        let detail =
            format!("{} is a range of addresses. Enter one host or address.", quoted(text));
        return Err(Error::invalid(field, detail));
    }
    Ok(name(&parse(text, field)?).to_owned())
}

pub fn without_port(authority: &str) -> &str {
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.contains(']') => host,
        _ => authority,
    }
}

pub fn port(authority: &str) -> Option<u16> {
    authority.strip_prefix(without_port(authority))?.strip_prefix(':')?.parse().ok()
}

/// The name in a `Host` header, as far as it matters for finding a domain.
pub fn name(authority: &str) -> &str {
    without_port(authority).trim_end_matches('.')
}

/// A client's address as far as limits go: for IPv6, the /64 that it usually has to itself.
pub fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

/// `host` and each domain above it: a.b.example, b.example, example.
pub fn with_parents(host: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(host.trim_end_matches('.')), |host| Some(host.split_once('.')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_get_one_spelling() {
        for (typed, host) in [
            (" Go.Example.COM. ", "go.example.com"),
            ("https://bücher.example/path", "xn--bcher-kva.example"),
            ("*.example.com", "example.com"),
            ("localhost:8080", "localhost:8080"),
        ] {
            assert_eq!(parse(typed, "host").unwrap(), host);
        }
        for bad in ["", "a b", "me@example.com", "a\"b.example", "."] {
            assert!(parse(bad, "host").is_err(), "{bad}");
        }
        assert_eq!(name("[::1]:80"), "[::1]");
        assert_eq!(name("[::1]"), "[::1]");
    }
}
