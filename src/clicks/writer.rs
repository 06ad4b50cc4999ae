//! Carries the tally to SQL about once a second, and merges the backlog there.
//!
//! A batch is numbered and never changes once it has been sent, so sending it again after an
//! unknown outcome cannot count a click twice.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep, sleep_until};

use super::tally::Tally;
use crate::error::{Error, Result};
use crate::secret;
use crate::store::Store;
use crate::store::records::ClickBatch;

const WRITE_EVERY: Duration = Duration::from_millis(700);
/// How long a stopping server keeps trying while SQL is down.
const LAST_WRITE: Duration = Duration::from_secs(20);
/// The merge rests this many times as long as it worked, which leaves the database to requests.
/// The longer the backlog gets, the more clicks share each row that is written.
const REST: u32 = 30;
/// Reports have to read the whole backlog, so a pass over it that has taken this long hurries:
/// it rests only as long as it worked.
const SLOW_PASS: Duration = Duration::from_secs(15);
const SHORTEST_REST: Duration = Duration::from_millis(10);
const LOOK_EVERY: Duration = Duration::from_secs(5);

pub struct Writer {
    store: Store,
    tally: Arc<Tally>,
    state: Mutex<State>,
    unsent: AtomicI64,
    written: Notify,
}

struct State {
    name: String,
    batches: i64,
    in_doubt: Option<Arc<ClickBatch>>,
    dropped_so_far: u64,
}

impl Writer {
    pub fn new(store: Store, tally: Arc<Tally>) -> Self {
        let state = State { name: secret::random(), batches: 0, in_doubt: None, dropped_so_far: 0 };
        Self { store, tally, state: state.into(), unsent: 0.into(), written: Notify::new() }
    }

    pub fn unsent(&self) -> i64 {
        self.unsent.load(Ordering::Relaxed)
    }

    pub fn start(self: &Arc<Self>) {
        let writer = Arc::clone(self);
        tokio::spawn(async move {
            loop {
                sleep(WRITE_EVERY).await;
                // The store logs the outage, and the batch waits for the next round.
                let _ = writer.write().await;
            }
        });
        let writer = Arc::clone(self);
        tokio::spawn(async move {
            loop {
                let _ = writer.merge().await;
                // Waking now and then picks up what a stopped node left behind.
                let _ = tokio::time::timeout(LOOK_EVERY, writer.written.notified()).await;
            }
        });
    }

    pub async fn finish(&self) {
        let give_up = Instant::now() + LAST_WRITE;
        while self.write().await.is_err() {
            if Instant::now() >= give_up {
                let clicks = self.unsent() + self.tally.len();
                return tracing::error!(clicks, "stopping with clicks that could not be stored");
            }
            sleep(Duration::from_millis(200)).await;
        }
    }

    async fn write(&self) -> Result<()> {
        let mut state = self.state.lock().await;
        self.send(&mut state).await?;
        let parcels = self.tally.take();
        if !parcels.is_empty() {
            let clicks = parcels.values().flat_map(|parcel| &parcel.cells).map(|cell| cell.count);
            self.unsent.store(clicks.sum(), Ordering::Relaxed);
            let text = |(shard, parcel)| Ok((shard, serde_json::to_string(&parcel)?));
            let parcels = parcels.into_iter().map(text).collect::<serde_json::Result<_>>();
            state.batches += 1;
            state.in_doubt = Some(Arc::new(ClickBatch {
                writer: state.name.clone(),
                number: state.batches,
                parcels: parcels.map_err(Error::internal)?,
            }));
            self.send(&mut state).await?;
        }
        let clicks = self.tally.dropped() - state.dropped_so_far;
        if clicks > 0 {
            state.dropped_so_far += clicks;
            tracing::error!(clicks, "clicks were dropped because the tally was full");
        }
        Ok(())
    }

    async fn send(&self, state: &mut State) -> Result<()> {
        if let Some(batch) = &state.in_doubt {
            self.store.append_clicks(Arc::clone(batch)).await?;
            state.in_doubt = None;
            self.unsent.store(0, Ordering::Relaxed);
            self.written.notify_one();
        }
        Ok(())
    }

    /// One pass over the backlog. It hurries too while no clicks come in.
    async fn merge(&self) -> Result<()> {
        let hurry_from = Instant::now() + SLOW_PASS;
        let mut next = self.store.has_backlog().await?.then_some(0);
        while let Some(shard) = next {
            let start = Instant::now();
            next = self.store.merge_backlog(shard).await?;
            let worked = start.elapsed();
            sleep(worked.max(SHORTEST_REST)).await;
            if self.tally.len() > 0 {
                sleep_until(hurry_from.min(start + worked * REST)).await;
            }
        }
        Ok(())
    }
}
