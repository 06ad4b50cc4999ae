//! Why a query did not go through. In each case its transaction is rolled back.

use diesel::result::DatabaseErrorKind::{ClosedConnection, UnableToSendCommand};
use diesel::result::Error::DatabaseError;

use crate::error::Error;

pub type StoreResult<T> = Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The database is fine; the request broke a rule.
    #[error(transparent)]
    Refused(#[from] Error),
    #[error(transparent)]
    Query(#[from] diesel::result::Error),
    #[error("stored JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("stored combinations of clicks: {0}")]
    Combinations(#[from] postcard::Error),
    #[error("{0}")]
    Connection(String),
    #[error("no answer in time")]
    Late,
}

/// What a failure says about the database.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    /// There is no connection to it.
    Gone,
    /// It cannot do such work just now: it is locked, full or read-only.
    Unable,
    /// The query ran out of time, perhaps because of its own size.
    Slow,
    /// Two transactions were in each other's way. Another try may succeed.
    Deadlock,
    /// Nothing: the query or the stored data is at fault.
    Bug,
}

/// diesel drops SQLite's result codes, but each has a fixed message that is never translated.
const SQLITE_UNABLE: [&str; 7] = [
    "database is locked",
    "database or disk is full",
    "disk I/O error",
    "unable to open database file",
    "attempt to write a readonly database",
    "database disk image is malformed",
    "out of memory",
];

impl Failure {
    pub fn connection(cause: impl ToString) -> Self {
        Self::Connection(cause.to_string())
    }

    pub fn cause(&self) -> Cause {
        match self {
            Self::Connection(_) => Cause::Gone,
            Self::Late => Cause::Slow,
            Self::Query(DatabaseError(ClosedConnection | UnableToSendCommand, _)) => Cause::Gone,
            Self::Query(DatabaseError(_, info)) => match info.sqlstate() {
                Some(state) => cause_of_sqlstate(&state.to_string()),
                None if SQLITE_UNABLE.contains(&info.message()) => Cause::Unable,
                None => Cause::Bug,
            },
            Self::Query(_) | Self::Refused(_) | Self::Json(_) | Self::Combinations(_) => Cause::Bug,
        }
    }
}

/// The codes are in the appendix "PostgreSQL Error Codes" of its manual. Its messages come in the
/// server's language.
fn cause_of_sqlstate(code: &str) -> Cause {
    let is_in = |classes: &[&str]| classes.iter().any(|class| code.starts_with(class));
    match code {
        "40001" | "40P01" => Cause::Deadlock,
        // A cancelled query, and a timeout on a lock.
        "57014" | "55P03" => Cause::Slow,
        // A session that was idle in a transaction for too long.
        "25P03" => Cause::Gone,
        // A read-only server.
        "25006" => Cause::Unable,
        // Connection errors, and a server that shuts down.
        _ if is_in(&["08", "57"]) => Cause::Gone,
        // A lack of disk, memory or connections, and errors of the system.
        _ if is_in(&["53", "58"]) => Cause::Unable,
        _ => Cause::Bug,
    }
}
