//! The open connections, and which of them to close when there are too many or they hold too much.
//!
//! The party that holds most loses its stalest connections. So a caller who opens thousands, sends
//! half a request or never reads an answer is cut off before anyone else is turned away.

use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use futures_util::future::AbortHandle;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;

use crate::limits::party::Party;

/// For all connections together: their buffers, their requests and their unsent answers.
const MOST_BYTES: usize = 96 << 20;
/// How long an answer may wait without a byte of it being read.
const SEND_PATIENCE: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub struct Connections {
    most: usize,
    started: Instant,
    open: Mutex<HashMap<u64, Arc<Connection>>>,
    accepted: AtomicU64,
    /// Those that are told to close count until they have.
    bytes: AtomicUsize,
    closing: AtomicUsize,
    closed: Counter,
}

pub struct Connection {
    number: u64,
    /// Whose request it carried last.
    party: Mutex<Party>,
    bytes: AtomicUsize,
    /// Milliseconds after `started` at which it last made progress.
    active_at: AtomicU64,
    /// Whether its answer waits for the client to read.
    pub(super) is_blocked: AtomicBool,
    /// Requests that have come in and are not yet being served.
    pub(super) queued_requests: AtomicUsize,
    is_closing: AtomicBool,
    task: AbortHandle,
}

impl Connection {
    pub fn set_party(&self, party: Party) {
        *self.party.lock() = party;
    }

    pub fn start_request(&self) {
        let queued = self.queued_requests.load(Relaxed);
        self.queued_requests.store(queued.saturating_sub(1), Relaxed);
    }
}

impl Connections {
    pub fn start(most: usize, closed: Counter) -> Arc<Self> {
        let connections = Arc::new(Self {
            most,
            started: Instant::now(),
            open: Mutex::default(),
            accepted: AtomicU64::new(0),
            bytes: AtomicUsize::new(0),
            closing: AtomicUsize::new(0),
            closed,
        });
        let watched = Arc::clone(&connections);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(LOOK_EVERY).await;
                watched.close_unread();
                watched.make_room();
            }
        });
        connections
    }

    /// Aborting `task` closes the connection.
    pub(super) fn add(&self, party: Party, task: AbortHandle) -> Arc<Connection> {
        let connection = Arc::new(Connection {
            number: self.accepted.fetch_add(1, Relaxed),
            party: Mutex::new(party),
            bytes: AtomicUsize::new(0),
            active_at: AtomicU64::new(self.now()),
            is_blocked: AtomicBool::new(false),
            queued_requests: AtomicUsize::new(0),
            is_closing: AtomicBool::new(false),
            task,
        });
        self.open.lock().insert(connection.number, Arc::clone(&connection));
        self.make_room();
        connection
    }

    pub(super) fn remove(&self, connection: &Connection) {
        let mut open = self.open.lock();
        open.remove(&connection.number);
        self.bytes.fetch_sub(connection.bytes.load(Relaxed), Relaxed);
        if connection.is_closing.load(Relaxed) {
            self.closing.fetch_sub(1, Relaxed);
        }
    }

    pub(super) fn note_progress(&self, connection: &Connection) {
        connection.active_at.store(self.now(), Relaxed);
    }

    pub(super) fn set_bytes(&self, connection: &Connection, bytes: usize) {
        let before = connection.bytes.load(Relaxed);
        // Mostly nothing changes, and then the threads need not share a counter.
        if bytes == before {
            return;
        }
        connection.bytes.store(bytes, Relaxed);
        self.bytes.fetch_add(bytes.wrapping_sub(before), Relaxed);
        if self.hold_too_much() {
            self.make_room();
        }
    }

    pub(super) fn hold_too_much(&self) -> bool {
        self.bytes.load(Relaxed) > MOST_BYTES
    }

    pub(super) fn make_room(&self) {
        let open = self.open.lock();
        if self.closing.load(Relaxed) > 0 {
            return;
        }
        if self.hold_too_much() {
            self.close_some(&open, MOST_BYTES, |connection| connection.bytes.load(Relaxed));
        } else if open.len() > self.most {
            self.close_some(&open, self.most, |_| 1);
        }
    }

    /// Goes an eighth below `most`, so that the next search is some way off.
    fn close_some(
        &self,
        open: &HashMap<u64, Arc<Connection>>,
        most: usize,
        size_of: impl Fn(&Connection) -> usize,
    ) {
        let now = self.now();
        let holdings = open.values().map(|connection| Holding {
            party: *connection.party.lock(),
            size: size_of(connection),
            quiet_millis: now.saturating_sub(connection.active_at.load(Relaxed)),
            holder: connection,
        });
        for connection in to_let_go(holdings, most - most / 8) {
            self.close(connection);
        }
    }

    fn close_unread(&self) {
        let now = self.now();
        for connection in self.open.lock().values() {
            let quiet = now.saturating_sub(connection.active_at.load(Relaxed));
            if connection.is_blocked.load(Relaxed) && Duration::from_millis(quiet) > SEND_PATIENCE {
                self.close(connection);
            }
        }
    }

    /// Call it with `open` locked.
    fn close(&self, connection: &Connection) {
        if !connection.is_closing.swap(true, Relaxed) {
            self.closing.fetch_add(1, Relaxed);
            self.closed.inc();
            connection.task.abort();
        }
    }

    fn now(&self) -> u64 {
        u64::try_from(self.started.elapsed().as_millis()).unwrap_or(u64::MAX)
    }
}

struct Holding<T> {
    party: Party,
    size: usize,
    quiet_millis: u64,
    holder: T,
}

/// The holders to let go of, so that the sizes of the rest add up to `goal` at most.
fn to_let_go<T>(holdings: impl Iterator<Item = Holding<T>>, goal: usize) -> Vec<T> {
    let mut by_party = HashMap::<Party, Vec<Holding<T>>>::default();
    for holding in holdings {
        by_party.entry(holding.party).or_default().push(holding);
    }
    let mut parties: Vec<_> = by_party.into_values().collect();
    let mut totals = BinaryHeap::new();
    for (place, held) in parties.iter_mut().enumerate() {
        held.sort_by_key(|holding| holding.size as u64 * (holding.quiet_millis + 1));
        totals.push((held.iter().map(|holding| holding.size).sum::<usize>(), place));
    }

    let mut left: usize = totals.iter().map(|(total, _)| total).sum();
    let mut let_go = Vec::new();
    while left > goal
        && let Some((total, place)) = totals.pop()
        && let Some(stalest) = parties[place].pop()
    {
        left -= stalest.size;
        totals.push((total - stalest.size, place));
        let_go.push(stalest.holder);
    }
    let_go
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::account::UserId;

    #[test]
    fn the_party_that_holds_most_loses_its_stalest() {
        let holdings = [
            (1, 40, 900, "a bystander's long import"),
            (2, 30, 10, "in use"),
            (2, 30, 500, "stalled"),
            (2, 30, 100, "slow"),
            (2, 1, 600, "idle and small"),
        ];
        let holdings = holdings.into_iter().map(|(user, size, quiet_millis, holder)| Holding {
            party: Party::User(UserId(user)),
            size,
            quiet_millis,
            holder,
        });
        assert_eq!(to_let_go(holdings, 75), ["stalled", "slow"]);
    }
}
