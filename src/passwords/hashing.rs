//! Argon2id, in memory that goes back to the system after each hash.

use argon2::password_hash::phc::{Output, ParamsString, PasswordHash, Salt};
use argon2::{Algorithm, Argon2, Block, Params, Version};

use crate::error::{Error, Result};

/// glibc keeps freed allocations of up to 32 MiB, apart for each thread, and so came to hold
/// hundreds of megabytes after a few logins. A larger one is always unmapped, and the part of it
/// that a hash does not touch takes no memory.
const ALLOCATION_BYTES: usize = 33 << 20;
const SALT_BYTES: usize = 16;

/// A new hash in the PHC string format.
pub fn hash(password: &str) -> Result<String> {
    let params = Params::default();
    let salt = Salt::new(&rand::random::<[u8; SALT_BYTES]>()).map_err(Error::internal)?;
    let hash = PasswordHash {
        algorithm: Algorithm::default().ident(),
        version: Some(Version::default().into()),
        params: ParamsString::try_from(&params).map_err(Error::internal)?,
        hash: Some(derive(&Argon2::from(params), password, &salt)?),
        salt: Some(salt),
    };
    Ok(hash.to_string())
}

/// An error if the check could not be made, which says nothing about the guess.
pub fn matches(guess: &str, stored: &str) -> Result<bool> {
    let unreadable = || Error::internal("a stored password hash cannot be read");
    let stored = PasswordHash::new(stored).map_err(|_| unreadable())?;
    let (salt, wanted) = stored.salt.zip(stored.hash).ok_or_else(unreadable)?;
    let argon2 = hasher_of(&stored).ok_or_else(unreadable)?;
    // Outputs are compared in constant time.
    Ok(derive(&argon2, guess, &salt)? == wanted)
}

fn hasher_of(hash: &PasswordHash) -> Option<Argon2<'static>> {
    let algorithm = Algorithm::try_from(hash.algorithm.as_str()).ok()?;
    let version = hash.version.map(Version::try_from).transpose().ok()?.unwrap_or_default();
    Some(Argon2::new(algorithm, version, Params::try_from(hash).ok()?))
}

fn derive(argon2: &Argon2<'_>, password: &str, salt: &Salt) -> Result<Output> {
    let blocks = argon2.params().block_count();
    let mut memory = Vec::new();
    if memory.try_reserve_exact(blocks.max(ALLOCATION_BYTES / Block::SIZE)).is_err() {
        tracing::error!("there is not enough memory to hash a password");
        return Err(Error::unavailable("The server lacks the memory to check a password."));
    }
    memory.resize(blocks, Block::default());
    let mut output = vec![0; argon2.params().output_len().unwrap_or(Params::DEFAULT_OUTPUT_LEN)];
    argon2
        .hash_password_into_with_memory(password.as_bytes(), salt.as_ref(), &mut output, memory)
        .map_err(Error::internal)?;
    Output::new(&output).map_err(Error::internal)
}

#[cfg(test)]
mod tests {
    use argon2::{PasswordHasher, PasswordVerifier};

    use super::*;

    #[test]
    fn hashes_are_those_of_the_library_both_ways() {
        let ours = hash("right").unwrap();
        assert!(Argon2::default().verify_password(b"right", ours.as_str()).is_ok());
        let theirs = Argon2::default().hash_password(b"right").unwrap().to_string();
        assert!(matches("right", &theirs).unwrap());
        assert!(!matches("wrong", &theirs).unwrap());
    }

    #[test]
    fn a_check_that_cannot_be_made_is_no_wrong_password() {
        assert!(matches("right", "not a hash").is_err());
    }
}
