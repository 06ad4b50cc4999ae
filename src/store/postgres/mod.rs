//! The shared store: a pool of PostgreSQL connections.

mod arrays;
mod certificate;
mod connect;
mod dialect;
mod hosts;
mod migration;
mod parameters;
mod pooler;
mod session;
#[path = "../sql/mod.rs"]
pub(super) mod sql;
mod tls;
mod url;

use diesel::ConnectionError;
use diesel_async::pooled_connection::deadpool::{Object, Pool, PoolError};
use diesel_async::pooled_connection::{
    AsyncDieselConnectionManager, ManagerConfig, RecyclingMethod,
};
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use self::connect::Connector;
pub use self::url::PostgresUrl;
use super::failure::{Failure, StoreResult};
use super::records::PoolUse;
use super::transaction::Mode;

const CONNECTIONS: usize = 8;
/// How many of them slow reports may take from redirects and logins.
const REPORTERS: usize = 3;
const DEADLOCK_TRIES: usize = 4;

pub type Query<T> =
    Box<dyn for<'c> Fn(&'c mut AsyncPgConnection) -> BoxFuture<'c, StoreResult<T>> + Send + Sync>;

pub struct Postgres {
    pool: Pool<AsyncPgConnection>,
    reporters: Semaphore,
    runtime: Handle,
}

impl Postgres {
    pub async fn open(url: &PostgresUrl) -> Result<Self, String> {
        let connector = Connector::open(url).await?;
        let mut manager = ManagerConfig::default();
        manager.recycling_method = RecyclingMethod::Fast;
        manager.custom_setup = Box::new(move |_| {
            let connector = connector.clone();
            Box::pin(
                async move { connector.connect().await.map_err(ConnectionError::BadConnection) },
            )
        });
        let pool = Pool::builder(AsyncDieselConnectionManager::new_with_config("", manager))
            .max_size(CONNECTIONS)
            .build()
            .map_err(|cause| cause.to_string())?;
        Ok(Self { pool, reporters: Semaphore::new(REPORTERS), runtime: Handle::current() })
    }

    /// Runs in a task of its own, so that a caller who goes away cannot leave a connection in the
    /// middle of a transaction.
    pub async fn run<T: Send + 'static>(&self, mode: Mode, query: Query<T>) -> StoreResult<T> {
        let _turn = if mode == Mode::Report { self.reporters.acquire().await.ok() } else { None };
        let pool = self.pool.clone();
        let deadline = Instant::now() + mode.deadline();
        let task = self.runtime.spawn(async move {
            let late = |_| Failure::connection("no answer in time");
            let conn = timeout_at(deadline, pool.get()).await.map_err(late)?;
            let mut conn = conn.map_err(|error| match error {
                PoolError::Backend(cause) => Failure::connection(cause),
                other => Failure::connection(other),
            })?;
            let outcome = timeout_at(deadline, transact(&mut conn, mode, &query)).await;
            let outcome = outcome.unwrap_or_else(|elapsed| Err(late(elapsed)));
            if !matches!(outcome, Ok(_) | Err(Failure::Refused(_))) {
                drop(Object::take(conn));
            }
            outcome
        });
        task.await.map_err(Failure::connection)?
    }

    pub fn pool_use(&self) -> PoolUse {
        let status = self.pool.status();
        PoolUse { open: status.size, idle: status.available }
    }
}

async fn transact<T>(conn: &mut AsyncPgConnection, mode: Mode, query: &Query<T>) -> StoreResult<T> {
    let begin = match mode {
        Mode::Read => return query(conn).await,
        Mode::Snapshot | Mode::Report => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        Mode::Write | Mode::Bulk => "BEGIN",
    };
    let mut tries = 1;
    loop {
        conn.batch_execute(begin).await?;
        let outcome = query(conn).await;
        conn.batch_execute(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" }).await?;
        match outcome {
            Err(failure) if failure.is_deadlock() && tries < DEADLOCK_TRIES => tries += 1,
            outcome => return outcome,
        }
    }
}
