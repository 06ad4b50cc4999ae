//! Wires the parts together, and owns the order in which they start and stop.

use std::sync::Arc;
use std::time::Duration;

use crate::accounts::Accounts;
use crate::cache::{Changes, Routes};
use crate::clicks::{Clicks, GeoIp};
use crate::config::Settings;
use crate::error::Result;
use crate::id::{Ids, KeyMaker};
use crate::lock::UrlLocks;
use crate::metrics::Metrics;
use crate::redis::Redis;
use crate::runtime::Throttle;
use crate::secret::{self, Passwords};
use crate::shortener::{Policy, Shortener};
use crate::store::{IfMissing, Install, Store};

/// Why a command could not do its job, for the operator.
pub type Fatal = Box<dyn std::error::Error + Send + Sync>;

const INDEX_EVERY: Duration = Duration::from_secs(2);

pub struct App {
    pub settings: Settings,
    pub store: Store,
    pub redis: Option<Redis>,
    pub shortener: Shortener,
    pub accounts: Accounts,
    pub clicks: Clicks,
    pub geoip: Option<GeoIp>,
    pub metrics: Arc<Metrics>,
}

impl App {
    /// Needs SQL, and nothing of Redis.
    pub async fn open(settings: Settings, if_missing: IfMissing) -> Result<Self, Fatal> {
        let (database, redis_url, id_urls) =
            (settings.database()?, settings.redis()?, settings.id_redis()?);
        let geoip = settings.geoip.as_deref().map(GeoIp::open).transpose();
        let geoip = geoip.map_err(|cause| format!("--geoip: {cause}"))?;

        let store = Store::open(&database, if_missing).await;
        let store = store.map_err(|cause| format!("--database-url: {cause}"))?;
        let install = match store.find_install().await? {
            Some(install) => install,
            None => {
                let key_secret = secret::random() + &secret::random();
                store.ensure_install(Install { id: secret::random(), key_secret }).await?
            }
        };
        let connect = |url: &str| Redis::new(url, &install.id);
        let redis = redis_url.map(connect).transpose()?;
        let daily_servers = match id_urls {
            Some(urls) => urls.iter().map(|url| connect(url)).collect::<Result<_, _>>()?,
            None => redis.iter().cloned().collect(),
        };

        let metrics = Arc::new(Metrics::new());
        let changes = Changes::follow(&store).await?;
        let passwords = Arc::new(Passwords::new());
        let shortener = Shortener {
            routes: Routes::new(
                settings.memory_cache << 20,
                redis.clone(),
                &store,
                &changes,
                &metrics,
            ),
            locks: redis.clone().map(|redis| UrlLocks { redis, metrics: Arc::clone(&metrics) }),
            ids: Ids::new(&store, settings.datacenter, daily_servers),
            keys: KeyMaker::new(settings.key_order, settings.min_key_length, &install.key_secret)?,
            inserts: Shortener::inserts(&store),
            policy: Policy {
                scheme: settings.id_scheme,
                extra_schemes: settings.extra_schemes.clone(),
                anonymous: settings.anonymous,
                anonymous_rate: Throttle::per_minute(
                    settings.anonymous_rate,
                    "new links from your address",
                ),
            },
            store: store.clone(),
            changes: Arc::clone(&changes),
            passwords: Arc::clone(&passwords),
        };
        let accounts = Accounts::new(&store, &changes, &passwords);
        let clicks = Clicks::new(&store, &metrics);
        Ok(Self { settings, store, redis, shortener, accounts, clicks, geoip, metrics })
    }

    /// The upkeep that a server does and a one-off command leaves alone.
    pub fn start_upkeep(&self) {
        self.clicks.start();
        if self.store.sqlite().is_some() {
            let store = self.store.clone();
            tokio::spawn(async move {
                loop {
                    tokio::time::sleep(INDEX_EVERY).await;
                    // With nothing to index, a transaction succeeds on a full disk too, and would
                    // be taken for the end of the outage.
                    if !store.can_write() && store.try_write().await.is_err() {
                        continue;
                    }
                    while store.index_words().await.unwrap_or(false) {
                        tokio::time::sleep(Duration::from_millis(50)).await;
                    }
                }
            });
        }
    }

    /// Call it once nothing else can use the app.
    pub async fn close(&self) {
        tokio::join!(self.clicks.finish(), self.shortener.ids.release());
        if let Some(sqlite) = self.store.sqlite() {
            sqlite.close().await;
        }
    }

    /// What is not working, in words for `/-/ready`.
    pub fn degraded(&self) -> Vec<&'static str> {
        let redis_lacks = |works: fn(&Redis) -> bool| self.redis.iter().any(|redis| !works(redis));
        let states = [
            (!self.store.can_read(), "database"),
            (self.store.can_read() && !self.store.can_write(), "database writes"),
            (self.shortener.changes.saw_restore(), "caches"),
            (self.shortener.changes.awaits_restored(), "new ids"),
            (redis_lacks(Redis::is_up), "redis"),
            (redis_lacks(|redis| !redis.is_up() || redis.takes_writes()), "redis writes"),
            (self.shortener.ids.daily_servers().iter().any(|redis| !redis.is_up()), "daily ids"),
        ];
        states.into_iter().filter_map(|(is_so, name)| is_so.then_some(name)).collect()
    }

    /// The metrics, with their gauges read just now.
    pub fn metrics_text(&self) -> Result<String> {
        let metrics = &self.metrics;
        metrics.clicks_waiting.set(self.clicks.waiting());
        metrics.memory_cache_bytes.set(self.shortener.routes.memory_bytes().cast_signed());
        metrics.database_up.set(self.store.can_read().into());
        let pool = self.store.pool_use();
        metrics.set_pool("sql", "open", pool.open);
        metrics.set_pool("sql", "idle", pool.idle);
        if let Some(redis) = &self.redis {
            metrics.redis_breaker_open.set((!redis.is_up()).into());
            metrics.set_pool("redis", "open", redis.open_connections());
        }
        metrics.text().map_err(crate::error::Error::internal)
    }
}
