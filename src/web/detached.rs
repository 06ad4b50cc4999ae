//! Work that goes on when its caller has gone.
//!
//! A browser drops its first request when a button is pressed again, and actix then drops the
//! handler wherever it is. The second request needs the first one's outcome.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::time::Instant;
use tracing::Instrument;

use crate::error::{Error, Result};
use crate::limits::lane::{Lane, Slot};
use crate::limits::party::Party;
use crate::request_id::RequestId;

const QUEUE_TIMEOUT: Duration = Duration::from_secs(10);

// The limits on connections do not cover work whose connection has closed, so these lanes bound it.
static FORMS: LazyLock<Lane> = LazyLock::new(|| Lane::new(64, 1024));
static VISITS: LazyLock<Lane> = LazyLock::new(|| Lane::new(256, 4096));

/// Room for one piece of such work.
pub struct Detached(Slot);

impl Detached {
    pub async fn for_form() -> Result<Self> {
        Self::enter(&FORMS).await
    }

    pub async fn for_visit() -> Result<Self> {
        Self::enter(&VISITS).await
    }

    async fn enter(lane: &Lane) -> Result<Self> {
        lane.enter(Party::current(), Instant::now() + QUEUE_TIMEOUT).await.map(Self)
    }

    pub async fn run<T: 'static>(self, work: impl Future<Output = T> + 'static) -> Result<T> {
        let id = RequestId::current().unwrap_or_else(RequestId::random);
        let work = id.scope(Party::current().scope(async move {
            let _slot = self.0;
            work.await
        }));
        actix_web::rt::spawn(work.in_current_span()).await.map_err(Error::internal)
    }
}
