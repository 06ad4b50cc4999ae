//! Work that goes on when its caller has gone.
//!
//! A browser drops its first request when a button is pressed again, and actix then drops the
//! handler wherever it is. The second request needs the first one's outcome.

use tokio::sync::Semaphore;
use tracing::Instrument;

use crate::error::{Error, Result};
use crate::limits::party::Party;
use crate::request_id::RequestId;

/// Without its connection, such work counts against no other bound on memory.
static ROOM: Semaphore = Semaphore::const_new(64);

/// Once there is no room, `work` ends with its caller like any other.
pub async fn run<T: 'static>(work: impl Future<Output = T> + 'static) -> Result<T> {
    let Ok(permit) = ROOM.try_acquire() else { return Ok(work.await) };
    let id = RequestId::current().unwrap_or_else(RequestId::random);
    let work = id.scope(Party::current().scope(async move {
        let _permit = permit;
        work.await
    }));
    actix_web::rt::spawn(work.in_current_span()).await.map_err(Error::internal)
}
