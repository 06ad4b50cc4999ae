//! Opening connections to PostgreSQL. The first one migrates the database.

use std::time::Duration;

use diesel_async::async_connection_wrapper::AsyncConnectionWrapper;
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
use tokio::time::{Instant, timeout};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use super::url::{PostgresUrl, explain};
use crate::store::migrate::{MigrationError, migrate};
use crate::store::transaction::AdvisoryLock;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/postgres");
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
pub struct Connector {
    config: tokio_postgres::Config,
    tls: MakeRustlsConnect,
}

impl Connector {
    /// Returns once the database is migrated.
    pub async fn open(url: &PostgresUrl) -> Result<Self, String> {
        let tls = tls::connector(url.verify, url.root_cert.as_deref())?;
        let connector = Self { config: url.config.clone(), tls };
        let first = timeout(START_DEADLINE, connector.connect()).await;
        let first = first.unwrap_or_else(|_| Err("no answer in time".into()));
        migrate_in_turn(first.map_err(|cause| format!("cannot connect to PostgreSQL: {cause}"))?)
            .await
            .map_err(|cause| format!("cannot migrate the database: {cause}"))?;
        Ok(connector)
    }

    pub async fn connect(&self) -> Result<AsyncPgConnection, String> {
        let (client, connection) =
            self.config.connect(self.tls.clone()).await.map_err(|cause| explain(&cause))?;
        let conn = AsyncPgConnection::try_from_client_and_connection(client, connection).await;
        let mut conn = conn.map_err(|cause| cause.to_string())?;
        conn.batch_execute(SETUP).await.map_err(|cause| cause.to_string())?;
        Ok(conn)
    }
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
