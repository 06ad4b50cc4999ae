//! Finding a key's link: process memory, then Redis, then SQL, filling on the way back.
//!
//! Nothing from memory or Redis is used unless `changes` says that it is fresh. That a key does
//! not exist is only ever learnt from SQL.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use quick_cache::sync::Cache;
use redis::{AsyncCommands, Pipeline};

use super::changes::{Changes, Stamp};
use super::memory::MemoryCache;
use crate::error::Result;
use crate::limits::batcher::Batcher;
use crate::metrics::Metrics;
use crate::model::link::Link;
use crate::model::link::address::Address;
use crate::model::link::cached::{CachedLink, FORMAT, Lookup};
use crate::redis::budget::Budget;
use crate::redis::command::add_command;
use crate::redis::{Redis, lifetime};
use crate::store::Store;
use crate::store::records::Change;

const REDIS_DAYS: u64 = 5;
/// How long "no such key", or a near match, is believed.
const MISS_LIFE: Duration = Duration::from_secs(1);
/// Apart from the links, so that a flood of unknown keys cannot push real ones out.
const MISSES: usize = 4096;
const LOOKUPS_A_BATCH: usize = 256;
const PRIMED_BYTES: usize = 32 << 10;

pub struct LinkCache {
    memory: Option<Memory>,
    redis: Option<Redis>,
    loads: Batcher<Address, (Stamp, Lookup)>,
    changes: Arc<Changes>,
    metrics: Arc<Metrics>,
}

struct Memory {
    links: Arc<MemoryCache>,
    misses: Cache<Address, (Stamp, Instant, Lookup)>,
}

impl LinkCache {
    pub fn new(
        memory: Option<Arc<MemoryCache>>,
        redis: Option<Redis>,
        store: &Store,
        changes: &Arc<Changes>,
        metrics: &Arc<Metrics>,
    ) -> Self {
        let memory = memory.map(|links| Memory { links, misses: Cache::new(MISSES) });
        let loader = Arc::new(Loader {
            store: store.clone(),
            redis: redis.clone(),
            changes: Arc::clone(changes),
            metrics: Arc::clone(metrics),
        });
        let loads = Batcher::spawn(LOOKUPS_A_BATCH, move |asked| Arc::clone(&loader).load(asked));
        Self { memory, redis, loads, changes: Arc::clone(changes), metrics: Arc::clone(metrics) }
    }

    /// The link, if memory has it. This is all that most redirects need.
    pub fn remembered(&self, address: &Address) -> Option<Arc<CachedLink>> {
        let link = self.memory.as_ref()?.links.get(address)?;
        self.metrics.memory_hits.inc();
        Some(link)
    }

    /// What memory says of `address`, a recent miss included. It does not count as a hit.
    pub fn peek(&self, address: &Address) -> Option<Lookup> {
        let memory = self.memory.as_ref()?;
        if let Some(link) = memory.links.get(address) {
            return Some(Lookup::Exact(link));
        }
        let (stamp, at, miss) = memory.misses.get(address)?;
        (at.elapsed() < MISS_LIFE && self.is_fresh(stamp, address)).then_some(miss)
    }

    pub async fn find(&self, address: &Address, budget: &mut Budget) -> Result<Lookup> {
        if let Some(known) = self.peek(address) {
            self.metrics.memory_hits.inc();
            return Ok(known);
        }
        let asked_at = Instant::now();
        let (stamp, found) = match self.in_redis(address, budget).await {
            Some((stamp, link)) => (stamp, Lookup::Exact(link)),
            None => self.loads.submit(address.clone()).await?,
        };
        match (&self.memory, &found) {
            (Some(_), Lookup::Exact(link)) => {
                self.changes.remember(address.clone(), stamp, link);
            }
            (Some(memory), miss) => {
                memory.misses.insert(address.clone(), (stamp, asked_at, miss.clone()));
            }
            (None, _) => {}
        }
        Ok(found)
    }

