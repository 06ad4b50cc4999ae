//! Random secrets, and the quick hash that stands in for one in storage.

use sha2::{Digest, Sha256};

/// 128 random bits as letters and digits.
pub fn random() -> String {
    format!("{:0>22}", base62::encode_alternative(rand::random::<u128>()))
}

/// Enough for a random secret, which cannot be guessed however fast the hash is.
pub fn digest(secret: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(secret))
}
