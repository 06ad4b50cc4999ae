//! What every query goes through: its lane, its deadline, and the verdict on its failure.
//!
//! An outage is a failure of the database itself. One slow query is not, and nor is a bug of ours.

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::failure::{Cause, Failure, StoreResult};
use super::lanes::Lanes;
use super::postgres;
use super::transaction::{Call, Mode};
use crate::error::{Error, Result};
use crate::limits::lane::Slot;
use crate::limits::party::Party;
use crate::outage::Outage;

pub struct Guard {
    is_sqlite: bool,
    lanes: Lanes,
    reads: Outage,
    /// Apart from reads, which go on while SQLite is locked or its disk is full.
    writes: Outage,
    read_failed: Notify,
}

impl Guard {
    pub fn new(is_sqlite: bool) -> Self {
        Self {
            is_sqlite,
            // SQLite has one writer. With one slot, the node's own writes wait for one caller at most.
            lanes: Lanes::new(if is_sqlite { 1 } else { postgres::WRITES }),
            reads: Outage::new("database"),
            writes: Outage::new("database writes"),
            read_failed: Notify::new(),
        }
    }

    pub fn can_read(&self) -> bool {
        !self.reads.is_on()
    }

    pub fn can_write(&self) -> bool {
        self.can_read() && !self.writes.is_on()
    }

    /// No text of the database gets into the error.
    pub async fn run<T, Query>(&self, mode: Mode, query: impl FnOnce(Call) -> Query) -> Result<T>
    where
        Query: Future<Output = StoreResult<T>>,
    {
        let deadline = Instant::now() + mode.time_allowed();
        let outcome = async {
            let slot = self.enter_lane(mode, deadline).await?;
            let outcome = timeout_at(deadline, query(Call { mode, deadline, slot })).await;
            outcome.unwrap_or(Err(Failure::Late)).map_err(|failure| self.judge(mode, failure))
        };
        let value = tokio::select! {
            biased;
            outcome = outcome => outcome?,
            // A long report does not sit out its deadline once the database is known to be gone.
            () = self.read_failed.notified(), if mode == Mode::Report => {
                return Err(Error::database_down());
            }
        };
        match mode {
            Mode::Poll => self.reads.end(),
            _ if mode.writes() => self.writes.end(),
            _ => {}
        }
        Ok(value)
    }

    async fn enter_lane(&self, mode: Mode, deadline: Instant) -> Result<Option<Slot>> {
        let party = Party::current();
        let Some(lane) = self.lanes.of(mode).filter(|_| party != Party::Node) else {
            return Ok(None);
        };
        match lane.enter(party, deadline).await {
            Ok(slot) => Ok(Some(slot)),
            Err(_) if !self.can_read() && Instant::now() >= deadline => Err(Error::database_down()),
            Err(overloaded) => Err(overloaded),
        }
    }

    fn judge(&self, mode: Mode, failure: Failure) -> Error {
        if let Failure::Refused(error) = failure {
            return error;
        }
        match failure.cause() {
            // Whatever the reason, this node no longer learns of edits.
            _ if mode == Mode::Poll => self.begin_read_outage(failure),
            // A server that is gone is one outage, whichever call notices it first.
            Cause::Gone if !self.is_sqlite => self.begin_read_outage(failure),
            Cause::Gone | Cause::Unable if mode.writes() => self.begin_write_outage(failure),
            Cause::Slow if mode.writes() && self.is_own_write_alone() => {
                self.begin_write_outage(failure)
            }
            Cause::Bug if self.can_read() => Error::internal(failure),
            _ if !self.can_read() => Error::database_down(),
            cause => {
                tracing::warn!(cause = %failure, "a query failed");
                if cause == Cause::Slow { Error::database_late() } else { could_not_do_it() }
            }
        }
    }

    /// Whether a write is the node's own, and cannot have been held up by a caller's large one.
    fn is_own_write_alone(&self) -> bool {
        Party::current() == Party::Node && !self.lanes.writes.is_in_use()
    }

    fn begin_read_outage(&self, failure: Failure) -> Error {
        self.reads.begin(failure);
        self.read_failed.notify_waiters();
        Error::database_down()
    }

    fn begin_write_outage(&self, failure: Failure) -> Error {
        if self.can_read() {
            self.writes.begin(failure);
        }
        Error::database_down()
    }
}

fn could_not_do_it() -> Error {
    Error::unavailable("The database could not do this just now. Try again in a few seconds.")
}
