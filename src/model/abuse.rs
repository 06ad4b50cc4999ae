//! Visitors' reports of links, and the anonymous makers that an admin can tell apart.

use std::time::Duration;

use jiff::Timestamp;

use super::link::Link;
use super::owner::Pseudonym;

pub const MAKERS_KEPT_DAYS: u64 = 30;
pub const MAKERS_KEPT_FOR: Duration = Duration::from_secs(MAKERS_KEPT_DAYS * 86_400);
pub const MAX_REASON_CHARS: usize = 1000;
pub const TARGET_CHARS: usize = 1000;

#[derive(Debug, Clone)]
pub struct AbuseReport {
    pub id: i64,
    pub reason: String,
    /// The start of where the link led at the time.
    pub target: String,
    pub at: Timestamp,
}

#[derive(Debug)]
pub struct ReportedLink {
    pub link: Link,
    /// Oldest first.
    pub reports: Vec<AbuseReport>,
}

#[derive(Debug)]
pub struct AnonymousMaker {
    pub pseudonym: Pseudonym,
    pub links: i64,
    pub last_made_at: Timestamp,
}
