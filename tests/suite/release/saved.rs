//! The data that a release left behind, and how it is loaded into a new deployment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::read_json;
use crate::harness::process::output_of;
use crate::harness::servers::RedisServer;
use crate::harness::{Client, Deployment, Node, Value, within};

/// When every recording ends. The tests' clocks stand still there, so that no session or link
/// expires, and an ID counter that was lost gives the release's IDs again.
pub const RECORDED_AT: &str = "2026-03-03 12:00:00";

/// Keeps the server's port out of its answers.
const BASE_URL: &str = "https://short.test";

/// The form in which a release's data is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    SqliteFile,
    PostgresDump,
    Export,
}

impl Source {
    pub fn folder(self, release: &Path) -> PathBuf {
        release.join(match self {
            Self::SqliteFile => "sqlite",
            Self::PostgresDump => "postgres",
            Self::Export => "export",
        })
    }

    pub fn file(self, release: &Path) -> PathBuf {
        self.folder(release).join(match self {
            Self::SqliteFile => "database.sqlite",
            Self::PostgresDump => "database.sql",
            Self::Export => "source.jsonl",
        })
    }
}

/// What the release handed out while the data was made.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Issued {
    /// By user.
    pub tokens: BTreeMap<String, String>,
    /// The maker's. An export holds no sessions.
    pub session_cookie: Option<String>,
    pub shared_links: Vec<SharedLink>,
    pub ids: Vec<DrawnIds>,
    pub import: Import,
}

/// A link that shortening its URL again has to give.
#[derive(Clone, Serialize, Deserialize)]
pub struct SharedLink {
    pub owner: String,
    /// The body of `POST /shorten`.
    pub request: Value,
    pub key: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DrawnIds {
    /// The body of `POST /api/v1/ids`.
    pub request: Value,
    pub ids: Vec<String>,
}

/// A file whose links are all in the data.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Import {
    /// Its name in the source's folder.
    pub file: String,
    pub links: usize,
    /// The table of generated keys that importing it printed.
    pub key_table: String,
}

impl Issued {
    pub fn client(&self, node: &Client, user: &str) -> Client {
        node.token(&self.tokens[user])
    }
}

/// A deployment on the recording's clock. It has a Redis of its own, because all copies of one
/// database use the same Redis keys, and because daily IDs take their day from Redis.
pub struct Sandbox {
    pub deployment: Deployment,
    _redis: RedisServer,
}

impl Sandbox {
    pub fn new(mut deployment: Deployment) -> Self {
        let redis = RedisServer::at(RECORDED_AT);
        if deployment.sqlite_file().is_some() {
            deployment.env.push(("SNOWLINK_ID_REDIS_URLS".into(), redis.url()));
        } else {
            deployment.redis_url = Some(redis.url());
        }
        deployment.env.push(("SNOWLINK_BASE_URL".into(), BASE_URL.into()));
        deployment.set_clock(RECORDED_AT);
        Self { deployment, _redis: redis }
    }
}

/// A release's data, loaded and not yet served.
pub struct Saved {
    sandbox: Sandbox,
    pub source: Source,
    pub folder: PathBuf,
    pub issued: Issued,
}

impl Saved {
    pub fn load(release: &Path, source: Source, empty: Deployment) -> Self {
        let sandbox = Sandbox::new(empty);
        let deployment = &sandbox.deployment;
        let file = source.file(release);
        eprintln!("Loading {}", file.display());
        match source {
            Source::SqliteFile => {
                std::fs::copy(file, deployment.sqlite_file().unwrap()).unwrap();
            }
            Source::PostgresDump => {
                let options = ["-Xq", "-v", "ON_ERROR_STOP=1", "-d", &deployment.database_url];
                output_of(Command::new("psql").args(options).arg("-f").arg(file));
            }
            Source::Export => {
                deployment.run(&["import", file.to_str().unwrap()]);
            }
        }
        let folder = source.folder(release);
        let issued = read_json(&folder.join("issued.json"));
        Self { sandbox, source, folder, issued }
    }

    pub fn deployment(&self) -> &Deployment {
        &self.sandbox.deployment
    }

    /// Starts a server and waits until it has merged the clicks, which settles the order of links
    /// by clicks.
    pub async fn serve(&self) -> Node {
        let node = self.deployment().start(&[]);
        let is_merged = async || self.deployment().count("click_backlog") == 0;
        within(15, "the saved clicks are merged", is_merged).await;
        node
    }
}
