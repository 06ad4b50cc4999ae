//! Why a query did not go through. In each case its transaction is rolled back.

use diesel::result::DatabaseErrorKind;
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
    #[error("{0}")]
    Connection(String),
}

impl Failure {
    pub fn connection(cause: impl ToString) -> Self {
        Self::Connection(cause.to_string())
    }

    pub fn is_disconnect(&self) -> bool {
        use DatabaseErrorKind::{ClosedConnection, UnableToSendCommand};
        match self {
            Self::Query(DatabaseError(ClosedConnection | UnableToSendCommand, _)) => true,
            Self::Query(DatabaseError(_, info)) => info.message().starts_with("terminating"),
            failure => matches!(failure, Self::Connection(_)),
        }
    }

    pub fn is_deadlock(&self) -> bool {
        match self {
            Self::Query(DatabaseError(DatabaseErrorKind::SerializationFailure, _)) => true,
            Self::Query(DatabaseError(_, info)) => info.message().contains("deadlock"),
            _ => false,
        }
    }
}
