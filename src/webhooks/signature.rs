//! Secrets and signatures, as the Standard Webhooks specification has them.

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;

use crate::error::{Error, Result};

const SECRET_PREFIX: &str = "whsec_";

pub fn new_secret() -> String {
    format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))
}

pub struct Signer(hmac::Key);

impl Signer {
    pub fn new(secret: &str) -> Result<Self> {
        let key = BASE64_STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX));
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, &key.map_err(Error::internal)?)))
    }

    /// The value of the header `webhook-signature`.
    pub fn sign(&self, id: &str, seconds: i64, body: &str) -> String {
        let tag = hmac::sign(&self.0, format!("{id}.{seconds}.{body}").as_bytes());
        format!("v1,{}", BASE64_STANDARD.encode(tag))
    }
}
