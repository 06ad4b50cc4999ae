//! Wires the services together, and owns the order in which they start and stop.

use std::sync::Arc;

use crate::abuse::Abuse;
use crate::access::{Actor, Permission};
use crate::accounts::Accounts;
use crate::activity::Activity;
use crate::clicks::{Clicks, GeoIp};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::feed::Feed;
use crate::feed::horizon::Horizon;
use crate::ids::{Ids, KeyMaker};
use crate::links::Links;
use crate::machinery::Machinery;
use crate::metrics::Metrics;
use crate::misses::Misses;
use crate::redis::Redis;
use crate::repeats::Repeats;
use crate::secret;
use crate::shares::Shares;
use crate::site::SiteService;
use crate::store::Store;
use crate::store::records::{IfMissing, Install};
use crate::teams::Teams;
use crate::transfer::Transfer;
use crate::upkeep;
use crate::visits::Visits;
use crate::webhooks::Webhooks;

/// Why a command could not do its job, for the operator.
pub type Fatal = Box<dyn std::error::Error + Send + Sync>;

/// What the edges may call. The machinery behind the services is not among it.
pub struct App {
    pub settings: Settings,
    pub links: Arc<Links>,
    pub visits: Visits,
    pub accounts: Arc<Accounts>,
    pub teams: Arc<Teams>,
    pub site: Arc<SiteService>,
    pub activity: Activity,
    pub feed: Feed,
    pub webhooks: Webhooks,
    pub abuse: Abuse,
    pub ids: Arc<Ids>,
    pub clicks: Clicks,
    pub shares: Shares,
    pub misses: Arc<Misses>,
    pub transfer: Transfer,
    pub repeats: Repeats,
    pub geoip: Option<GeoIp>,
    machinery: Machinery,
}

impl App {
    /// Needs SQL, and nothing of Redis.
    pub async fn open(settings: Settings, if_missing: IfMissing) -> Result<Self, Fatal> {
        let geoip = settings.geoip.as_deref().map(GeoIp::open).transpose();
        let geoip = geoip.map_err(|cause| format!("--geoip: {cause}"))?;

        let store = Store::open(&settings.database()?, if_missing).await;
        let store = store.map_err(|cause| format!("--database-url: {cause}"))?;
        let install = find_or_make_install(&store).await?;
        // Lookups read only one stretch of keys without a skeleton, and an upgrade may leave more.
        // A database that takes no writes can still serve, and the upkeep tries again.
        let _ = upkeep::fill_skeletons(&store).await;
        let connect = |url: &str| Redis::new(url, &install.id);
        let redis = settings.redis()?.map(connect).transpose()?;
        let daily_servers = match settings.id_redis()? {
            Some(urls) => urls.iter().map(|url| connect(url)).collect::<Result<_, _>>()?,
            None => redis.iter().cloned().collect(),
        };
        let machinery =
            Machinery::start(store, redis, settings.memory_cache << 20, &install.key_secret)
                .await?;

        let keys = KeyMaker::new(settings.key_order, settings.min_key_length, &install.key_secret)?;
        let ids =
            Ids::new(&machinery, settings.id_scheme, keys, settings.datacenter, daily_servers);
        let ids = Arc::new(ids);
        let site = SiteService::new(&machinery, settings.extra_schemes.clone(), settings.anonymous);
        let site = Arc::new(site);
        let teams = Arc::new(Teams::new(&machinery));
        let links = Links::new(
            &machinery,
            ids.clone(),
            site.clone(),
            teams.clone(),
            settings.anonymous_rate,
        );
        let links = Arc::new(links);
        let accounts =
            Arc::new(Accounts::new(&machinery, settings.password_login, settings.sign_on()?));
        let horizon = Arc::new(Horizon::new(&machinery));
        let webhooks = Webhooks::new(
            &machinery,
            horizon.clone(),
            site.clone(),
            settings.base_url.clone(),
            &settings.webhook_networks,
        );
        Ok(Self {
            transfer: Transfer::new(
                links.clone(),
                accounts.clone(),
                teams.clone(),
                site.clone(),
                ids.clone(),
            ),
            activity: Activity::new(&machinery),
            feed: Feed::new(&machinery, horizon),
            webhooks,
            abuse: Abuse::new(&machinery),
            teams,
            visits: Visits::new(&machinery),
            clicks: Clicks::new(&machinery),
            shares: Shares::new(&machinery),
            misses: Arc::new(Misses::new(&machinery)),
            repeats: Repeats::new(&machinery, &install.key_secret, settings.anonymous_rate),
            settings,
            links,
            accounts,
            site,
            ids,
            geoip,
            machinery,
        })
    }

