//! The shared store: a pool of PostgreSQL connections.

mod arrays;
mod certificate;
mod connect;
mod dialect;
mod hosts;
mod migration;
mod parameters;
mod pooler;
mod prepared;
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
use tokio::time::timeout_at;

use self::connect::Connector;
pub use self::url::PostgresUrl;
use super::failure::{Cause, Failure, StoreResult};
use super::lanes;
use super::records::PoolUse;
use super::transaction::{Call, Mode};

/// The connections that callers' writes may take.
pub const WRITES: usize = 2;
/// For the poll, the clicks and their merge, and the batches of lookups, creates and capped visits.
const OWN_CONNECTIONS: usize = 6;
const CONNECTIONS: usize = lanes::READS + lanes::REPORTS + WRITES + OWN_CONNECTIONS;
const DEADLOCK_TRIES: usize = 4;

pub type Query<T> =
    Box<dyn for<'c> Fn(&'c mut AsyncPgConnection) -> BoxFuture<'c, StoreResult<T>> + Send + Sync>;

pub struct Postgres {
    pool: Pool<AsyncPgConnection>,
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
        Ok(Self { pool, runtime: Handle::current() })
    }

    /// Runs in a task of its own, so that a caller who goes away cannot leave a connection in the
    /// middle of a transaction.
    pub async fn run<T: Send + 'static>(&self, call: Call, query: Query<T>) -> StoreResult<T> {
        let pool = self.pool.clone();
        let task = self.runtime.spawn(async move {
            let Call { mode, deadline, slot: _slot } = call;
            let conn = timeout_at(deadline, pool.get()).await.map_err(|_| Failure::Late)?;
            let mut conn = conn.map_err(|error| match error {
                PoolError::Backend(cause) => Failure::connection(cause),
                other => Failure::connection(other),
            })?;
            let outcome = timeout_at(deadline, transact(&mut conn, mode, &query)).await;
            let outcome = outcome.unwrap_or(Err(Failure::Late));
            if !matches!(outcome, Ok(_) | Err(Failure::Refused(_))) {
                drop(Object::take(conn));
                // The idle ones lead to the same host, and each would cost a caller its deadline.
                if mode == Mode::Poll {
                    pool.retain(|_, _| false);
                }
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
        Mode::Read | Mode::Poll => return query(conn).await,
        Mode::Snapshot | Mode::Report => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        Mode::Write | Mode::Counter | Mode::Bulk | Mode::Lengthy => "BEGIN",
    };
    let mut tries = 1;
    loop {
        conn.batch_execute(begin).await?;
        let outcome = query(conn).await;
        conn.batch_execute(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" }).await?;
        match outcome {
            Err(failure) if failure.cause() == Cause::Deadlock && tries < DEADLOCK_TRIES => {
                tries += 1
            }
            outcome => return outcome,
        }
    }
}
