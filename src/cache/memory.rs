//! The links that this process holds, within a size in bytes.
//!
//! `Changes` takes a link out when it learns of an edit. So whatever is here is good, however many
//! edits other links have had since it came.

use std::sync::Arc;

use quick_cache::sync::Cache;

use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;

/// What the cache's tables and the allocator take for each entry.
const ENTRY_OVERHEAD: usize = 150;
const USUAL_ENTRY_BYTES: u64 = 300;

pub type MemoryCache = Cache<Address, Arc<CachedLink>, ByteWeigher, foldhash::fast::RandomState>;

pub fn with_bytes(bytes: u64) -> MemoryCache {
    let entries = usize::try_from(bytes / USUAL_ENTRY_BYTES).unwrap_or(usize::MAX);
    Cache::with(entries, bytes, ByteWeigher, Default::default(), Default::default())
}

#[derive(Clone)]
pub struct ByteWeigher;

impl quick_cache::Weighter<Address, Arc<CachedLink>> for ByteWeigher {
    fn weight(&self, address: &Address, link: &Arc<CachedLink>) -> u64 {
        (ENTRY_OVERHEAD + address.key.len() + link.bytes()) as u64
    }
}
