//! What the store's queries take and give, beyond the plain types of `link`.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::link::counts::Counts;
use crate::link::route::Address;
use crate::link::site::Site;
use crate::link::{Link, LinkId, PastTarget};

/// Entries of the change log that a node holds. A value cached before them all is a miss.
pub const CHANGE_WINDOW: i64 = 10_000;

/// What identifies one deployment.
#[derive(Debug, Clone)]
pub struct Install {
    pub id: String,
    pub key_secret: String,
}

/// What an entry of the change log says has changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    Key(Address),
    /// Domains, blocks or the anonymous switch.
    Site,
    /// A user or one of their credentials.
    Access,
}

/// An entry of the change log; by default, the place before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct LogPlace {
    pub number: i64,
    pub nonce: i64,
}

pub struct News {
    /// In order, without gaps. If they do not follow on from what was known, some were missed.
    pub changes: Vec<(i64, Change)>,
    pub end: LogPlace,
    /// Present if it may have changed.
    pub site: Option<Site>,
    pub install_id: String,
    /// What was known is not in the log any more, so `changes` start anew.
    pub has_lost_commits: bool,
}

/// A link to store, with the past that an import may bring along.
#[derive(Debug, Clone)]
pub struct NewLink {
    pub link: Link,
    pub history: Vec<PastTarget>,
    /// By quarter hour since 1970.
    pub clicks: Vec<(i64, Counts)>,
}

impl From<Link> for NewLink {
    fn from(link: Link) -> Self {
        Self { link, history: Vec::new(), clicks: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub enum Inserted {
    Created(LinkId),
    /// Another link has this URL hash.
    Existing(Box<Link>),
    KeyTaken(Address),
    /// It lost to a link that then fell through; another try will settle it.
    Again,
}

/// A process's right to one worker number, up to and including tick `high_water`.
#[derive(Debug, Clone)]
pub struct Lease {
    pub layout: &'static str,
    pub worker: i64,
    pub holder: String,
    pub expires_at: Timestamp,
    pub high_water: i64,
}

#[derive(Debug, Clone)]
pub struct LeaseRequest {
    pub layout: &'static str,
    pub workers: Range<i64>,
    pub holder: String,
    pub now: Timestamp,
    pub expires_at: Timestamp,
    pub tick_millis: i64,
    /// The tick of `now`.
    pub tick: i64,
    /// How many ticks to reserve.
    pub reach: i64,
    /// How many ticks IDs may run ahead of the clock.
    pub lead: i64,
}

pub struct Granted {
    pub lease: Lease,
    pub first_tick: i64,
    /// After a restore, the tick that stands in for the clock until the clock passes it.
    pub floor: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SegmentTag {
    pub tag: String,
    pub max_id: i64,
    pub step: i64,
    pub description: String,
}

/// Everything that keeps IDs from repeating, for moving to another database. Its serialised shape
/// is part of the export format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Counters {
    pub restored_at: i64,
    pub workers: Vec<WorkerMark>,
    pub segments: Vec<SegmentTag>,
    pub daily: DailyMark,
}

#[derive(Debug, Clone, Serialize, Deserialize, diesel::Queryable)]
pub struct WorkerMark {
    pub scheme: String,
    pub worker: i64,
    pub high_water: i64,
}

/// How much of the sequence of a day since 1970 is spent.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, diesel::Queryable)]
pub struct DailyMark {
    pub day: i64,
    pub reserved: i64,
}

#[derive(Debug, Clone)]
pub enum UserChange {
    Password(String),
    Disabled(bool),
    Admin(bool),
}

/// One process's numbered batch of clicks: serialised parcels by shard.
#[derive(Debug)]
pub struct ClickBatch {
    pub writer: String,
    pub number: i64,
    pub parcels: Vec<(i64, String)>,
}

/// Work that only one transaction at a time may do.
#[derive(Clone, Copy)]
pub(super) enum Turn {
    Migration,
    /// Anything that writes the change log, so that its numbers follow commit order.
    Edit,
    Lease,
    ClickMerge,
}

impl Turn {
    /// "snow" in ASCII keeps clear of other programs' advisory locks.
    pub(super) fn number(self) -> i64 {
        0x736e_6f77_0000_0000 + self as i64
    }
}
