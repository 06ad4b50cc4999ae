//! What a visitor or a caller asks for: a key on a domain, which may or may not exist.

use std::collections::BTreeMap;

use compact_str::CompactString;
use percent_encoding::percent_decode_str;

use super::key::MAX_BYTES;
use super::spelling::is_trailer;
use crate::model::site::DomainId;
use crate::model::text;

/// Room for the punctuation that a lookup forgives at the end of the longest key.
const SLACK_BYTES: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    pub domain: DomainId,
    pub key: CompactString,
}

impl Address {
    /// For a key that is in NFC already.
    pub fn new(domain: DomainId, key: &str) -> Self {
        Self { domain, key: key.into() }
    }

    /// `None` if no key could look like `typed`.
    pub fn typed(domain: DomainId, typed: &str) -> Option<Self> {
        let key = text::nfc(typed);
        let is_possible = (1..=MAX_BYTES + SLACK_BYTES).contains(&key.len()) && !key.contains('\0');
        is_possible.then(|| Self::new(domain, &key))
    }

    /// The same for a percent-encoded path without its first slash.
    pub fn from_path(domain: DomainId, path: &str) -> Option<Self> {
        Self::typed(domain, &percent_decode_str(path).decode_utf8().ok()?)
    }

    /// The address whose preview this one asks for, by a `+` at its end or before its trailers.
    pub fn previewed(&self) -> Option<Self> {
        let key = self.key.trim_end_matches(is_trailer).strip_suffix('+')?;
        Some(Self::new(self.domain, key))
    }
}

pub fn keys_by_domain<'a>(
    addresses: impl IntoIterator<Item = &'a Address>,
) -> BTreeMap<DomainId, Vec<&'a str>> {
    let mut keys = BTreeMap::<_, Vec<&str>>::new();
    for address in addresses {
        keys.entry(address.domain).or_default().push(&address.key);
    }
    keys
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::link::key::{self, Key};

    proptest! {
        #![proptest_config(crate::model::seeded())]

        /// Refused texts are drawn again, and too many of them fail the test.
        #[test]
        fn an_accepted_key_is_found_again_through_a_browser(text in "\\PC{1,12}") {
            prop_assume!(Key::parse(&text).is_ok());
            let key = Key::parse(&text).unwrap();
            let url = url::Url::parse(&format!("http://h/{}", key::to_path(&key))).unwrap();
            let found = Address::from_path(DomainId::DEFAULT, &url.path()[1..]).unwrap();
            prop_assert_eq!(found.key.as_str(), key.as_str());
        }
    }
}
