//! What the server counts about itself, in Prometheus's text format.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

type Labels<const N: usize> = [(&'static str, String); N];

const LATENCY_BUCKETS: [f64; 9] = [0.0001, 0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 3.0, 10.0];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<3>, Counter>,
    latency: Family<Labels<2>, Histogram>,
    pub memory_hits: Counter,
    pub redis_hits: Counter,
    pub sql_lookups: Counter,
    pub lock_waits: Counter,
    pub prefetches_declined: Counter,
    pub connections_closed: Counter,
    pub clicks_dropped: Counter,
    pub webhooks_delivered: Counter,
    pub webhooks_failed: Counter,
    pub clicks_waiting: Gauge,
    pub memory_cache_bytes: Gauge,
    pub database_up: Gauge,
    pub redis_breaker_open: Gauge,
    pool_connections: Family<Labels<2>, Gauge>,
}

/// One route's series, looked up once so that a request pays for no label hashing.
pub struct RouteMetrics {
    by_status_class: [Counter; 4],
    latency: Histogram,
}

impl RouteMetrics {
    pub fn observe(&self, status: u16, took: std::time::Duration) {
        self.by_status_class[usize::from(status / 100).clamp(2, 5) - 2].inc();
        self.latency.observe(took.as_secs_f64());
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
        let latency: Family<_, Histogram> =
            Family::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS));
        r.register("request_seconds", "Time to answer a request", latency.clone());
        let lookups: Family<Labels<1>, Counter> =
            add(r, "lookups", "Keys by the layer that answered");
        let layer = |name: &str| lookups.get_or_create_owned(&[("layer", name.into())]);
        let tries: Family<Labels<1>, Counter> =
            add(r, "webhook_tries", "Tries of deliveries by their outcome");
        let outcome = |name: &str| tries.get_or_create_owned(&[("outcome", name.into())]);
        Self {
            requests: add(r, "requests", "Requests answered"),
            latency,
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
            database_up: add(r, "database_up", "Whether the database answers"),
            redis_breaker_open: add(r, "redis_breaker_open", "Whether Redis is being bypassed"),
            pool_connections: add(r, "pool_connections", "Connections of each pool"),
            registry,
        }
    }

    pub fn route(&self, method: &str, route: &str) -> RouteMetrics {
        let labels = [("method", method.to_owned()), ("route", route.to_owned())];
        let counter = |class: &str| {
            let [method, route] = labels.clone();
            self.requests.get_or_create_owned(&[method, route, ("status", class.into())])
        };
        RouteMetrics {
            by_status_class: ["2xx", "3xx", "4xx", "5xx"].map(counter),
            latency: self.latency.get_or_create_owned(&labels),
        }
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
