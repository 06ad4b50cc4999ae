//! A stored answer may hold a token or a session. So it is encrypted, with a key that is derived
//! from the request and kept nowhere.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::error::{Error, Result};
use crate::model::repeat::Fingerprint;

fn key(request: &Fingerprint) -> Result<LessSafeKey> {
    let key = UnboundKey::new(&CHACHA20_POLY1305, &request.key()).map_err(Error::internal)?;
    Ok(LessSafeKey::new(key))
}

/// The cipher's nonce comes last.
pub fn seal(request: &Fingerprint, mut answer: Vec<u8>) -> Result<Vec<u8>> {
    let nonce: [u8; NONCE_LEN] = rand::random();
    key(request)?
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut answer)
        .map_err(Error::internal)?;
    answer.extend(nonce);
    Ok(answer)
}

pub fn open(request: &Fingerprint, mut sealed: Vec<u8>) -> Result<Vec<u8>> {
    let nonce = sealed.split_off(sealed.len().saturating_sub(NONCE_LEN));
    let nonce = Nonce::try_assume_unique_for_key(&nonce).map_err(Error::internal)?;
    let answer = key(request)?.open_in_place(nonce, Aad::empty(), &mut sealed);
    Ok(answer.map_err(Error::internal)?.to_vec())
}
