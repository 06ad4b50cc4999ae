//! Finding a key's route: process memory, then Redis, then SQL, filling on the way back.
//!
//! Nothing from memory or Redis is used unless `changes` says that it is fresh. That a key does
//! not exist is only ever learnt from SQL.

mod changes;

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use quick_cache::sync::Cache;
use redis::{AsyncCommands, Pipeline};

pub use self::changes::{Changes, Stamp};
use crate::error::Result;
use crate::link::Link;
use crate::link::route::{Address, Lookup, Route};
use crate::metrics::Metrics;
use crate::redis::{Budget, Redis, lifetime};
use crate::runtime::Batcher;
use crate::store::{Change, Store};

const ROUTE_DAYS: u64 = 5;
/// How long "no such key", or "that other key was meant", is believed.
const MISS_LIFE: Duration = Duration::from_secs(1);
/// Apart from the routes, so that a flood of unknown keys cannot push real ones out.
const MISSES: usize = 4096;
const LOOKUPS_A_BATCH: usize = 256;
/// What the cache's tables and the allocator take for each entry.
const ENTRY_OVERHEAD: usize = 150;

pub struct Routes {
    memory: Option<Memory>,
    redis: Option<Redis>,
    loads: Batcher<Address, (Stamp, Lookup)>,
    changes: Arc<Changes>,
    metrics: Arc<Metrics>,
}

struct Memory {
    routes: Cache<Address, (Stamp, Arc<Route>), Bytes, foldhash::fast::RandomState>,
    misses: Cache<Address, (Stamp, Instant, Lookup)>,
}

#[derive(Clone)]
struct Bytes;

impl quick_cache::Weighter<Address, (Stamp, Arc<Route>)> for Bytes {
    fn weight(&self, address: &Address, (_, route): &(Stamp, Arc<Route>)) -> u64 {
        (ENTRY_OVERHEAD + address.key.len() + route.bytes()) as u64
    }
}

impl Routes {
    pub fn new(
        memory_bytes: u64,
        redis: Option<Redis>,
        store: &Store,
        changes: &Arc<Changes>,
        metrics: &Arc<Metrics>,
    ) -> Self {
        let memory = (memory_bytes > 0).then(|| {
            let entries = usize::try_from(memory_bytes / 300).unwrap_or(usize::MAX);
            let routes =
                Cache::with(entries, memory_bytes, Bytes, Default::default(), Default::default());
            Memory { routes, misses: Cache::new(MISSES) }
        });
        let loader = Arc::new(Loader {
            store: store.clone(),
            redis: redis.clone(),
            changes: Arc::clone(changes),
            metrics: Arc::clone(metrics),
        });
        let loads = Batcher::spawn(LOOKUPS_A_BATCH, move |asked| Arc::clone(&loader).load(asked));
        Self { memory, redis, loads, changes: Arc::clone(changes), metrics: Arc::clone(metrics) }
    }

    /// The route, if memory has it. This is all that most redirects need.
    pub fn remembered(&self, address: &Address) -> Option<Arc<Route>> {
        let (stamp, route) = self.memory.as_ref()?.routes.get(address)?;
        self.is_fresh(stamp, address).then(|| {
            self.metrics.memory_hits.inc();
            route
        })
    }

    pub async fn find(&self, address: &Address, budget: &mut Budget) -> Result<Lookup> {
        if let Some(route) = self.remembered(address) {
            return Ok(Lookup::Exact(route));
        }
        if let Some((stamp, at, miss)) = self.memory.as_ref().and_then(|m| m.misses.get(address))
            && at.elapsed() < MISS_LIFE
            && self.is_fresh(stamp, address)
        {
            self.metrics.memory_hits.inc();
            return Ok(miss);
        }
        let asked_at = Instant::now();
        let (stamp, found) = match self.in_redis(address, budget).await {
            Some((stamp, route)) => (stamp, Lookup::Exact(route)),
            None => self.loads.submit(address.clone()).await?,
        };
        match (&self.memory, &found) {
            (Some(memory), Lookup::Exact(route)) => {
                memory.routes.insert(address.clone(), (stamp, Arc::clone(route)));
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
    ) -> Option<(Stamp, Arc<Route>)> {
        let redis = self.redis.as_ref()?;
        let key = redis_key(redis, address);
        let stored: Option<Vec<u8>> =
            redis.call(budget, async |mut conn| conn.get(key).await).await?;
        let (stamp, route) = serde_json::from_slice(&stored?).ok()?;
        self.is_fresh(stamp, address).then(|| {
            self.metrics.redis_hits.inc();
            (stamp, route)
        })
    }

    /// Makes a link inserted after `stamp` resolve here at once. Returns the commands that put
    /// it into Redis.
    pub fn welcome(&self, link: &Link, stamp: Stamp) -> Pipeline {
        let mut writes = Pipeline::new();
        for claim in &link.keys {
            let address = Address::new(claim.domain, &claim.key);
            if let Some(memory) = &self.memory {
                memory.misses.remove(&address);
            }
            if let Some(redis) = &self.redis {
                put(redis, &mut writes, &address, stamp, &Route::of(link));
            }
        }
        writes
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory.as_ref().map_or(0, |memory| memory.routes.weight())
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
                if let Lookup::Exact(route) = found {
                    put(redis, &mut writes, address, stamp, route);
                }
            }
            redis.write_behind(writes);
        }
        Ok(asked.into_iter().map(|place| (stamp, found[place].clone())).collect())
    }
}

fn redis_key(redis: &Redis, address: &Address) -> String {
    redis.key(format_args!("key:{}:{}", address.domain.0, address.key))
}

fn put(redis: &Redis, writes: &mut Pipeline, address: &Address, stamp: Stamp, route: &Route) {
    if let Ok(value) = serde_json::to_vec(&(stamp, route)) {
        writes.set_ex(redis_key(redis, address), value, lifetime(ROUTE_DAYS));
    }
}
