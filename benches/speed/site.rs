//! The databases that the benchmark's servers run on.

use std::path::PathBuf;

use crate::harness::servers::{PostgresServer, RedisServer};
use crate::harness::{Deployment, Node, old_binary, todays_binary};

pub const WITHOUT_MEMORY: [&str; 2] = ["--memory-cache", "0"];
pub const WITHOUT_CACHES: [&str; 4] = ["--memory-cache", "0", "--redis-url", ""];

/// Today's, and then the older one if there is one.
pub fn binaries() -> Vec<PathBuf> {
    [todays_binary()].into_iter().chain(old_binary()).collect()
}

pub struct Servers {
    postgres: PostgresServer,
    pub redis: RedisServer,
}

impl Servers {
    pub fn started() -> Self {
        Self { postgres: PostgresServer::started(), redis: RedisServer::started() }
    }

    pub fn deployment(&self, store: &str) -> Deployment {
        match store {
            "SQLite" => Deployment::sqlite(),
            _ => Deployment::on(&self.postgres.url(), Some(self.redis.url())),
        }
    }

    pub fn site(&self, store: &'static str) -> Site {
        self.site_of(todays_binary(), store)
    }

    /// The database is made by `binary`, since an older one refuses a newer schema.
    pub fn site_of(&self, binary: PathBuf, store: &'static str) -> Site {
        let mut deployment = self.deployment(store);
        deployment.binary = binary;
        Site { store, token: deployment.user("admin"), deployment, owner: ["--owner", "admin"] }
    }
}

/// A database with an admin in it.
pub struct Site {
    pub store: &'static str,
    pub deployment: Deployment,
    pub token: String,
    /// The options that say whose the imported links are.
    pub owner: [&'static str; 2],
}

impl Site {
    /// Its store and its binary, for the lines that show progress.
    pub fn name(&self) -> String {
        let binary = if self.deployment.binary == todays_binary() { "today" } else { "older" };
        format!("{}, {binary}", self.store)
    }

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

    /// SQLite's links that are not in its word index yet.
    pub fn unindexed_links(&self) -> u64 {
        match self.store {
            "SQLite" => {
                self.deployment.count("links WHERE id > (SELECT through FROM link_words_progress)")
            }
            _ => 0,
        }
    }

    /// Does what Postgres would do by itself within minutes of an import, and not during a measurement.
    pub fn settle(&self) {
        if self.store == "Postgres" {
            self.deployment.sql("VACUUM ANALYZE");
            self.deployment.sql("CHECKPOINT");
        }
    }

    pub fn settled(&self) -> Node {
        self.settle();
        self.deployment.start(&[])
    }
}
