//! The truth: everything in SQL, on SQLite or PostgreSQL.
//!
//! Each query is written once, in `sql/`, and compiled for both stores. `queries.rs` lists them
//! with the kind of transaction that each runs in. No call outlasts its deadline, and a write
//! returns only after its commit is on disk.

mod failure;
mod migrate;
mod postgres;
mod queries;
pub mod records;
mod rows;
mod schema;
mod sqlite;
mod transaction;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{Notify, Semaphore};

use self::failure::{Failure, StoreResult};
use self::records::{IfMissing, PoolUse};
pub use self::sqlite::backup::back_up_sqlite;
use self::transaction::Mode;
use crate::error::{Error, Result};
use crate::outage::Outage;

/// Calls under way or waiting for a connection, past which more are turned away.
const MAX_CALLS: usize = 1024;

#[derive(Clone)]
pub enum DatabaseUrl {
    Sqlite(PathBuf),
    Postgres(Box<postgres::PostgresUrl>),
}

impl std::str::FromStr for DatabaseUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("sqlite", path)) => match path.strip_prefix("//").unwrap_or(path) {
                "" | ":memory:" => Err("sqlite: needs a file, as in sqlite:snowlink.db".into()),
                path => Ok(Self::Sqlite(path.into())),
            },
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(Box::new(text.parse()?))),
            _ => Err("expected sqlite:PATH or postgres://USER:PASSWORD@HOST/DATABASE".into()),
        }
    }
}

#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    backend: Backend,
    calls: Semaphore,
    reads: Outage,
    /// Apart from reads, which go on while SQLite is locked or its disk is full.
    writes: Outage,
    read_failed: Notify,
}

enum Backend {
    Sqlite(sqlite::Sqlite),
    Postgres(postgres::Postgres),
}

impl Store {
    /// Connects and migrates. The error is for the operator and names the cause.
    pub async fn open(url: &DatabaseUrl, if_missing: IfMissing) -> Result<Self, String> {
        let backend = match url {
            DatabaseUrl::Sqlite(path) => {
                Backend::Sqlite(sqlite::Sqlite::open(path, if_missing).await?)
            }
            DatabaseUrl::Postgres(url) => Backend::Postgres(postgres::Postgres::open(url).await?),
        };
        Ok(Self(Arc::new(Shared {
            backend,
            calls: Semaphore::new(MAX_CALLS),
            reads: Outage::new("database"),
            writes: Outage::new("database writes"),
            read_failed: Notify::new(),
        })))
    }

    pub fn can_read(&self) -> bool {
        !self.0.reads.is_on()
    }

    pub fn can_write(&self) -> bool {
        self.can_read() && !self.0.writes.is_on()
    }

    pub fn pool_use(&self) -> PoolUse {
        match &self.0.backend {
            Backend::Sqlite(sqlite) => sqlite.pool_use(),
            Backend::Postgres(postgres) => postgres.pool_use(),
        }
    }

    /// The embedded database, for what only it can do.
    pub fn sqlite(&self) -> Option<&sqlite::Sqlite> {
        match &self.0.backend {
            Backend::Sqlite(sqlite) => Some(sqlite),
            Backend::Postgres(_) => None,
        }
    }

    /// Bounds a call in number and time, and keeps database text out of its error.
    async fn guard<T>(&self, mode: Mode, call: impl Future<Output = StoreResult<T>>) -> Result<T> {
        let shared = &*self.0;
        let _slot = shared.calls.try_acquire().map_err(|_| Error::overloaded())?;
        let outcome = tokio::select! {
            biased;
            outcome = call => outcome,
            () = tokio::time::sleep(mode.deadline()) => Err(Failure::connection("no answer in time")),
            // A long report does not sit out its deadline once the database is known to be gone.
            () = shared.read_failed.notified(), if mode == Mode::Report => {
                return Err(Error::database_down());
            }
        };
        match outcome {
            Ok(value) => {
                shared.reads.end();
                if mode.writes() {
                    shared.writes.end();
                }
                Ok(value)
            }
            Err(Failure::Refused(error)) => Err(error),
            Err(failure) => {
                // A server that is gone is one outage, whichever call notices it first.
                let gone = self.sqlite().is_none() && failure.is_disconnect();
                if !mode.writes() || gone {
                    shared.reads.begin(failure);
                    shared.read_failed.notify_waiters();
                } else if self.can_read() {
                    shared.writes.begin(failure);
                }
                Err(Error::database_down())
            }
        }
    }
}

#[cfg(test)]
impl Store {
    /// A real SQLite store that lasts as long as the folder.
    pub async fn temporary() -> (Self, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let url = DatabaseUrl::Sqlite(folder.path().join("test.db"));
        let store = Self::open(&url, IfMissing::Create).await.unwrap();
        store
            .ensure_install(records::Install { id: "test".into(), key_secret: "test".into() })
            .await
            .unwrap();
        (store, folder)
    }
}
