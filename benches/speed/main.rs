//! Snowlink beside nginx or an older Snowlink, on loopback. The method is in docs/performance.md.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../../tests/suite/harness/mod.rs"]
#[allow(unused, reason = "the tests need more of it")]
mod harness;

#[path = "../../tests/crowds/scenes/mod.rs"]
mod scenes;

mod cpu;
mod crowds;
mod data;
mod imports;
mod rates;
mod scale;
mod stats;
mod teams;
mod webhooks;
mod work;
mod wrk;

use std::path::PathBuf;

use harness::servers::{PostgresServer, RedisServer};
use harness::{Deployment, todays_binary};

use crate::rates::Case;
use crate::work::Work;

/// A database with an admin in it.
pub struct Site {
    pub store: &'static str,
    pub deployment: Deployment,
    pub token: String,
    /// The options that say whose the imported links are.
    pub owner: [&'static str; 2],
}

impl Site {
    /// An older binary may not.
    pub fn keeps_combinations(&self) -> bool {
        self.deployment.count("__diesel_schema_migrations WHERE version = '0011'") == 1
    }

    pub fn waiting_parcels(&self) -> u64 {
        if self.keeps_combinations() {
            self.deployment.waiting_parcels()
        } else {
            self.deployment.count("click_backlog")
        }
    }
}

pub struct Servers {
    postgres: PostgresServer,
    redis: RedisServer,
}

impl Servers {
    fn deployment(&self, store: &str) -> Deployment {
        match store {
            "SQLite" => Deployment::sqlite(),
            _ => Deployment::on(&self.postgres.url(), Some(self.redis.url())),
        }
    }

    fn site(&self, store: &'static str) -> Site {
        self.site_of(todays_binary(), store)
    }

    /// The database is made by `binary`, since an older one refuses a newer schema.
    fn site_of(&self, binary: PathBuf, store: &'static str) -> Site {
        let mut deployment = self.deployment(store);
        deployment.binary = binary;
        Site { store, token: deployment.user("admin"), deployment, owner: ["--owner", "admin"] }
    }
}

/// Those of `names` that the arguments ask for; all, if they ask for none.
fn chosen<const N: usize>(names: [&'static str; N]) -> Vec<&'static str> {
    let is_asked = |name: &&str| std::env::args().any(|arg| arg.eq_ignore_ascii_case(name));
    let asked: Vec<_> = names.into_iter().filter(is_asked).collect();
    if asked.is_empty() { names.into() } else { asked }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let parts = chosen([
        "redirects",
        "creates",
        "ids",
        "million",
        "stats",
        "teams",
        "imports",
        "cpu",
        "rules",
        "webhooks",
        "crowds",
    ]);
    let stores = chosen(["SQLite", "Postgres"]);
    let servers = Servers { postgres: PostgresServer::started(), redis: RedisServer::started() };
    let mut cases = Vec::new();
    let mut add = |name: String, site, args: &'static [&'static str], work| {
        cases.push(Case { name, site, args, work })
    };

    for &store in &stores {
        let filled = || {
            let site = servers.site(store);
            data::import_links(&site, rates::LINKS);
            site
        };
        if parts.contains(&"redirects") {
            add(format!("Redirects, {store}"), filled(), &[], Work::Visit(rates::LINKS));
            match store {
                "SQLite" => add("Unknown keys, SQLite".into(), filled(), &[], Work::Unknown),
                _ => add(
                    "Redirects from Redis".into(),
                    filled(),
                    &["--memory-cache", "0"],
                    Work::Visit(rates::LINKS),
                ),
            }
        }
        if parts.contains(&"creates") {
            add(format!("Durable creates, {store}"), servers.site(store), &[], Work::Create);
        }
        if parts.contains(&"ids") && store == "Postgres" {
            for scheme in ["snowflake64", "segment", "daily"] {
                add(format!("IDs, {scheme}"), servers.site(store), &[], Work::Ids(scheme));
            }
        }
        if parts.contains(&"million") {
            let site = scale::measure(servers.site(store), servers.site(store)).await;
            if store == "SQLite" {
                add(
                    "Redirects over a million links, SQLite".into(),
                    site,
                    &[],
                    Work::Visit(scale::LINKS),
                );
            }
        }
    }
    if !cases.is_empty() {
        rates::measure(&cases).await;
    }
    if parts.contains(&"stats") {
        for &store in &stores {
            stats::measure(&servers, store).await;
        }
    }
    if parts.contains(&"teams") {
        for &store in &stores {
            teams::measure(&servers, store).await;
        }
    }
    if parts.contains(&"imports") {
        imports::measure(&servers, &stores).await;
    }
    if parts.contains(&"cpu") {
        cpu::measure(&servers, &stores).await;
    }
    if parts.contains(&"rules") {
        cpu::measure_rules(&servers, &stores).await;
    }
    if parts.contains(&"webhooks") {
        webhooks::measure(&servers, &stores).await;
    }
    if parts.contains(&"crowds") {
        for &store in &stores {
            crowds::measure(&servers, store).await;
        }
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
