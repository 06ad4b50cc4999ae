//! The keys beneath one that forwards paths. With them in memory, a node knows without asking SQL
//! that a path is no key of its own.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::spelling;

/// A key with more beneath it has no list, and SQL is asked for each of its paths.
pub const MAX_LISTED: usize = 1000;

/// Sorted hashes of their skeletons, so that long keys take no more room. A path that shares one by
/// chance is merely looked up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeysBeneath(Box<[u64]>);

impl KeysBeneath {
    /// `key` itself is listed too, since a visit to `key/` or `key/+` is one to `key`.
    pub fn new<'a>(key: &'a str, beneath: impl Iterator<Item = &'a str>) -> Self {
        let mut hashes: Vec<_> = beneath.chain([key]).map(hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes.into())
    }

    /// Whether the lookup of `asked` could find a key, however forgiving it is.
    pub fn may_have(&self, asked: &str) -> bool {
        self.0.binary_search(&hash(asked)).is_ok()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// The same on every node, since the list goes through Redis.
fn hash(key: &str) -> u64 {
    let mut hasher = SipHasher13::new();
    hasher.write(spelling::skeleton(key).as_bytes());
    hasher.finish()
}

/// Whether two spellings are the same key at the start of a path. Only case and invisible
/// characters are forgiven there.
pub fn is_same_start(a: &str, b: &str) -> bool {
    spelling::loose(a) == spelling::loose(b)
}
