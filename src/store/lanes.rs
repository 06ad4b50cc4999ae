//! Where the queries of requests wait for a connection.
//!
//! Each kind has connections of its own, and the node keeps more for its own work: the poll, the
//! clicks and the shared batches. So no crowd can hold up another kind of work.

use super::transaction::Mode;
use crate::limits::lane::Lane;

pub const READS: usize = 3;
pub const REPORTS: usize = 3;
/// Enough for a burst of token checks.
const READS_WAITING: usize = 1024;
/// Fewer, since each of these holds a link and takes longer.
const OTHERS_WAITING: usize = 256;

pub struct Lanes {
    reads: Lane,
    reports: Lane,
    pub writes: Lane,
}

impl Lanes {
    pub fn new(writes: usize) -> Self {
        Self {
            reads: Lane::new(READS, READS_WAITING),
            reports: Lane::new(REPORTS, OTHERS_WAITING),
            writes: Lane::new(writes, OTHERS_WAITING),
        }
    }

    pub fn of(&self, mode: Mode) -> Option<&Lane> {
        match mode {
            Mode::Read | Mode::Snapshot => Some(&self.reads),
            Mode::Report => Some(&self.reports),
            Mode::Write | Mode::Bulk | Mode::Lengthy => Some(&self.writes),
            Mode::Poll | Mode::Counter => None,
        }
    }
}
