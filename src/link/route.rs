//! What a redirect needs to know of a link, and so what the caches hold.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::rules::Rules;
use super::site::DomainId;
use super::user::UserId;
use super::{Link, LinkId};

/// A key on a domain.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    pub domain: DomainId,
    pub key: compact_str::CompactString,
}

impl Address {
    pub fn new(domain: DomainId, key: &str) -> Self {
        Self { domain, key: key.into() }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub link: LinkId,
    pub owner: UserId,
    /// `None` for a tombstone.
    pub url: Option<Box<str>>,
    /// Most links have none, which keeps their cache entries small.
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<Box<Rules>>,
}

impl Route {
    pub fn new(link: LinkId, owner: UserId, url: Option<String>, rules: Rules) -> Self {
        let rules = (rules != Rules::default()).then(|| Box::new(rules));
        Self { link, owner, url: url.map(String::into_boxed_str), rules }
    }

    pub fn of(link: &Link) -> Self {
        let url = link.deleted_at.is_none().then(|| link.url.clone());
        Self::new(link.id, link.owner, url, link.rules.clone())
    }

    pub fn rules(&self) -> &Rules {
        static NONE: LazyLock<Rules> = LazyLock::new(Rules::default);
        self.rules.as_deref().unwrap_or_else(|| &NONE)
    }

    /// Roughly the heap that it takes.
    pub fn bytes(&self) -> usize {
        let rules = self.rules.as_ref().map_or(0, |rules| {
            size_of::<Rules>() + rules.password_hash.as_ref().map_or(0, String::len)
        });
        size_of::<Self>() + self.url.as_ref().map_or(0, |url| url.len()) + rules
    }
}

/// What SQL says of a key that was asked for.
#[derive(Debug, Clone)]
pub enum Lookup {
    Exact(std::sync::Arc<Route>),
    /// There is no such key, but this one was plainly meant.
    Meant(Address),
    Missing,
}
