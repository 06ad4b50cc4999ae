//! What the store's queries take and give, beyond the plain types of `model`.

use std::ops::Range;

use jiff::Timestamp;

use crate::access::Scope;
use crate::model::link::address::Address;
use crate::model::link::{Link, LinkId};
use crate::model::site::Site;

/// Entries of the change log that a node holds. A value cached before them all is a miss.
pub const CHANGE_WINDOW: i64 = 10_000;

/// Whether a missing SQLite file is made or reported.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    Create,
    Fail,
}

pub struct PoolUse {
    pub open: usize,
    pub idle: usize,
}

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
pub struct LogPosition {
    pub number: i64,
    pub nonce: i64,
}

pub struct ChangesSince {
    /// In order, without gaps. If they do not follow on from what was known, some were missed.
    pub changes: Vec<(i64, Change)>,
    pub end: LogPosition,
    /// Present if it may have changed.
    pub site: Option<Site>,
    pub install_id: String,
    /// What was known is not in the log any more, so `changes` start anew.
    pub has_lost_commits: bool,
}

#[derive(Debug, Clone)]
pub enum Inserted {
    Created(LinkId),
    /// Another link has this URL hash.
    Existing(Box<Link>),
    KeyTaken(Address),
    /// Another row of the same batch had this URL hash, but was removed because its key was
    /// taken. The hash is free now, so the next try can have it.
    Retry,
}

/// A process's right to one worker number, up to and including tick `high_water`.
#[derive(Debug, Clone)]
pub struct Lease {
    pub layout: String,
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

pub struct GrantedLease {
    pub lease: Lease,
    pub first_tick: i64,
    /// After a restore, the tick that stands in for the clock until the clock passes it.
    pub floor: i64,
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

/// Whose clicks to add up.
#[derive(Debug, Clone)]
pub enum Selection {
    Link(LinkId),
    /// The links in `scope` that carry `tag`, if one is given.
    Links {
        scope: Scope,
        tag: Option<String>,
    },
}
