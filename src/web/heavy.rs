//! Work that takes the processor for milliseconds, such as drawing a QR code.
//!
//! On a request thread, a crowd asking for it would hold up every redirect behind them.

use std::sync::LazyLock;
use std::time::Duration;

use actix_web::web;
use tokio::time::Instant;

use crate::error::{Error, Result};
use crate::limits::lane::Lane;
use crate::limits::party::Party;

const MOST_WAITING: usize = 256;
const QUEUE_TIMEOUT: Duration = Duration::from_secs(10);

static LANE: LazyLock<Lane> = LazyLock::new(|| Lane::new(2, MOST_WAITING));

pub async fn run<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let slot = LANE.enter(Party::current(), Instant::now() + QUEUE_TIMEOUT).await?;
    let in_slot = move || {
        let _slot = slot;
        work()
    };
    web::block(in_slot).await.map_err(Error::internal)?
}
