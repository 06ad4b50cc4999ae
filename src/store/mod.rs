//! The truth: everything in SQL, on SQLite or PostgreSQL.
//!
//! Each query is written once, in `sql/`, and compiled for both stores. `queries.rs` lists them
//! with the kind of transaction that each runs in. No call outlasts its deadline, and a write
//! returns only after its commit is on disk.

mod dispatch;
mod failure;
mod guard;
mod lanes;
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

use self::guard::Guard;
use self::records::{IfMissing, PoolUse};
pub use self::sqlite::backup::back_up_sqlite;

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
    guard: Guard,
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
        let guard = Guard::new(matches!(backend, Backend::Sqlite(_)));
        Ok(Self(Arc::new(Shared { backend, guard })))
    }

    pub fn can_read(&self) -> bool {
        self.0.guard.can_read()
    }

    pub fn can_write(&self) -> bool {
        self.0.guard.can_write()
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
