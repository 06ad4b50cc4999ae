//! Links and everything they are made of: plain types and their rules, with no I/O.

pub mod base;
pub mod counts;
pub mod edit;
pub mod host;
pub mod key;
pub mod label;
pub mod listing;
pub mod route;
pub mod rules;
pub mod site;
pub mod target;
pub mod user;
pub mod words;

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::key::Origin;
use self::rules::Rules;
use self::site::DomainId;
use self::user::UserId;
use crate::error::{Code, Error};

/// A link's row number. It is internal and has nothing to do with the ID behind its key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LinkId(pub i64);

impl fmt::Display for LinkId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub id: LinkId,
    pub owner: UserId,
    pub domain: DomainId,
    /// The key that the link is shown under; one of `keys`.
    pub key: String,
    /// Every key it ever had, sorted. None is ever given up.
    pub keys: Vec<Claim>,
    pub url: String,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub rules: Rules,
    pub created_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
    /// Deleted, and emptied of all but its keys.
    pub purged: bool,
    /// Present while the link is the answer to shortening its URL again.
    pub url_hash: Option<UrlHash>,
    pub generated: Option<Generated>,
    pub totals: Totals,
}

/// One key on one domain, held by a link for good.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    pub domain: DomainId,
    pub key: String,
    pub origin: Origin,
    /// A removed alias: it answers 410.
    pub retired: bool,
}

/// The ID that a link's first key was made from.
#[derive(Debug, Clone, PartialEq)]
pub struct Generated {
    pub scheme: String,
    pub id: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Totals {
    /// People, `imported` included.
    pub clicks: i64,
    pub bots: i64,
    /// Clicks that another shortener counted before an import.
    pub imported: i64,
    /// Clicks charged against `max_clicks`.
    pub uses: i64,
}

/// A target that a link had until `replaced_at`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PastTarget {
    pub url: String,
    pub replaced_at: Timestamp,
}

impl Link {
    /// A link with no key and no options yet.
    pub fn new(owner: UserId, domain: DomainId, url: String) -> Self {
        Self {
            id: LinkId(0),
            owner,
            domain,
            key: String::new(),
            keys: Vec::new(),
            url,
            title: None,
            tags: Vec::new(),
            rules: Rules::default(),
            created_at: from_millis(Timestamp::now().as_millisecond()),
            deleted_at: None,
            purged: false,
            url_hash: None,
            generated: None,
            totals: Totals::default(),
        }
    }

    /// No chosen key and no options: such a link is shared by all who shorten its URL.
    pub fn is_plain(&self) -> bool {
        self.keys.iter().all(|claim| claim.origin == Origin::Generated)
            && self.title.is_none()
            && self.tags.is_empty()
            && self.rules == Rules::default()
    }

    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.keys
            .iter()
            .filter(|claim| claim.domain == self.domain && !claim.retired && claim.key != self.key)
            .map(|claim| claim.key.as_str())
    }

    /// The keys that still work on the domains it was moved from.
    pub fn former_keys(&self) -> impl Iterator<Item = &Claim> {
        self.keys.iter().filter(|claim| claim.domain != self.domain && !claim.retired)
    }

    /// Why a visit at `now` would be turned away, blocks aside.
    pub fn closed(&self, now: Timestamp) -> Option<Error> {
        if self.deleted_at.is_some() {
            return Some(deleted());
        }
        let used_up = self.rules.max_clicks.is_some_and(|most| self.totals.uses >= most);
        self.rules.closed(now).or_else(|| used_up.then(rules::used_up))
    }
}

pub fn deleted() -> Error {
    Error::new(Code::Deleted, "This link was deleted and no longer leads anywhere.")
}

/// Times are stored as milliseconds.
pub fn from_millis(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX)
}

/// 128 bits that stand for (owner, domain, target) in the lock, in Redis and in a unique index.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UrlHash(pub String);

impl UrlHash {
    pub fn of(link: &Link) -> Self {
        Self::salted(link, "")
    }

    /// With a `salt`, a hash that no plain create can arrive at.
    pub fn salted(link: &Link, salt: &str) -> Self {
        let digest = Sha256::new()
            .chain_update(link.owner.0.to_be_bytes())
            .chain_update(link.domain.0.to_be_bytes())
            .chain_update(&link.url)
            .chain_update([0])
            .chain_update(salt)
            .finalize();
        let number = digest.iter().take(16).fold(0u128, |sum, &byte| sum << 8 | u128::from(byte));
        Self(base62::encode_alternative(number))
    }
}

/// Property tests run from a fixed seed, so that a failure repeats.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(62), failure_persistence: None, ..Config::with_cases(1000) }
}
