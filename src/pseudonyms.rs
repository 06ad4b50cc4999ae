//! Keyed hashes that tell visitors apart, so that their addresses need not be stored.

use std::hash::Hasher;
use std::net::IpAddr;

use ring::hmac;
use siphasher::sip::SipHasher13;

use crate::model::link::LinkId;
use crate::model::owner::Pseudonym;

#[derive(Clone)]
pub struct Pseudonyms {
    key: hmac::Key,
    /// Quicker than an HMAC, since a redirect waits for it.
    for_buckets: SipHasher13,
}

impl Pseudonyms {
    /// Every node has the same `secret`, and so gives an address the same pseudonym.
    pub fn new(secret: &str) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        let derived = hmac::sign(&key, b"buckets");
        let for_buckets =
            SipHasher13::new_with_key(&std::array::from_fn(|at| derived.as_ref()[at]));
        Self { key, for_buckets }
    }

    pub fn of_maker(&self, address: IpAddr) -> Pseudonym {
        self.of("maker", address)
    }

    /// Unrelated to the same address's pseudonym as a maker.
    pub fn of_reporter(&self, address: IpAddr) -> Pseudonym {
        self.of("reporter", address)
    }

    /// From 0 to 99. It is unrelated to the same visitor's bucket for another link.
    pub fn bucket(&self, link: LinkId, address: IpAddr, user_agent: &[u8]) -> u8 {
        let address = match address {
            IpAddr::V4(address) => address.to_ipv6_mapped(),
            IpAddr::V6(address) => address,
        };
        let mut hasher = self.for_buckets;
        hasher.write(&link.0.to_le_bytes());
        hasher.write(&address.octets());
        hasher.write(user_agent);
        (hasher.finish() % 100) as u8
    }

    fn of(&self, purpose: &str, address: IpAddr) -> Pseudonym {
        let tag = hmac::sign(&self.key, format!("{purpose} {address}").as_bytes());
        let number = tag.as_ref().iter().take(7).fold(0, |sum, &byte| sum << 8 | i64::from(byte));
        Pseudonym(number + 1)
    }
}
