//! Keyed hashes that tell visitors apart, so that their addresses need not be stored.

use std::net::IpAddr;

use ring::hmac;

use crate::model::owner::Pseudonym;

#[derive(Clone)]
pub struct Pseudonyms(hmac::Key);

impl Pseudonyms {
    /// Every node has the same `secret`, and so gives an address the same pseudonym.
    pub fn new(secret: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
    }

    pub fn of_maker(&self, address: IpAddr) -> Pseudonym {
        self.of("maker", address)
    }

    /// Unrelated to the same address's pseudonym as a maker.
    pub fn of_reporter(&self, address: IpAddr) -> Pseudonym {
        self.of("reporter", address)
    }

    fn of(&self, purpose: &str, address: IpAddr) -> Pseudonym {
        let tag = hmac::sign(&self.0, format!("{purpose} {address}").as_bytes());
        let number = tag.as_ref().iter().take(7).fold(0, |sum, &byte| sum << 8 | i64::from(byte));
        Pseudonym(number + 1)
    }
}
