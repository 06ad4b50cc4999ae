//! One query on a SQLite connection: its transaction and its deadline.

use std::num::NonZeroU32;
use std::time::Instant;

use diesel::SqliteConnection;
use diesel::connection::SimpleConnection;
use diesel::sqlite::ProgressDecision;

use super::pool::Query;
use crate::store::failure::{Failure, StoreResult};

/// How many steps of SQLite's machine pass between two looks at the clock.
const STEPS_A_LOOK: NonZeroU32 = NonZeroU32::new(20_000).unwrap();

/// On a full disk SQLite rolls back by itself, and diesel's transactions then report that their
/// own rollback failed in place of the cause. Here a failure is left to the pool, which closes the
/// connection.
pub fn transact<T>(
    conn: &mut SqliteConnection,
    begin: &str,
    query: impl FnOnce(&mut SqliteConnection) -> StoreResult<T>,
) -> StoreResult<T> {
    conn.batch_execute(begin)?;
    let outcome = query(conn);
    match outcome {
        Ok(_) => conn.batch_execute("COMMIT")?,
        Err(Failure::Refused(_)) => conn.batch_execute("ROLLBACK")?,
        Err(_) => {}
    }
    outcome
}

/// A query whose caller has been told that it failed is stopped, and so is never committed.
pub fn run_until<T>(
    deadline: Instant,
    conn: &mut SqliteConnection,
    query: Query<T>,
) -> StoreResult<T> {
    let is_late = move || Instant::now() >= deadline;
    conn.on_progress(STEPS_A_LOOK, move || {
        if is_late() { ProgressDecision::Interrupt } else { ProgressDecision::Continue }
    });
    let outcome = query(conn);
    conn.remove_progress_handler();
    if is_late() { Err(Failure::Late) } else { outcome }
}
