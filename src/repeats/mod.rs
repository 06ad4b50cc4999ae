//! Requests that arrive twice. On any nodes, such a request acts once, and both arrivals get the
//! same answer. Forms are handled here, and calls to the API in `calls`.

pub mod calls;
mod encryption;

use std::time::Duration;

use tokio::time::{Instant, sleep};

use self::encryption::{open, seal};
use crate::error::{Error, Result};
use crate::limits::throttle::Throttle;
use crate::machinery::Machinery;
use crate::model::repeat::Fingerprint;
use crate::store::Store;
use crate::store::records::Receipt;

/// How long a repeat waits for the first arrival to finish.
const PATIENCE: Duration = Duration::from_secs(45);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub struct Repeats {
    store: Store,
    /// What the fingerprint of every call starts from.
    call_secret: Fingerprint,
    /// A key is kept even if its call is refused, so anyone could fill the database with them.
    anonymous_keys: Throttle,
}

pub enum Arrival {
    /// It is to be carried out, and then given to `finish` or `forget`.
    First,
    /// With the answer to the first.
    Repeat(Vec<u8>),
    /// It has been carried out, and its answer is gone.
    Late,
}

impl Repeats {
    pub fn new(machinery: &Machinery, key_secret: &str, anonymous_a_minute: u32) -> Self {
        Self {
            store: machinery.store.clone(),
            call_secret: Fingerprint::keyed(key_secret),
            anonymous_keys: Throttle::per_minute(anonymous_a_minute, "new links from your address"),
        }
    }

    pub async fn arrive(&self, request: &Fingerprint) -> Result<Arrival> {
        let give_up = Instant::now() + PATIENCE;
        let mut pause = FIRST_PAUSE;
        let mut receipt = self.store.claim_receipt(request.receipt()).await?;
        loop {
            match receipt {
                Receipt::New => return Ok(Arrival::First),
                Receipt::Answered(sealed) => return open(request, sealed).map(Arrival::Repeat),
                Receipt::Spent => return Ok(Arrival::Late),
                Receipt::InProgress if Instant::now() >= give_up => {
                    let detail = "This was sent a moment ago, and its outcome is not known yet. \
                                  Look whether it has worked before you send it again.";
                    return Err(Error::conflict(detail));
                }
                Receipt::InProgress => sleep(pause).await,
            }
            pause = LONGEST_PAUSE.min(2 * pause);
            receipt = self.store.find_receipt(request.receipt()).await?;
            // The first arrival was refused, so this one gets its own turn.
            if let Receipt::New = receipt {
                receipt = self.store.claim_receipt(request.receipt()).await?;
            }
        }
    }

    /// Without an `answer`, every repeat is late.
    pub async fn finish(&self, request: &Fingerprint, answer: Option<Vec<u8>>) -> Result<()> {
        let sealed = answer.map(|answer| seal(request, answer)).transpose()?;
        self.store.close_receipt(request.receipt(), sealed).await
    }

    /// For a request that was refused, and so may be tried again.
    pub async fn forget(&self, request: &Fingerprint) -> Result<()> {
        self.store.drop_receipt(request.receipt()).await
    }
}
