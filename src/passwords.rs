//! Hashing and checking passwords: Argon2id, off the request threads, with wrong guesses throttled.

use std::sync::Arc;
use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::error::{Error, Result};
use crate::limits::throttle::Throttle;
use crate::model::text::nfc;

const MAX_PASSWORD_BYTES: usize = 1024;
/// Hashes running or waiting to. More would wait longer than anyone cares to.
const MAX_HASHES: usize = 128;
const HASH_WAIT: Duration = Duration::from_secs(10);

pub struct Passwords {
    admitted: Semaphore,
    /// Each hash takes 19 MiB and a whole core, so redirects keep half the machine.
    running: Arc<Semaphore>,
    by_guesser: Throttle,
    by_client: Throttle,
    by_subject: Throttle,
}

impl Passwords {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let throttle = |limit| Throttle::per_minute(limit, "wrong passwords");
        Self {
            admitted: Semaphore::new(MAX_HASHES),
            running: Arc::new(Semaphore::new((cores / 2).clamp(1, 4))),
            by_guesser: throttle(5),
            by_client: throttle(30),
            // Higher, so that one guesser cannot lock the rightful user out.
            by_subject: throttle(60),
        }
    }

    pub async fn hash(&self, password: String) -> Result<String> {
        if password.len() > MAX_PASSWORD_BYTES {
            let detail = format!("A password has {MAX_PASSWORD_BYTES} bytes at most.");
            return Err(Error::invalid("password", detail));
        }
        let password = nfc(&password).into_owned();
        let hash = move || Argon2::default().hash_password(password.as_bytes());
        Ok(self.run(|| Ok(()), hash).await?.map_err(Error::internal)?.to_string())
    }

    /// Whether `guess` opens `subject`. Without a `hash` it takes as long and says no, so that
    /// timing does not tell which users exist.
    pub async fn verify(
        &self,
        guess: &str,
        hash: Option<&str>,
        subject: &str,
        client: std::net::IpAddr,
    ) -> Result<bool> {
        let allowed = || {
            self.by_guesser.check((subject, client))?;
            self.by_client.check(client)?;
            self.by_subject.check(subject)
        };
        allowed()?;
        let guess = nfc(guess).into_owned();
        let hash = hash.and_then(|hash| PasswordHash::new(hash).ok());
        let matches = move || match hash {
            Some(hash) => Argon2::default().verify_password(guess.as_bytes(), &hash).is_ok(),
            None => {
                let _ = std::hint::black_box(Argon2::default().hash_password(guess.as_bytes()));
                false
            }
        };
        let right = self.run(allowed, matches).await?;
        if !right {
            let _ = self.by_guesser.take((subject, client));
            let _ = self.by_client.take(client);
            let _ = self.by_subject.take(subject);
        }
        Ok(right)
    }

    /// `allowed` is asked when the turn comes, so that guesses sent at once cannot all slip in.
    async fn run<T: Send + 'static>(
        &self,
        allowed: impl FnOnce() -> Result<()>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let _admitted = self.admitted.try_acquire().map_err(|_| Error::overloaded())?;
        let turn = tokio::time::timeout(HASH_WAIT, Arc::clone(&self.running).acquire_owned()).await;
        let turn = turn.map_err(|_| Error::overloaded())?;
        allowed()?;
        let done = tokio::task::spawn_blocking(move || (work(), turn)).await;
        done.map(|(result, _turn)| result).map_err(Error::internal)
    }
}
