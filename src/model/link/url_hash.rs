//! The hash by which a link is found again when its URL is shortened or imported once more.

use sha2::{Digest, Sha256};

use super::target::Target;
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;

/// 128 bits that stand for (owner, domain, target) in the lock, in Redis and in a unique index.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UrlHash(pub String);

impl UrlHash {
    pub fn new(owner: OwnerId, domain: DomainId, target: &Target) -> Self {
        Self::salted(owner, domain, target, "")
    }

    /// With a `salt`, a hash that no plain create can arrive at.
    pub fn salted(owner: OwnerId, domain: DomainId, target: &Target, salt: &str) -> Self {
        let digest = Sha256::new()
            .chain_update(owner.0.to_be_bytes())
            .chain_update(domain.0.to_be_bytes())
            .chain_update(target.as_str())
            .chain_update([0])
            .chain_update(salt)
            .finalize();
        let number = digest.iter().take(16).fold(0u128, |sum, &byte| sum << 8 | u128::from(byte));
        Self(base62::encode_alternative(number))
    }
}
