//! A rate limit for each of a bounded number of callers.
//!
//! Asking and charging are separate steps, which limiter crates do not offer: only a wrong
//! password may count against the limit, yet the limit must hold before the password is tried.

use std::hash::{BuildHasher, Hash, RandomState};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use quick_cache::unsync::Cache;

use crate::error::{Code, Error, Result};

/// Callers remembered at once, about 3 MB. Past that the least active are forgotten.
const CALLERS: usize = 50_000;
const MINUTE: Duration = Duration::from_secs(60);

pub struct Throttle {
    what: &'static str,
    cost: Duration,
    hasher: RandomState,
    /// When each caller's allowance is whole again.
    rested_at: Mutex<Cache<u64, Instant>>,
}

impl Throttle {
    /// `what` completes "Too many …". A `limit` of 0 means no limit.
    pub fn per_minute(limit: u32, what: &'static str) -> Self {
        Self {
            what,
            cost: MINUTE.checked_div(limit).unwrap_or_default(),
            hasher: RandomState::new(),
            rested_at: Mutex::new(Cache::new(CALLERS)),
        }
    }

    /// Whether `caller` has a turn left, without using it.
    pub fn check(&self, caller: impl Hash) -> Result<()> {
        self.spend(caller, Duration::ZERO, Instant::now())
    }

    /// Uses a turn, if there is one.
    pub fn take(&self, caller: impl Hash) -> Result<()> {
        self.spend(caller, self.cost, Instant::now())
    }

    /// Uses a turn for something that has happened already.
    pub fn count(&self, caller: impl Hash) {
        let _ = self.take(caller);
    }

    fn spend(&self, caller: impl Hash, charge: Duration, now: Instant) -> Result<()> {
        if self.cost.is_zero() {
            return Ok(());
        }
        let caller = self.hasher.hash_one(caller);
        let mut rested_at = self.rested_at.lock();
        let debt = rested_at.get(&caller).map_or(Duration::ZERO, |at| at.duration_since(now));
        let wait = (debt + self.cost).saturating_sub(MINUTE);
        if !wait.is_zero() {
            let seconds = wait.as_secs() + 1;
            let detail = format!("Too many {}. Wait {seconds} s and try again.", self.what);
            return Err(Error::new(Code::RateLimited, detail).retry_after(seconds));
        }
        if !charge.is_zero() {
            rested_at.insert(caller, now + debt + charge);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_the_steady_rate() {
        let throttle = Throttle::per_minute(30, "tries");
        let start = Instant::now();
        let take = |who, after| throttle.spend(who, throttle.cost, start + after);
        assert_eq!((0..40).filter(|_| take("a", Duration::ZERO).is_ok()).count(), 30);
        assert!(take("b", Duration::ZERO).is_ok());
        assert_eq!((0..9).filter(|_| take("a", Duration::from_secs(4)).is_ok()).count(), 2);
    }

    #[test]
    fn checking_is_free_and_memory_is_bounded() {
        let throttle = Throttle::per_minute(1, "tries");
        assert!((0..5).all(|_| throttle.check("a").is_ok()));
        (0..CALLERS * 2).for_each(|caller| throttle.take(caller).unwrap());
        assert!(throttle.rested_at.lock().len() <= CALLERS);
    }
}
