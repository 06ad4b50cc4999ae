//! What the server counts about itself, in Prometheus's text format.

mod requests;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::counter::{Atomic, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

use self::requests::Requests;
pub use self::requests::RouteMetrics;
use crate::per_thread::PerThread;

type Labels<const N: usize> = [(&'static str, String); N];

/// For what every redirect counts.
type BusyCounter = Counter<u64, PerThreadCount>;

pub struct Metrics {
    registry: Registry,
    requests: Arc<Requests>,
    pub memory_hits: BusyCounter,
    pub redis_hits: BusyCounter,
    pub sql_lookups: BusyCounter,
    pub lock_waits: Counter,
    pub prefetches_declined: Counter,
    pub connections_closed: Counter,
    pub clicks_dropped: Counter,
    pub webhooks_delivered: Counter,
    pub webhooks_failed: Counter,
    pub clicks_waiting: Gauge,
    pub memory_cache_bytes: Gauge,
    pub memory_cache_links: Gauge,
    pub database_up: Gauge,
    pub redis_breaker_open: Gauge,
    pool_connections: Family<Labels<2>, Gauge>,
}

#[derive(Debug)]
pub struct PerThreadCount(PerThread<AtomicU64>);

impl Default for PerThreadCount {
    fn default() -> Self {
        Self(PerThread::new(AtomicU64::default))
    }
}

impl Atomic<u64> for PerThreadCount {
    fn inc(&self) -> u64 {
        self.inc_by(1)
    }

    fn inc_by(&self, more: u64) -> u64 {
        self.0.mine().inc_by(more)
    }

    fn get(&self) -> u64 {
        self.0.iter().map(Atomic::<u64>::get).sum()
    }
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("snowlink");
        let r = &mut registry;
        let requests = Arc::<Requests>::default();
        r.register_collector(Box::new(Arc::clone(&requests)));
        let lookups: Family<Labels<1>, BusyCounter> =
            add(r, "lookups", "Keys by the layer that answered");
        let layer = |name: &str| lookups.get_or_create_owned(&[("layer", name.into())]);
        let tries: Family<Labels<1>, Counter> =
            add(r, "webhook_tries", "Tries of deliveries by their outcome");
        let outcome = |name: &str| tries.get_or_create_owned(&[("outcome", name.into())]);
        Self {
            requests,
            memory_hits: layer("memory"),
            redis_hits: layer("redis"),
            sql_lookups: layer("sql"),
            lock_waits: add(r, "lock_waits", "Creates that waited for another's lock"),
            prefetches_declined: add(r, "prefetches_declined", "Prefetches told to ask again"),
            connections_closed: add(r, "connections_closed", "Connections closed to make room"),
            clicks_dropped: add(r, "clicks_dropped", "Clicks lost in a long database outage"),
            webhooks_delivered: outcome("delivered"),
            webhooks_failed: outcome("failed"),
            clicks_waiting: add(r, "clicks_waiting", "Clicks not yet in the database"),
            memory_cache_bytes: add(r, "memory_cache_bytes", "Size of the memory cache"),
            memory_cache_links: add(r, "memory_cache_links", "Keys in the memory cache"),
            database_up: add(r, "database_up", "Whether the database answers"),
            redis_breaker_open: add(r, "redis_breaker_open", "Whether Redis is being bypassed"),
            pool_connections: add(r, "pool_connections", "Connections of each pool"),
            registry,
        }
    }

    /// For the calling thread to count in.
    pub fn route(&self, method: &str, route: &str) -> Arc<RouteMetrics> {
        self.requests.add_route(method, route)
    }

    pub fn set_pool(&self, pool: &str, state: &str, connections: usize) {
        let labels = [("pool", pool.into()), ("state", state.into())];
        let gauge = self.pool_connections.get_or_create(&labels);
        gauge.set(connections.try_into().unwrap_or(i64::MAX));
    }

    pub fn text(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}
