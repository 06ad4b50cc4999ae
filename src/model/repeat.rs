//! How a request that arrives twice is known, and for how long.

use std::time::Duration;

use sha2::{Digest, Sha256};

use super::time;
use crate::secret;

/// How long a repeat gets the first answer. It is short, so that a form which is sent again later
/// cannot reopen a one-time link or show a token.
pub const REPEATS_FOR: Duration = Duration::from_secs(30);

/// The same for a call with an `Idempotency-Key`.
pub const CALLS_REPEAT_FOR: Duration = time::days(1);

/// Stands for one request, and holds the nonce of its page or a secret. It is never stored.
#[derive(Clone)]
pub struct Fingerprint(Sha256);

/// The hash that is stored in place of a `Fingerprint`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ReceiptId(pub String);

/// What is stored of a call with an `Idempotency-Key`.
#[derive(Debug, Clone)]
pub struct CallIds {
    /// Stands for its caller and its key.
    pub key: ReceiptId,
    /// Stands for those and for what it asks.
    pub request: ReceiptId,
}

impl Fingerprint {
    /// For calls, whose key may be as weak as "1".
    pub fn keyed(server_secret: &str) -> Self {
        Self(Sha256::new()).with(server_secret)
    }

    /// `None` unless `nonce` is as long as those of our pages. A request may hold a password, and
    /// only the nonce keeps that from being guessed by its receipt.
    pub fn new(nonce: &str) -> Option<Self> {
        (nonce.len() >= secret::RANDOM_CHARS).then(|| Self(Sha256::new()).with(nonce))
    }

    pub fn with(self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        Self(self.0.chain_update((part.len() as u64).to_be_bytes()).chain_update(part))
    }

    pub fn receipt(&self) -> ReceiptId {
        ReceiptId(hex::encode(self.derive("receipt")))
    }

    /// For the answer that is stored with the receipt.
    pub fn key(&self) -> [u8; 32] {
        self.derive("key")
    }

    fn derive(&self, purpose: &str) -> [u8; 32] {
        self.clone().with(purpose).0.finalize().into()
    }
}
