//! The parts that the services share: the database, the caches and the password hasher.

use std::sync::Arc;

use crate::cache::changes::Changes;
use crate::cache::finder::Finder;
use crate::cache::links::LinkCache;
use crate::cache::memory::MemoryCache;
use crate::error::{Error, Result};
use crate::metrics::Metrics;
use crate::passwords::Passwords;
use crate::pseudonyms::Pseudonyms;
use crate::redis::Redis;
use crate::store::Store;

pub struct Machinery {
    pub store: Store,
    pub redis: Option<Redis>,
    pub changes: Arc<Changes>,
    pub cache: Arc<LinkCache>,
    pub finder: Finder,
    pub passwords: Arc<Passwords>,
    pub pseudonyms: Pseudonyms,
    pub metrics: Arc<Metrics>,
}

impl Machinery {
    pub async fn start(
        store: Store,
        redis: Option<Redis>,
        cache_bytes: u64,
        key_secret: &str,
    ) -> Result<Self> {
        let metrics = Arc::new(Metrics::new());
        let memory = (cache_bytes > 0).then(|| MemoryCache::with_bytes(cache_bytes));
        let memory = memory.transpose().map_err(Error::internal)?.map(Arc::new);
        let changes = Changes::follow(&store, memory.clone()).await?;
        let cache = Arc::new(LinkCache::new(memory, redis.clone(), &store, &changes, &metrics));
        Ok(Self {
            store,
            redis,
            changes,
            finder: Finder::new(&cache, &metrics),
            cache,
            passwords: Arc::new(Passwords::new()),
            pseudonyms: Pseudonyms::new(key_secret),
            metrics,
        })
    }
}
