//! The promise Once: a request that arrives twice, on any nodes, acts once, and both arrivals get
//! the same answer.
//!
//! An answer may hold a token or a session. So it is stored encrypted, with a key that is derived
//! from the request and kept nowhere.

pub mod calls;

use std::time::Duration;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use tokio::time::{Instant, sleep};

use crate::error::{Code, Error, Result};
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
                    return Err(Error::new(Code::Conflict, detail));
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

fn key(request: &Fingerprint) -> Result<LessSafeKey> {
    let key = UnboundKey::new(&CHACHA20_POLY1305, &request.key()).map_err(Error::internal)?;
    Ok(LessSafeKey::new(key))
}

/// The cipher's nonce comes last.
fn seal(request: &Fingerprint, mut answer: Vec<u8>) -> Result<Vec<u8>> {
    let nonce: [u8; NONCE_LEN] = rand::random();
    key(request)?
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut answer)
        .map_err(Error::internal)?;
    answer.extend(nonce);
    Ok(answer)
}

fn open(request: &Fingerprint, mut sealed: Vec<u8>) -> Result<Vec<u8>> {
    let nonce = sealed.split_off(sealed.len().saturating_sub(NONCE_LEN));
    let nonce = Nonce::try_assume_unique_for_key(&nonce).map_err(Error::internal)?;
    let answer = key(request)?.open_in_place(nonce, Aad::empty(), &mut sealed);
    Ok(answer.map_err(Error::internal)?.to_vec())
}
