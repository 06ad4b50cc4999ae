//! Where a click came from: a country and a referrer's host, and nothing finer.

use std::net::IpAddr;
use std::path::Path;

use compact_str::CompactString;
use maxminddb::{LookupResult, Reader, WithinOptions};

use crate::model::clicks::{DIRECT, OTHER};
use crate::model::country::Country;
use crate::model::host;

/// Networks searched for a country at start. A database may have millions, which would delay it.
const SAMPLED_NETWORKS: usize = 10_000;

pub struct GeoIp(Reader<Vec<u8>>);

impl GeoIp {
    pub fn open(path: &Path) -> Result<Self, String> {
        let geoip = Reader::open_readfile(path).map(Self).map_err(|cause| {
            format!("{} is not a readable MaxMind database: {cause}", path.display())
        })?;
        if !geoip.has_countries() {
            tracing::warn!(
                "--geoip: found no countries in {}, a database of the type {:?}; \
                 use a country or city database",
                path.display(),
                geoip.0.metadata().database_type,
            );
        }
        Ok(geoip)
    }

    pub fn country(&self, address: IpAddr) -> Option<Country> {
        country_in(&self.0.lookup(address).ok()?)
    }

    /// Makers name their types freely, so only the records can tell.
    fn has_countries(&self) -> bool {
        let networks = self.0.networks(WithinOptions::default()).into_iter().flatten();
        networks.take(SAMPLED_NETWORKS).flatten().any(|record| country_in(&record).is_some())
    }
}

/// MaxMind and DB-IP nest the code; IPinfo and others keep it at the top.
fn country_in(record: &LookupResult<'_, Vec<u8>>) -> Option<Country> {
    let nested = record.decode_path::<&str>(&maxminddb::path!["country", "iso_code"]);
    let flat = || record.decode_path::<&str>(&maxminddb::path!["country_code"]).ok().flatten();
    Country::parse(nested.ok().flatten().or_else(flat)?.as_bytes())
}

/// Android apps send `android-app://their.package`, which counts as a host too.
pub fn referrer_host(referrer: &[u8]) -> CompactString {
    if referrer.is_empty() {
        return CompactString::const_new(DIRECT);
    }
    let after_scheme =
        referrer.windows(3).position(|window| window == b"://").map(|at| &referrer[at + 3..]);
    let authority = after_scheme.and_then(|rest| rest.split(|byte| b"/?#".contains(byte)).next());
    let authority = authority.and_then(|authority| std::str::from_utf8(authority).ok());
    let host = host::name(authority.and_then(|text| text.rsplit('@').next()).unwrap_or_default());
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    if !(1..=100).contains(&host.len()) || !host.bytes().all(plain) {
        return CompactString::const_new(OTHER);
    }
    let mut host = CompactString::new(
        host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host),
    );
    host.make_ascii_lowercase();
    host
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_of_a_referrer_is_kept() {
        for (referrer, host) in [
            ("", "direct"),
            ("https://www.Example.com:8443/inbox?user=me", "example.com"),
            ("https://me:pw@news.example/", "news.example"),
            ("android-app://com.slack/", "com.slack"),
            ("https://=cmd()/", "other"),
            ("nonsense", "other"),
        ] {
            assert_eq!(referrer_host(referrer.as_bytes()), host);
        }
    }
}
