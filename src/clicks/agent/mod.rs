//! People and bots, told apart by user agent, and people's browser, system and device.
//!
//! `woothee` knows the common browsers and crawlers. `bots` and `names` add what it lacks.

mod bots;
mod names;
#[cfg(test)]
mod tests;

use std::hash::BuildHasher;

use quick_cache::sync::Cache;

use self::names::Names;
use crate::model::clicks::UNKNOWN;

/// Verdicts remembered, by a hash of the user agent.
const VERDICTS: usize = 8192;
/// Only so much of a user agent is read, so that a long one costs no more than a usual one.
const JUDGED_BYTES: usize = 480;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Agent {
    Bot,
    Person { browser: &'static str, system: &'static str, device: &'static str },
}

impl Agent {
    /// Someone who pressed a button, whatever their user agent says.
    pub fn as_person(self) -> Self {
        match self {
            Self::Bot => Self::Person { browser: UNKNOWN, system: UNKNOWN, device: UNKNOWN },
            person => person,
        }
    }
}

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

fn judge(user_agent: &str) -> Agent {
    let lower = user_agent.to_ascii_lowercase();
    if bots::is_bot(&lower) {
        return Agent::Bot;
    }
    let parsed = woothee::parser::Parser::new().parse(user_agent).unwrap_or_default();
    // `woothee` too can take a Cubot phone for a bot.
    if parsed.category == "crawler" && !lower.contains("cubot") {
        return Agent::Bot;
    }
    let names = Names { lower: &lower, parsed };
    let system = names.system();
    Agent::Person { browser: names.browser(system), system, device: names.device(system) }
}
