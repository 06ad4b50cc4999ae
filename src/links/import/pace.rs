//! The size of an import's batches, and its pauses and retries.
//!
//! Large transactions are far quicker a row, but a running server's creates wait behind them. So
//! batches grow only while they stay short, and SQLite's one write lock is let go at intervals.

use std::ops::RangeInclusive;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use crate::error::{Error, Result};
use crate::store::Store;

/// Keys or hashes in one read.
pub const LOOKUP_CHUNK: usize = 1000;
/// The largest batch trades memory for time: a million rows on SQLite take nearly 100 MB at this
/// size, and about a fifth longer at 8,000.
const BATCH_WEIGHTS: RangeInclusive<usize> = 250..=12_000;
/// A short row may name a long link, which is then read into a server's memory.
const UPLOAD_WEIGHT: usize = 2000;
/// One connection keeps only one of the server's cores busy.
const POSTGRES_WRITERS: usize = 3;
const QUICK: Duration = Duration::from_millis(350);
const SLOW: Duration = Duration::from_millis(700);
/// Another process that waits for SQLite's lock asks for it every 100 ms.
const REST: Duration = Duration::from_millis(110);
/// How often in a row the command line tries again, a second apart, when the database fails.
const RETRIES: u32 = 5;

pub struct Pace {
    is_sqlite: bool,
    is_command: bool,
    failures: u32,
    weight: usize,
    /// Time spent writing since the last rest.
    since_rest: Duration,
    last_write_end: Instant,
}

impl Pace {
    pub fn new(store: &Store, is_command: bool) -> Self {
        Self {
            is_sqlite: store.sqlite().is_some(),
            is_command,
            failures: 0,
            weight: 1000,
            since_rest: Duration::ZERO,
            last_write_end: Instant::now(),
        }
    }

    pub fn batch_weight(&self) -> usize {
        self.weight
    }

    /// How many of a batch's `rows` go into one transaction.
    pub fn transaction_rows(&self, rows: usize) -> usize {
        let writers = if self.is_sqlite || !self.is_command { 1 } else { POSTGRES_WRITERS };
        rows.div_ceil(writers).max(*BATCH_WEIGHTS.start())
    }

    pub async fn write<T>(&mut self, write: impl Future<Output = Result<T>>) -> Result<T> {
        if self.is_sqlite && self.since_rest >= SLOW {
            sleep_until(self.last_write_end + REST).await;
            self.since_rest = Duration::ZERO;
        }
        let start = Instant::now();
        let written = write.await;
        self.last_write_end = Instant::now();
        let took = self.last_write_end - start;
        self.since_rest += took;
        let weight = if took < QUICK {
            self.weight * 2
        } else if took > SLOW {
            self.weight / 2
        } else {
            self.weight
        };
        let most = if self.is_command { *BATCH_WEIGHTS.end() } else { UPLOAD_WEIGHT };
        self.weight = weight.clamp(*BATCH_WEIGHTS.start(), most);
        written.inspect(|_| self.failures = 0)
    }

    /// Returns when it is time for another try, or gives `outage` back.
    pub async fn wait_to_retry(&mut self, outage: Error) -> Result<()> {
        self.failures += 1;
        if !self.is_command || !outage.is_outage() || self.failures > RETRIES {
            return Err(outage);
        }
        sleep(Duration::from_secs(1)).await;
        Ok(())
    }
}
