//! The links that this process holds, within a size in bytes.
//!
//! `Changes` takes a link out when it learns of an edit. So whatever is here is good, however many
//! edits other links have had since it came.

use std::sync::Arc;

use foldhash::fast::RandomState;
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, OptionsError, Weighter};

use crate::model::link::LinkId;
use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;
use crate::model::link::target::Target;
use crate::model::owner::OwnerId;

/// What the cache's tables take for each entry, with its share of the evicted keys.
const ENTRY_BYTES: usize = 100;
/// What the allocator adds to a block, on average.
const BLOCK_BYTES: usize = 16;
const USUAL_ENTRY_BYTES: u64 = 200;
/// The cache remembers evicted keys, to favour those that come back. Each takes an entry's room in
/// the tables, so there are this many for each link, and not the usual half.
const EVICTED_KEYS: f64 = 0.1;
/// Each visitor gets a copy of a bare link's target, and a crowd of them must not hold megabytes.
const LONGEST_BARE_TARGET: usize = 512;

pub struct MemoryCache(Cache<Address, Entry, ByteWeigher, RandomState>);

#[derive(Clone)]
enum Entry {
    /// Most links have a short target and no options. They are held in the table itself, which
    /// saves each an allocation and the room for options.
    Bare {
        id: LinkId,
        owner: OwnerId,
        target: Target,
    },
    Shared(Arc<CachedLink>),
}

impl MemoryCache {
    pub fn with_bytes(bytes: u64) -> Result<Self, OptionsError> {
        let entries = usize::try_from(bytes / USUAL_ENTRY_BYTES).unwrap_or(usize::MAX);
        let options = OptionsBuilder::new()
            .weight_capacity(bytes)
            .estimated_items_capacity(entries)
            .ghost_allocation(EVICTED_KEYS)
            .build()?;
        Ok(Self(Cache::with_options(options, ByteWeigher, Default::default(), Default::default())))
    }

    pub fn get(&self, address: &Address) -> Option<Arc<CachedLink>> {
        Some(match self.0.get(address)? {
            Entry::Bare { id, owner, target } => Arc::new(CachedLink::bare(id, owner, target)),
            Entry::Shared(link) => link,
        })
    }

    pub fn insert(&self, address: Address, link: &Arc<CachedLink>) {
        let entry = match &link.target {
            Some(target) if !link.has_options() && target.as_str().len() <= LONGEST_BARE_TARGET => {
                Entry::Bare { id: link.id, owner: link.owner, target: target.clone() }
            }
            _ => Entry::Shared(Arc::clone(link)),
        };
        self.0.insert(address, entry);
    }

    pub fn remove(&self, address: &Address) {
        self.0.remove(address);
    }

    pub fn clear(&self) {
        self.0.clear();
    }

    pub fn bytes(&self) -> u64 {
        self.0.weight()
    }

    pub fn links(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone)]
struct ByteWeigher;

impl Weighter<Address, Entry> for ByteWeigher {
    fn weight(&self, Address { key, .. }: &Address, entry: &Entry) -> u64 {
        let key = if key.is_heap_allocated() { BLOCK_BYTES + key.len() } else { 0 };
        let link = match entry {
            Entry::Bare { target, .. } => BLOCK_BYTES + target.as_str().len(),
            // The link, its reference counts and its target.
            Entry::Shared(link) => 3 * BLOCK_BYTES + link.bytes(),
        };
        (ENTRY_BYTES + key + link) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::link::options::Options;
    use crate::model::site::DomainId;

    #[test]
    fn a_link_comes_out_as_it_went_in_however_it_is_held() {
        let cache = MemoryCache::with_bytes(1 << 20).unwrap();
        let target = |bytes| Some(Target::from_stored("x".repeat(bytes)));
        let disabled = Options { disabled: true, ..Options::default() };
        for (target, options) in [
            (target(100), Options::default()),
            (target(100), disabled),
            (target(LONGEST_BARE_TARGET + 1), Options::default()),
            (None, Options::default()),
        ] {
            let address = Address::new(DomainId::DEFAULT, "key");
            let link = Arc::new(CachedLink::new(LinkId(1), OwnerId(2), target, options));
            cache.insert(address.clone(), &link);
            assert_eq!(cache.get(&address), Some(link));
        }
    }
}
