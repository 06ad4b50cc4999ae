//! Migrating PostgreSQL while other nodes run, or start at the same time.
//!
//! Each migration is one transaction, and its lock and settings end with it, however the node ends.

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use diesel::connection::{InstrumentationEvent, SimpleConnection};
use diesel::dsl::sql;
use diesel::pg::sql_state::{INSUFFICIENT_PRIVILEGE, INVALID_SCHEMA_NAME, LOCK_NOT_AVAILABLE};
use diesel::result::Error::DatabaseError;
use diesel::result::SqlState;
use diesel::sql_types::{Bool, Nullable, Text};
use diesel::{Connection, QueryResult, RunQueryDsl, select};
use diesel_async::AsyncPgConnection;
use diesel_async::async_connection_wrapper::AsyncConnectionWrapper;
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};
use parking_lot::Mutex;

use crate::store::migrate::{MigrationError, refuse_unknown};
use crate::store::transaction::AdvisoryLock;

type BlockingConnection = AsyncConnectionWrapper<AsyncPgConnection>;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/postgres");
/// How long to keep trying for the lock, or for a table that a long query or a dump holds.
const PATIENCE: Duration = Duration::from_secs(3600);
const LOCK_PAUSE: Duration = Duration::from_millis(100);
const TABLE_PAUSE: Duration = Duration::from_secs(2);
const REMIND_EVERY: Duration = Duration::from_secs(10);

/// In another encoding, one emoji would fail every create that shares its commit.
const CHECK_ENCODING: &str = "
    DO $$ BEGIN IF current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE 'its encoding is %, and has to be UTF8', current_setting('server_encoding');
    END IF; END $$";

/// While a migration waits for a table, running nodes' queries queue behind it. So it waits only
/// briefly, lets them through, and tries again.
const TIMEOUTS: &str = "SET LOCAL statement_timeout = '1h'; SET LOCAL lock_timeout = '500ms'";

enum Outcome {
    UpToDate,
    RanOne,
    LockIsHeld,
}

pub async fn run(conn: AsyncPgConnection) -> Result<(), MigrationError> {
    tokio::task::spawn_blocking(move || migrate_in_turn(&mut conn.into())).await?
}

fn migrate_in_turn(conn: &mut BlockingConnection) -> Result<(), MigrationError> {
    conn.batch_execute(CHECK_ENCODING)?;
    let error_code = record_error_code(conn);
    let give_up = Instant::now() + PATIENCE;
    let mut next_reminder = Instant::now();
    loop {
        let outcome = conn.transaction(try_to_migrate);
        let code = error_code.lock().take();
        let has_time = Instant::now() < give_up;
        match (outcome, code) {
            (Ok(Outcome::UpToDate), _) => return Ok(()),
            (Ok(Outcome::RanOne), _) => {}
            (Ok(Outcome::LockIsHeld), _) if has_time => {
                if Instant::now() >= next_reminder {
                    let holder = lock_holder(conn)?;
                    tracing::warn!(holder, "waiting for the migration lock");
                    next_reminder = Instant::now() + REMIND_EVERY;
                }
                sleep(LOCK_PAUSE);
            }
            (Ok(Outcome::LockIsHeld), _) => {
                return Err(format!("the migration lock is held by {}", lock_holder(conn)?).into());
            }
            (Err(_), Some(LOCK_NOT_AVAILABLE)) if has_time => {
                tracing::warn!("the migration waits for a table that is in use");
                sleep(TABLE_PAUSE);
            }
            // A user who may not even use the schema is told that there is none.
            (Err(cause), Some(INSUFFICIENT_PRIVILEGE | INVALID_SCHEMA_NAME)) => {
                return Err(format!("{cause}; {}", ownership_advice(conn)?).into());
            }
            (Err(cause), _) => return Err(cause),
        }
    }
}

/// The lock also excludes older releases, which take the same number for their whole session.
fn try_to_migrate(conn: &mut BlockingConnection) -> Result<Outcome, MigrationError> {
    let try_lock = format!("pg_try_advisory_xact_lock({})", AdvisoryLock::Migration.number());
    if !select(sql::<Bool>(&try_lock)).get_result::<bool>(conn)? {
        return Ok(Outcome::LockIsHeld);
    }
    conn.batch_execute(TIMEOUTS)?;
    refuse_unknown(conn, &MIGRATIONS)?;
    if !conn.has_pending_migration(MIGRATIONS)? {
        return Ok(Outcome::UpToDate);
    }
    // One at a time: holding one migration's tables while waiting for the next one's would
    // deadlock with running nodes' joins at every try.
    conn.run_next_migration(MIGRATIONS)?;
    Ok(Outcome::RanOne)
}

/// diesel hides a migration's error in a private type, and its text is in the server's language.
/// So the code is noted as each query fails.
fn record_error_code(conn: &mut BlockingConnection) -> Arc<Mutex<Option<SqlState>>> {
    let code = Arc::new(Mutex::new(None));
    let recorded = Arc::clone(&code);
    conn.set_instrumentation(move |event: InstrumentationEvent<'_>| {
        if let InstrumentationEvent::FinishQuery { error: Some(DatabaseError(_, info)), .. } = event
        {
            *recorded.lock() = info.sqlstate();
        }
    });
    code
}

fn lock_holder(conn: &mut BlockingConnection) -> QueryResult<String> {
    let lock = AdvisoryLock::Migration.number();
    let holder = format!(
        "(SELECT 'server process ' || min(pid) FROM pg_locks
          WHERE locktype = 'advisory' AND granted AND objsubid = 1
            AND ((classid::bigint << 32) | objid::bigint) = {lock}
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"
    );
    let holder: Option<String> = select(sql::<Nullable<Text>>(&holder)).get_result(conn)?;
    Ok(holder.unwrap_or_else(|| "a process that has just freed it".into()))
}

fn ownership_advice(conn: &mut BlockingConnection) -> QueryResult<String> {
    let statement = "format('ALTER DATABASE %I OWNER TO %I', current_database(), current_user)";
    let statement: String = select(sql::<Text>(statement)).get_result(conn)?;
    Ok(format!(
        "the user has to own the database, and any of Snowlink's tables in it. \
         As a superuser, run: {statement}"
    ))
}
