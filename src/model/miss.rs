//! Missed keys: those that people ask for and no link has.

use jiff::Timestamp;

use super::link::address::Address;
use super::link::key::Key;

/// How many are stored, and for how long after their last visit.
pub const MAX_MISSES: i64 = 1000;
pub const KEPT_DAYS: i64 = 30;

/// What scanners ask for in the hope of a program or its secrets.
const PROBED_ENDINGS: [&str; 26] = [
    "action", "asp", "aspx", "bak", "cfg", "cgi", "conf", "config", "css", "env", "gz", "ico",
    "ini", "js", "json", "jsp", "log", "map", "old", "php", "sh", "sql", "txt", "xml", "yaml",
    "yml",
];
const PROBED_PARTS: [&str; 7] =
    ["wp-", "cgi-bin", "phpmyadmin", "phpunit", "actuator", "apple-touch-icon", "autodiscover"];

#[derive(Debug, Clone)]
pub struct Miss {
    pub address: Address,
    pub visits: i64,
    pub visited_at: Timestamp,
}

/// Whether a person may have meant `key`, and a link could be made of it.
pub fn is_worth_listing(key: &str) -> bool {
    let lower = key.to_ascii_lowercase();
    let is_probe = |part: &str| {
        part.starts_with('.')
            || PROBED_PARTS.iter().any(|start| part.starts_with(start))
            || part.split('.').skip(1).any(|ending| PROBED_ENDINGS.contains(&ending))
    };
    !lower.split('/').any(is_probe) && Key::parse(key).is_ok_and(|key| key.check_custom().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_scanners_ask_for_is_left_out() {
        for key in ["sumer", "Sale-2027", "menü", "docs/map", "menu.pdf", "v1.2"] {
            assert!(is_worth_listing(key), "{key}");
        }
        for key in
            [".env", "app/.git/HEAD", "wp-admin", "blog/wp-json", "INDEX.PHP/x", "a b", "<b>"]
        {
            assert!(!is_worth_listing(key), "{key}");
        }
    }
}
