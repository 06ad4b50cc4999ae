//! The kinds of transaction, and the locks that one can take.

use std::time::Duration;

/// The transaction that a query runs in.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// None: each statement sees the latest commit.
    Read,
    /// One read-only snapshot.
    Snapshot,
    /// A snapshot that may take a while.
    Report,
    Write,
    /// A write that no request waits for.
    Bulk,
}

impl Mode {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Bulk)
    }

    pub fn deadline(self) -> Duration {
        match self {
            Self::Read | Self::Snapshot | Self::Write => Duration::from_millis(2400),
            Self::Report | Self::Bulk => Duration::from_secs(20),
        }
    }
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
}

impl AdvisoryLock {
    /// "snow" in ASCII keeps clear of other programs' advisory locks.
    pub fn number(self) -> i64 {
        0x736e_6f77_0000_0000 + self as i64
    }
}
