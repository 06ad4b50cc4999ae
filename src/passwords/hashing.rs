//! Argon2id, with hashes in the PHC string format.

use argon2::password_hash::Error as HashError;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};

use crate::error::{Error, Result};

pub fn hash(password: &str) -> Result<String> {
    let hash = Argon2::default().hash_password(password.as_bytes()).map_err(failed)?;
    Ok(hash.to_string())
}

/// An error if the check could not be made, which says nothing about the guess.
pub fn matches(guess: &str, stored: &str) -> Result<bool> {
    let stored = PasswordHash::new(stored).ok().filter(|stored| stored.hash.is_some());
    let stored = stored.ok_or_else(|| Error::internal("a stored password hash cannot be read"))?;
    match Argon2::default().verify_password(guess.as_bytes(), &stored) {
        Ok(()) => Ok(true),
        Err(HashError::PasswordInvalid) => Ok(false),
        Err(cause) => Err(failed(cause)),
    }
}

fn failed(cause: HashError) -> Error {
    if cause == HashError::OutOfMemory {
        tracing::error!("there is not enough memory to hash a password");
        return Error::unavailable("The server lacks the memory to check a password.");
    }
    Error::internal(format!("a password cannot be hashed or checked: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_password_matches() {
        let stored = hash("right").unwrap();
        assert!(stored.starts_with("$argon2id$v=19$m=19456,t=2,p=1$"), "{stored}");
        assert!(matches("right", &stored).unwrap());
        assert!(!matches("wrong", &stored).unwrap());
    }

    #[test]
    fn a_check_that_cannot_be_made_is_no_wrong_password() {
        assert!(matches("right", "not a hash").is_err());
        assert!(matches("right", "$argon2id$v=19$m=19456,t=2,p=1$c2FsdHNhbHQ").is_err());
    }
}