    /// The upkeep that a server does and a one-off command leaves alone.
    pub fn start_upkeep(&self) {
        self.clicks.start();
        self.misses.start();
        self.accounts.start();
        self.feed.start();
        self.webhooks.start();
        upkeep::start(&self.machinery.store);
    }

    /// For a process that does nothing but import.
    pub async fn tune_for_import(&self) {
        if let Some(sqlite) = self.machinery.store.sqlite() {
            sqlite.tune_for_import().await;
        }
    }

    /// Call it once nothing else can use the app.
    pub async fn close(&self) {
        tokio::join!(
            self.clicks.finish(),
            self.misses.write(),
            self.ids.release(),
            self.webhooks.finish()
        );
        if let Some(sqlite) = self.machinery.store.sqlite() {
            sqlite.close().await;
        }
    }

    /// Without SQL a node still serves its caches. Taking it out of rotation would stop those
    /// links too, on every node at once, so it is unready only if it has no cache to serve from.
    pub fn is_ready(&self) -> bool {
        let Machinery { store, redis, changes, .. } = &self.machinery;
        let has_cache = self.settings.memory_cache > 0 || redis.as_ref().is_some_and(Redis::is_up);
        store.can_read() || (has_cache && !changes.saw_restore())
    }

    /// What is not working, in words for `/-/ready`.
    pub fn degraded(&self) -> Vec<&'static str> {
        let Machinery { store, redis, changes, .. } = &self.machinery;
        let redis = redis.as_ref();
        let states = [
            (!store.can_read(), "database"),
            (store.can_read() && !store.can_write(), "database writes"),
            (changes.saw_restore(), "caches"),
            (changes.awaits_restored(), "new ids"),
            (redis.is_some_and(|redis| !redis.is_up()), "redis"),
            (redis.is_some_and(|redis| redis.is_up() && !redis.takes_writes()), "redis writes"),
            (!self.ids.are_daily_servers_up(), "daily ids"),
        ];
        states.into_iter().filter_map(|(is_so, name)| is_so.then_some(name)).collect()
    }

    /// For an edge to count in.
    pub fn metrics(&self) -> &Metrics {
        &self.machinery.metrics
    }

    /// The metrics, with their gauges read just now.
    pub fn metrics_text(&self, actor: &Actor) -> Result<String> {
        actor.require(Permission::ReadMetrics)?;
        let Machinery { store, redis, cache, metrics, .. } = &self.machinery;
        metrics.clicks_waiting.set(self.clicks.waiting());
        if let Some(memory) = cache.memory() {
            metrics.memory_cache_bytes.set(memory.bytes().cast_signed());
            metrics.memory_cache_links.set(memory.links().try_into().unwrap_or(i64::MAX));
        }
        metrics.database_up.set(store.can_read().into());
        let pool = store.pool_use();
        metrics.set_pool("sql", "open", pool.open);
        metrics.set_pool("sql", "idle", pool.idle);
        if let Some(redis) = redis {
            metrics.redis_breaker_open.set((!redis.is_up()).into());
            metrics.set_pool("redis", "open", redis.open_connections());
        }
        metrics.text().map_err(Error::internal)
    }
}

async fn find_or_make_install(store: &Store) -> Result<Install> {
    if let Some(install) = store.find_install().await? {
        return Ok(install);
    }
    let key_secret = secret::random() + &secret::random();
    store.ensure_install(Install { id: secret::random(), key_secret }).await
}
