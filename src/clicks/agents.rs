//! The verdicts on recent user agents, since judging one takes longer than a redirect.

use std::hash::BuildHasher;

use quick_cache::sync::Cache;

use crate::model::agent::{Agent, judge};

/// Verdicts remembered, by a hash of the user agent.
const VERDICTS: usize = 8192;
/// Only so much of a user agent is read, so that a long one costs no more than a usual one.
const JUDGED_BYTES: usize = 480;

pub struct Agents {
    hasher: foldhash::quality::RandomState,
    verdicts: Cache<u64, Agent>,
}

impl Agents {
    pub fn new() -> Self {
        Self { hasher: Default::default(), verdicts: Cache::new(VERDICTS) }
    }

    pub fn classify(&self, user_agent: &[u8]) -> Agent {
        let user_agent = user_agent.get(..JUDGED_BYTES).unwrap_or(user_agent);
        let hash = self.hasher.hash_one(user_agent);
        self.verdicts.get(&hash).unwrap_or_else(|| {
            let verdict = judge(&String::from_utf8_lossy(user_agent));
            self.verdicts.insert(hash, verdict);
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
