//! The words that tables have in a column for a link's status.

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Open,
    Off,
    Deleted,
    Unknown,
}

#[rustfmt::skip]
const OPEN: &[&str] = &[
    "", "active", "enabled", "live", "ok", "on", "open", "published", "public", "clean", "true",
    "yes", "1",
];
#[rustfmt::skip]
const OFF: &[&str] = &[
    "disabled", "inactive", "banned", "blocked", "paused", "off", "suspended", "deactivated",
    "expired", "private", "protected", "locked", "closed", "stopped", "revoked", "spam", "abuse",
    "phishing", "malware", "flagged", "gone", "410", "false", "no", "0",
];
const DELETED: &[&str] = &["deleted", "removed", "trashed"];

impl Status {
    pub fn of(word: &str) -> Self {
        match word.to_lowercase().as_str() {
            word if OPEN.contains(&word) => Self::Open,
            word if OFF.contains(&word) => Self::Off,
            word if DELETED.contains(&word) => Self::Deleted,
            _ => Self::Unknown,
        }
    }
}
