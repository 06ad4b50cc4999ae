//! The shared store: a pool of PostgreSQL connections.

mod arrays;
mod dialect;
#[path = "../sql/mod.rs"]
pub(super) mod sql;
mod tls;

use std::error::Error as _;
use std::time::Duration;

use diesel::ConnectionError;
use diesel_async::async_connection_wrapper::AsyncConnectionWrapper;
use diesel_async::pooled_connection::deadpool::{Object, Pool, PoolError};
use diesel_async::pooled_connection::{
    AsyncDieselConnectionManager, ManagerConfig, RecyclingMethod,
};
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use self::tls::Verify;
use super::failure::{Failure, StoreResult};
use super::migrate::{MigrationError, migrate};
use super::records::PoolUse;
use super::transaction::{AdvisoryLock, Mode};

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/postgres");
const CONNECTIONS: usize = 8;
/// How many of them slow reports may take from redirects and logins.
const REPORTERS: usize = 3;
const DEADLOCK_TRIES: usize = 4;
const START_DEADLINE: Duration = Duration::from_secs(10);
/// How long a migration keeps trying for a table that a long query or a dump holds.
const TABLE_PATIENCE: Duration = Duration::from_secs(3600);

/// A node that freezes inside a transaction must not hold the others' locks for long, and a
/// server set to acknowledge before the disk would break the promise of durability.
/// Every query here is meant for an index. The create that fills the word index's pending list has
/// to merge it, so a short list keeps latency even.
const SETUP: &str = "
    SET idle_in_transaction_session_timeout = '5s';
    SET statement_timeout = '20s';
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
    SET random_page_cost = 1.1;
    SET gin_pending_list_limit = '512kB';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';";

/// In another encoding, one emoji would fail every create that shares its commit.
const CHECK_ENCODING: &str = "
    DO $$ BEGIN IF current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE 'its encoding is %, and has to be UTF8', current_setting('server_encoding');
    END IF; END $$";

#[derive(Clone)]
pub struct PostgresUrl {
    config: tokio_postgres::Config,
    verify: Verify,
    root_cert: Option<String>,
}

impl std::str::FromStr for PostgresUrl {
    type Err = String;

    /// The driver knows only some of libpq's TLS options, so those are read here.
    fn from_str(url: &str) -> Result<Self, String> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut mode = "prefer";
        let mut root_cert = None;
        let mut rest = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", value)) => {
                    let path = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
                    root_cert = Some(path.into_owned());
                }
                _ => rest.push(pair),
            }
        }
        let (mode, verify) = match mode {
            "disable" => (SslMode::Disable, Verify::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Verify::Nothing),
            "require" if root_cert.is_none() => (SslMode::Require, Verify::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Verify::Issuer),
            "verify-full" => (SslMode::Require, Verify::IssuerAndHost),
            _ => {
                let modes = "disable, allow, prefer, require, verify-ca or verify-full";
                return Err(format!("sslmode is one of {modes}"));
            }
        };
        let mut config: tokio_postgres::Config =
            format!("{base}?{}", rest.join("&")).parse().map_err(|cause| explain(&cause))?;
        config.ssl_mode(mode);
        if config.get_application_name().is_none() {
            config.application_name("snowlink");
        }
        Ok(Self { config, verify, root_cert })
    }
}

/// The driver's own text is only a category; the cause is in its source.
fn explain(error: &tokio_postgres::Error) -> String {
    let text = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    text.replace('\n', " ")
}

pub type Query<T> =
    Box<dyn for<'c> Fn(&'c mut AsyncPgConnection) -> BoxFuture<'c, StoreResult<T>> + Send + Sync>;

pub struct Postgres {
    pool: Pool<AsyncPgConnection>,
    reporters: Semaphore,
    runtime: Handle,
}

impl Postgres {
    pub async fn open(url: &PostgresUrl) -> Result<Self, String> {
        let tls = tls::connector(url.verify, url.root_cert.as_deref())?;
        let config = url.config.clone();
        let first = timeout(START_DEADLINE, connect(config.clone(), tls.clone())).await;
        let first = first.unwrap_or_else(|_| Err("no answer in time".into()));
        migrate_in_turn(first.map_err(|cause| format!("cannot connect to PostgreSQL: {cause}"))?)
            .await
            .map_err(|cause| format!("cannot migrate the database: {cause}"))?;

        let mut manager = ManagerConfig::default();
        manager.recycling_method = RecyclingMethod::Fast;
        manager.custom_setup = Box::new(move |_| {
            let connecting = connect(config.clone(), tls.clone());
            Box::pin(async { connecting.await.map_err(ConnectionError::BadConnection) })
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

async fn connect(
    config: tokio_postgres::Config,
    tls: MakeRustlsConnect,
) -> Result<AsyncPgConnection, String> {
    let (client, connection) = config.connect(tls).await.map_err(|cause| explain(&cause))?;
    let conn = AsyncPgConnection::try_from_client_and_connection(client, connection).await;
    let mut conn = conn.map_err(|cause| cause.to_string())?;
    conn.batch_execute(SETUP).await.map_err(|cause| cause.to_string())?;
    Ok(conn)
}

/// Nodes that start together take turns. The advisory lock goes with the connection.
async fn migrate_in_turn(mut conn: AsyncPgConnection) -> Result<(), MigrationError> {
    conn.batch_execute(CHECK_ENCODING).await?;
    let lock = AdvisoryLock::Migration.number();
    conn.batch_execute(&format!("SET statement_timeout = '1h'; SELECT pg_advisory_lock({lock})"))
        .await?;
    // While a migration waits for a table, running nodes' queries queue behind it. So it waits
    // only briefly, lets them through, and tries again.
    conn.batch_execute("SET lock_timeout = '500ms'").await?;
    let give_up = Instant::now() + TABLE_PATIENCE;
    let migration = tokio::task::spawn_blocking(move || {
        let mut conn = AsyncConnectionWrapper::<AsyncPgConnection>::from(conn);
        loop {
            match migrate(&mut conn, MIGRATIONS) {
                Err(cause) if is_lock_timeout(&cause) && Instant::now() < give_up => {
                    tracing::warn!("the migration waits for a table that is in use");
                    std::thread::sleep(Duration::from_secs(2));
                }
                done => return done,
            }
        }
    });
    migration.await?
}

/// diesel passes on the server's message, but not its error code.
fn is_lock_timeout(cause: &MigrationError) -> bool {
    cause.to_string().contains("lock timeout")
}
