//! The leases on worker numbers that time-based IDs need.

use std::ops::Range;

use jiff::Timestamp;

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