    async fn in_redis(
        &self,
        address: &Address,
        budget: &mut Budget,
    ) -> Option<(Stamp, Arc<CachedLink>)> {
        let redis = self.redis.as_ref()?;
        let key = redis_key(redis, address);
        let stored: Option<Vec<u8>> =
            redis.call(budget, async |mut conn| conn.get(key).await).await?;
        let (stamp, link) = serde_json::from_slice(&stored?).ok()?;
        self.is_fresh(stamp, address).then(|| {
            self.metrics.redis_hits.inc();
            (stamp, link)
        })
    }

    /// Makes a link inserted after `stamp` resolve here at once. Returns the commands that put
    /// it into Redis.
    pub fn prime(&self, link: &Link, stamp: Stamp) -> Pipeline {
        let mut writes = Pipeline::new();
        // Redis gets a copy of the link for each key, so a large link's aliases wait for a visit.
        let bytes = link.url().len() + link.options.other_target_bytes();
        let is_small = link.claims.len() * bytes <= PRIMED_BYTES;
        // Only SQL can list the keys beneath one that forwards paths.
        let redis = self.redis.as_ref().filter(|_| !link.options.forward_path);
        for claim in &link.claims {
            let address = claim.address();
            if let Some(memory) = &self.memory {
                memory.misses.remove(&address);
            }
            if let Some(redis) = redis.filter(|_| is_small || claim.key == link.key) {
                put(redis, &mut writes, &address, stamp, &CachedLink::of(link));
            }
        }
        writes
    }

    /// Sends what `prime` returned, where no lock's release takes it along.
    pub fn write_behind(&self, writes: Pipeline) {
        if let Some(redis) = &self.redis {
            redis.write_behind(writes);
        }
    }

    pub fn memory(&self) -> Option<&MemoryCache> {
        Some(&self.memory.as_ref()?.links)
    }

    fn is_fresh(&self, stamp: Stamp, address: &Address) -> bool {
        self.changes.is_fresh(stamp, || Change::Key(address.clone()))
    }
}

struct Loader {
    store: Store,
    redis: Option<Redis>,
    changes: Arc<Changes>,
    metrics: Arc<Metrics>,
}

impl Loader {
    /// One query for all concurrent misses, in which each key is asked for once.
    async fn load(self: Arc<Self>, asked: Vec<Address>) -> Result<Vec<(Stamp, Lookup)>> {
        let mut places = HashMap::default();
        let mut distinct = Vec::new();
        let place = |address: Address| {
            *places.entry(address).or_insert_with_key(|address| {
                distinct.push(address.clone());
                distinct.len() - 1
            })
        };
        let asked: Vec<usize> = asked.into_iter().map(place).collect();
        let distinct: Arc<[Address]> = distinct.into();
        self.metrics.sql_lookups.inc_by(distinct.len() as u64);

        let stamp = self.changes.stamp();
        let found = self.store.look_up(Arc::clone(&distinct)).await?;
        if let Some(redis) = &self.redis {
            let mut writes = Pipeline::new();
            for (address, found) in distinct.iter().zip(&found) {
                if let Lookup::Exact(link) = found {
                    put(redis, &mut writes, address, stamp, link);
                }
            }
            redis.write_behind(writes);
        }
        Ok(asked.into_iter().map(|place| (stamp, found[place].clone())).collect())
    }
}

fn redis_key(redis: &Redis, address: &Address) -> String {
    redis.key(format_args!("v{FORMAT}:key:{}:{}", address.domain.0, address.key))
}

fn put(redis: &Redis, writes: &mut Pipeline, address: &Address, stamp: Stamp, link: &CachedLink) {
    if let Ok(value) = serde_json::to_vec(&(stamp, link)) {
        let key = redis_key(redis, address);
        add_command(writes, "SETEX").arg(key).arg(lifetime(REDIS_DAYS)).arg(value);
    }
}
