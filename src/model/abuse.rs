//! Visitors' reports of links, and the anonymous makers that an admin can tell apart.

use std::time::Duration;

use foldhash::HashSet;
use jiff::Timestamp;

use super::link::Link;
use super::link::target::Target;
use super::owner::Pseudonym;
use super::{text, time};

pub const MAKERS_KEPT_DAYS: u64 = 30;
pub const MAKERS_KEPT_FOR: Duration = time::days(MAKERS_KEPT_DAYS);
pub const MAX_REASON_CHARS: usize = 1000;
const TARGET_CHARS: usize = 1000;
/// A report keeps the targets of so many hosts at most.
const KEPT_TARGETS: usize = 8;

#[derive(Debug, Clone)]
pub struct AbuseReport {
    pub id: i64,
    pub reason: String,
    /// Where the link led at the time, as `kept_targets` writes it.
    pub target: String,
    pub at: Timestamp,
}

/// The start of the first target on each host, since an admin blocks hosts.
pub fn brief_targets<'a>(targets: impl Iterator<Item = &'a Target>) -> Vec<String> {
    let mut hosts = HashSet::default();
    let firsts = targets.filter(|target| hosts.insert(target.host()));
    firsts.map(|target| text::brief(target.as_str(), TARGET_CHARS)).collect()
}

/// The targets that a report stores, one a line.
pub fn kept_targets<'a>(targets: impl Iterator<Item = &'a Target>) -> String {
    let mut kept = brief_targets(targets);
    kept.truncate(KEPT_TARGETS);
    kept.join("\n")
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
