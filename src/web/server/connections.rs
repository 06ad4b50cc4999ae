//! The open connections, with limits on their number, their memory and their time to read an answer.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use futures_util::future::AbortHandle;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;

use super::eviction::{Holding, to_let_go};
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
    /// Whether all that it has received is answered.
    pub(super) is_answered: AtomicBool,
    /// Whether its last answer comes in parts, so that a pause need not be the end.
    is_streaming: AtomicBool,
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
        self.is_answered.store(false, Relaxed);
        self.is_streaming.store(false, Relaxed);
    }

    pub fn start_streaming(&self) {
        self.is_streaming.store(true, Relaxed);
    }

    fn is_between_requests(&self) -> bool {
        self.is_answered.load(Relaxed) && !self.is_streaming.load(Relaxed)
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
            is_answered: AtomicBool::new(true),
            is_streaming: AtomicBool::new(false),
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
            is_between_requests: connection.is_between_requests(),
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
