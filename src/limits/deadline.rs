//! The deadline for a wait behind others who need the database.

use std::time::Duration;

use crate::error::{Error, Result};

/// With Redis's 250 ms, this keeps a request under 3 s while the database is silent.
const DEADLINE: Duration = Duration::from_millis(2500);

pub async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(DEADLINE, work).await.unwrap_or_else(|_| Err(Error::database_late()))
}
