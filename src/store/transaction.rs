//! The kinds of transaction, and the locks that one can take.

use std::time::Duration;

use tokio::time::Instant;

use crate::limits::lane::Slot;

/// The transaction that a query runs in.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// None: each statement sees the latest commit.
    Read,
    /// The read of the change log. It runs all the time, so it tells whether the database is up.
    Poll,
    /// One read-only snapshot.
    Snapshot,
    /// A snapshot that may take a while.
    Report,
    Write,
    /// A write to an ID counter. Everyone's creates wait for it, so it waits in no caller's lane.
    Counter,
    /// A write that may take a while.
    Bulk,
    /// The import of a link with more combinations than an upload can hold, so only from the command
    /// line. It may take minutes.
    Lengthy,
}

impl Mode {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Counter | Self::Bulk | Self::Lengthy)
    }

    /// For the wait in a lane and the query together.
    pub fn time_allowed(self) -> Duration {
        match self {
            Self::Report | Self::Bulk => Duration::from_secs(20),
            Self::Lengthy => Duration::from_secs(600),
            _ => Duration::from_millis(2400),
        }
    }
}

/// The terms on which one query runs.
pub struct Call {
    pub mode: Mode,
    pub deadline: Instant,
    /// To be kept until the query has ended, even if its caller has gone.
    pub slot: Option<Slot>,
}

/// Work that only one transaction at a time may do.
#[derive(Clone, Copy)]
pub enum AdvisoryLock {
    Migration,
    /// Anything that writes the change log, so that its numbers follow commit order.
    Edit,
    Lease,
    ClickMerge,
    /// Claiming keys that have to keep clear of look-alikes.
    Lookalikes,
    ReceiptSweep,
    Misses,
}

impl AdvisoryLock {
    /// "snow" in ASCII keeps clear of other programs' advisory locks.
    pub fn number(self) -> i64 {
        0x736e_6f77_0000_0000 + self as i64
    }
}
