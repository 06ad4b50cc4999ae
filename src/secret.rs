//! Random secrets, and the quick hash that stands in for one in storage.

use sha2::{Digest, Sha256};

pub const RANDOM_CHARS: usize = 22;

/// 128 random bits as letters and digits.
pub fn random() -> String {
    format!("{:0>RANDOM_CHARS$}", base62::encode_alternative(rand::random::<u128>()))
}

/// Whether `text` has the shape of what `random` gives.
pub fn is_random(text: &str) -> bool {
    text.len() == RANDOM_CHARS && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Comparing digests tells a guesser nothing by how long it takes.
pub fn matches(secret: &str, guess: &str) -> bool {
    digest(secret) == digest(guess)
}

/// Enough for a random secret, which cannot be guessed however fast the hash is.
pub fn digest(secret: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(secret))
}
