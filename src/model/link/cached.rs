//! What a redirect needs to know of a link, and so what the caches hold.

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::address::Address;
use super::beneath::KeysBeneath;
use super::choice::{Rule, Variant};
use super::options::Options;
use super::sieve::Sieve;
use super::target::Target;
use super::{Link, LinkId};
use crate::model::owner::OwnerId;

/// Part of the Redis key of a serialised `CachedLink`, so that no node reads a value of
/// another shape. Raise it when the shape changes; a new option is no such change.
pub const FORMAT: u32 = 3;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct CachedLink {
    pub id: LinkId,
    pub owner: OwnerId,
    /// `None` for a tombstone.
    pub target: Option<Target>,
    /// Most links have none, which keeps their cache entries small.
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Box<Details>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredDetails")]
struct Details {
    options: Options,
    #[serde(skip)]
    sieve: Sieve,
    /// For a key that forwards paths, unless it has too many beneath it.
    #[serde(skip_serializing_if = "Option::is_none")]
    beneath: Option<KeysBeneath>,
}

/// `Details` without the sieve, which is always made from the rules.
#[derive(Deserialize)]
struct StoredDetails {
    options: Options,
    beneath: Option<KeysBeneath>,
}

impl From<StoredDetails> for Details {
    fn from(StoredDetails { options, beneath }: StoredDetails) -> Self {
        let sieve = Sieve::of(options.rules.iter().map(|rule| &rule.when));
        Self { options, sieve, beneath }
    }
}

impl CachedLink {
    pub fn new(id: LinkId, owner: OwnerId, target: Option<Target>, options: Options) -> Self {
        let has_options = options != Options::default();
        let details =
            has_options.then(|| Box::new(StoredDetails { options, beneath: None }.into()));
        Self { id, owner, target, details }
    }

    /// A link without options.
    pub fn bare(id: LinkId, owner: OwnerId, target: Target) -> Self {
        Self { id, owner, target: Some(target), details: None }
    }

    pub fn of(link: &Link) -> Self {
        let target = link.target.clone().filter(|_| link.deleted_at.is_none());
        Self::new(link.id, link.owner, target, link.options.clone())
    }

    pub fn has_options(&self) -> bool {
        self.details.is_some()
    }

    pub fn options(&self) -> &Options {
        static NONE: LazyLock<Options> = LazyLock::new(Options::default);
        self.details.as_ref().map_or_else(|| &*NONE, |details| &details.options)
    }

    pub fn sieve(&self) -> &Sieve {
        static NONE: LazyLock<Sieve> = LazyLock::new(Sieve::default);
        self.details.as_ref().map_or_else(|| &*NONE, |details| &details.sieve)
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.target.iter().chain(self.options().other_targets())
    }

    pub fn beneath(&self) -> Option<&KeysBeneath> {
        self.details.as_ref()?.beneath.as_ref()
    }

    pub fn set_beneath(&mut self, beneath: Option<KeysBeneath>) {
        if let Some(details) = &mut self.details {
            details.beneath = beneath;
        }
    }

    /// Roughly the heap that it takes.
    pub fn bytes(&self) -> usize {
        let target = self.target.as_ref().map_or(0, |target| target.as_str().len());
        size_of::<Self>() + target + self.details.as_deref().map_or(0, Details::bytes)
    }
}

impl Details {
    fn bytes(&self) -> usize {
        let Self { options, beneath, sieve } = self;
        size_of::<Self>()
            + sieve.bytes()
            + options.password_hash.as_ref().map_or(0, String::len)
            + options.ban_reason().map_or(0, str::len)
            + options.other_target_bytes()
            + options.rules.capacity() * size_of::<Rule>()
            + options.rules.iter().map(|rule| rule.when.bytes()).sum::<usize>()
            + options.split.capacity() * size_of::<Variant>()
            + beneath.as_ref().map_or(0, KeysBeneath::bytes)
    }
}

/// What SQL says of a key that was asked for.
#[derive(Debug, Clone)]
pub enum Lookup {
    Exact(Arc<CachedLink>),
    /// There is no such key, but this one is what the visitor most likely means.
    Near(Address),
    Missing,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_number_stands_for_this_shape() {
        let target = Target::parse("https://example.com/", &[]).ok();
        let options = Options { disabled: true, ..Options::default() };
        let shape = serde_json::json!({
            "id": 1, "owner": 2, "target": "https://example.com/", "details": {"options": options},
        });
        let link = CachedLink::new(LinkId(1), OwnerId(2), target, options);
        assert_eq!((FORMAT, serde_json::to_value(link).unwrap()), (3, shape));
    }

    #[test]
    fn a_link_from_redis_has_its_sieve_again() {
        let rule = serde_json::json!({"when": {"language": ["de"]}, "url": "https://example.de/"});
        let options = serde_json::from_value(serde_json::json!({"rules": [rule]})).unwrap();
        let link = CachedLink::new(LinkId(1), OwnerId(2), None, options);
        let read: CachedLink = serde_json::from_slice(&serde_json::to_vec(&link).unwrap()).unwrap();
        assert!(read.sieve().asks_language);
        assert_eq!(read, link);
    }
}
