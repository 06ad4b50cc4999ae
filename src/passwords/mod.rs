//! Hashing and checking passwords, off the request threads and with wrong guesses throttled.
//!
//! Accounts and links have a lane each, so that a link's crowd cannot stop the logins.

mod guesses;
mod hashing;
pub mod known_browser;

use std::net::IpAddr;
use std::time::Duration;

use quick_cache::sync::Cache;
use tokio::time::Instant;

use self::guesses::GuessLimits;
use crate::error::{Error, Result};
use crate::limits::lane::{Lane, Slot};
use crate::limits::party::Party;
use crate::limits::throttle::Throttle;
use crate::model::account::User;
use crate::model::link::LinkId;
use crate::model::link::cached::CachedLink;
use crate::model::text::nfc;
use crate::secret;

const MAX_PASSWORD_BYTES: usize = 1024;
/// Enough for a crowd that comes before the first of them has been let in.
const MOST_WAITING: usize = 1024;
const PATIENCE: Duration = Duration::from_secs(10);
/// Links whose right password is remembered.
const REMEMBERED: usize = 4096;

pub struct Passwords {
    accounts: Lane,
    links: Lane,
    account_guesses: GuessLimits,
    link_guesses: GuessLimits,
    known_browser_guesses: Throttle,
    /// By a link and its stored hash, the digest of the guess that opened it. So a link's crowd
    /// costs one hash.
    right_guesses: Cache<(LinkId, String), String>,
    /// Part of each such digest. It never leaves this process.
    digest_key: String,
}

/// Who tries an account's password.
pub struct Guesser {
    pub address: IpAddr,
    /// What their browser shows as its [proof](known_browser) of an earlier login.
    pub browser_proof: Option<String>,
}

impl Passwords {
    pub fn new() -> Self {
        // Each hash takes 19 MiB and a whole core.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let slots = (cores / 4).clamp(1, 2);
        Self {
            accounts: Lane::new(slots, MOST_WAITING),
            links: Lane::new(slots, MOST_WAITING),
            account_guesses: GuessLimits::for_accounts(),
            link_guesses: GuessLimits::for_links(),
            known_browser_guesses: guesses::for_known_browsers(),
            right_guesses: Cache::new(REMEMBERED),
            digest_key: secret::random(),
        }
    }

    pub async fn hash_for_account(&self, password: &str) -> Result<String> {
        hash_in(&self.accounts, password).await
    }

    pub async fn hash_for_link(&self, password: &str) -> Result<String> {
        hash_in(&self.links, password).await
    }

    /// Without a `user` it takes as long and says no, so that timing does not tell who exists.
    pub async fn opens_account(
        &self,
        guess: &str,
        name: &str,
        user: Option<&User>,
        guesser: Guesser,
    ) -> Result<bool> {
        let is_valid = |proof: &&str| user.is_some_and(|u| known_browser::is_proof_for(proof, u));
        let browser = guesser.browser_proof.as_deref().filter(is_valid);
        let check_limits = || match browser {
            Some(browser) => self.known_browser_guesses.check(browser),
            None => self.account_guesses.check(name, guesser.address),
        };
        check_limits()?;
        let party = user.map_or(Party::Address(guesser.address), |user| Party::User(user.id));
        let slot = enter(&self.accounts, party).await?;
        // Again, so that guesses sent at once cannot all slip in.
        check_limits()?;

        let guess = nfc(guess).into_owned();
        let hash = user.map(|user| user.password_hash.clone());
        let check = move || match hash {
            Some(hash) => hashing::matches(&guess, &hash),
            None => hashing::hash(&guess).map(|_| false),
        };
        let (is_right, _slot) = run(slot, check).await?;
        if !is_right {
            match browser {
                Some(browser) => self.known_browser_guesses.count(browser),
                None => self.account_guesses.count_wrong(name, guesser.address),
            }
        }
        Ok(is_right)
    }

    pub async fn opens_link(
        &self,
        guess: &str,
        link: &CachedLink,
        address: IpAddr,
    ) -> Result<bool> {
        let hash = link.options().password_hash.as_deref().unwrap_or_default();
        let guess = nfc(guess).into_owned();
        let digest = secret::digest(format!("{guess} {}", self.digest_key));
        let subject = (link.id, hash.to_owned());
        let count_if_wrong = |is_right: bool| {
            if !is_right {
                self.link_guesses.count_wrong(link.id, address);
            }
            is_right
        };
        // The limits come first, or a throttled guesser could go on trying against the memory.
        let check_remembered = || {
            self.link_guesses.check(link.id, address)?;
            let right_digest = self.right_guesses.get(&subject);
            Ok::<_, Error>(right_digest.map(|right| count_if_wrong(digest == right)))
        };
        if let Some(is_right) = check_remembered()? {
            return Ok(is_right);
        }
        // The party is the owner, who could otherwise take a share of the lane for each link.
        let slot = enter(&self.links, Party::Owner(link.owner)).await?;
        if let Some(is_right) = check_remembered()? {
            return Ok(is_right);
        }

        let hash = hash.to_owned();
        let (is_right, _slot) = run(slot, move || hashing::matches(&guess, &hash)).await?;
        if is_right {
            self.right_guesses.insert(subject, digest);
        }
        Ok(count_if_wrong(is_right))
    }
}

async fn hash_in(lane: &Lane, password: &str) -> Result<String> {
    if password.len() > MAX_PASSWORD_BYTES {
        let detail = format!("A password has {MAX_PASSWORD_BYTES} bytes at most.");
        return Err(Error::invalid("password", detail));
    }
    let password = nfc(password).into_owned();
    let slot = enter(lane, Party::current()).await?;
    let (hash, _slot) = run(slot, move || hashing::hash(&password)).await?;
    Ok(hash)
}

async fn enter(lane: &Lane, party: Party) -> Result<Slot> {
    lane.enter(party, Instant::now() + PATIENCE).await
}

/// The slot stays with the work if the caller goes away. It comes back so that the outcome can be
/// noted before the next in line starts.
async fn run<T: Send + 'static>(
    slot: Slot,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<(T, Slot)> {
    tokio::task::spawn_blocking(move || Ok((work()?, slot))).await.map_err(Error::internal)?
}
