//! People and bots, told apart by user agent, and people's browser, system and device.
//!
//! `woothee` knows the common browsers and crawlers. `bots` and `names` add what it lacks.

mod bots;
mod names;
#[cfg(test)]
mod tests;

use self::names::ParsedAgent;
pub use self::names::{DEVICES, OTHER, UNKNOWN, browsers, systems};

#[derive(Debug, Clone, Copy, Default, PartialEq, Hash)]
pub enum Agent {
    #[default]
    Bot,
    Person {
        browser: &'static str,
        system: &'static str,
        device: &'static str,
    },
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

pub fn judge(user_agent: &str) -> Agent {
    let lower = user_agent.to_ascii_lowercase();
    if bots::is_bot(&lower) {
        return Agent::Bot;
    }
    let parsed = woothee::parser::Parser::new().parse(user_agent).unwrap_or_default();
    // `woothee` too can take a Cubot phone for a bot.
    if parsed.category == "crawler" && !lower.contains("cubot") {
        return Agent::Bot;
    }
    let agent = ParsedAgent { lower: &lower, parsed };
    let system = agent.system();
    Agent::Person { browser: agent.browser(system), system, device: agent.device(system) }
}
