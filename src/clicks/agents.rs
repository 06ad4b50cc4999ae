//! The verdicts on recent user agents, since judging one takes longer than a redirect.

use std::hash::BuildHasher;

use parking_lot::Mutex;
use quick_cache::unsync::Cache;

use crate::model::agent::{Agent, judge};
use crate::per_thread::PerThread;

/// Verdicts that each thread remembers, by a hash of the user agent.
const VERDICTS: usize = 4096;
/// Only so much of a user agent is read, so that a long one costs no more than a usual one.
const JUDGED_BYTES: usize = 480;

pub struct Agents {
    hasher: foldhash::quality::RandomState,
    verdicts: PerThread<Mutex<Cache<u64, Agent>>>,
}

impl Agents {
    pub fn new() -> Self {
        let verdicts = PerThread::new(|| Mutex::new(Cache::new(VERDICTS)));
        Self { hasher: Default::default(), verdicts }
    }

    pub fn classify(&self, user_agent: &[u8]) -> Agent {
        let user_agent = user_agent.get(..JUDGED_BYTES).unwrap_or(user_agent);
        let hash = self.hasher.hash_one(user_agent);
        let mut verdicts = self.verdicts.mine().lock();
        verdicts.get(&hash).copied().unwrap_or_else(|| {
            let verdict = judge(&String::from_utf8_lossy(user_agent));
            verdicts.insert(hash, verdict);
            verdict
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) \
        AppleWebKit/605.1.15 (KHTML, like Gecko)";

    #[test]
    fn user_agents_that_differ_only_in_the_middle_get_their_own_verdicts() {
        let agents = Agents::new();
        let verdict = |word| agents.classify(format!("{IPHONE} {word} Safari/604.1").as_bytes());
        assert_ne!(verdict("Mobile"), Agent::Bot);
        assert_eq!(verdict("Spider"), Agent::Bot);
    }
}
