//! Tools for bounded concurrent work. They know nothing of links.

mod batcher;
mod outage;
mod per_thread;
mod throttle;

pub use batcher::Batcher;
pub use outage::Outage;
pub use per_thread::PerThread;
pub use throttle::Throttle;

use crate::error::{Error, Result};

/// Bounds a wait behind others who need the database. With Redis's 250 ms, this keeps a request
/// under 3 s while the database is silent.
pub async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let deadline = std::time::Duration::from_millis(2500);
    tokio::time::timeout(deadline, work).await.unwrap_or_else(|_| Err(Error::database_down()))
}
