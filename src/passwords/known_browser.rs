//! The proof that a browser has logged in to an account before. Strangers' wrong guesses do not
//! count against such a browser, so they cannot lock its user out.
//!
//! A proof is signed with the account's salted password hash. So every node can check it, nothing
//! is stored, and a new password ends all earlier proofs.

use crate::model::account::User;
use crate::secret;

pub fn new_proof(user: &User) -> String {
    signed(&secret::random(), user)
}

pub fn is_proof_for(proof: &str, user: &User) -> bool {
    let (browser, _signature) = proof.split_once('.').unwrap_or_default();
    // Comparing digests tells a guesser nothing by how long it takes.
    secret::digest(proof) == secret::digest(signed(browser, user))
}

fn signed(browser: &str, user: &User) -> String {
    let signature = secret::digest(format!("browser {browser} {}", user.password_hash));
    format!("{browser}.{signature}")
}
