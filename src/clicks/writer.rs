//! Carries the tally to SQL about once a second, and merges the backlogs there.
//!
//! A batch is numbered and never changes once it has been sent, so sending it again after an
//! unknown outcome cannot count a click twice.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::packing;
use super::tally::Tally;
use crate::error::{Error, Result};
use crate::model::clicks::parcel::Backlog;
use crate::secret;
use crate::store::Store;
use crate::store::records::ClickBatch;

const WRITE_EVERY: Duration = Duration::from_millis(700);
/// How long a stopping server keeps trying while SQL is down.
const LAST_WRITE: Duration = Duration::from_secs(20);
/// The merge rests this many times as long as it worked, which leaves the database to requests.
/// The longer the backlog gets, the more clicks share each row that is written.
const REST: u32 = 30;
/// A pass over a backlog that has taken this long hurries: it rests only as long as it worked.
const PATIENCE: [(Backlog, Duration); 4] = [
    (Backlog::Owners, Duration::from_secs(3)),
    (Backlog::BusiestLinks, Duration::from_secs(3)),
    (Backlog::OtherLinks, Duration::from_secs(15)),
    (Backlog::FirstRelease, Duration::ZERO),
];
const SHORTEST_REST: Duration = Duration::from_millis(10);
const LOOK_EVERY: Duration = Duration::from_secs(5);

pub struct Writer {
    store: Store,
    tally: Arc<Tally>,
    state: Mutex<State>,
    unsent: AtomicI64,
    written: watch::Sender<()>,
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
        Self { store, tally, state: state.into(), unsent: 0.into(), written: Default::default() }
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
        for (backlog, patience) in PATIENCE {
            let writer = Arc::clone(self);
            let mut written = self.written.subscribe();
            tokio::spawn(async move {
                loop {
                    let _ = writer.merge(backlog, patience).await;
                    // Waking now and then picks up what a stopped node left behind.
                    let _ = tokio::time::timeout(LOOK_EVERY, written.changed()).await;
                }
            });
        }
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
        let tallied = self.tally.take();
        if !tallied.cells.is_empty() {
            self.unsent.store(tallied.cells.iter().map(|cell| cell.count).sum(), Ordering::Relaxed);
            state.batches += 1;
            state.in_doubt = Some(Arc::new(ClickBatch {
                writer: state.name.clone(),
                number: state.batches,
                parcels: packing::pack(tallied).map_err(Error::internal)?,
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
            self.written.send_replace(());
        }
        Ok(())
    }

    /// One pass over a backlog. It hurries too while no clicks come in.
    async fn merge(&self, backlog: Backlog, patience: Duration) -> Result<()> {
        let hurry_from = Instant::now() + patience;
        let mut next = self.store.has_backlog(backlog).await?.then_some(0);
        while let Some(shard) = next {
            let start = Instant::now();
            next = self.store.merge_backlog(backlog, shard).await?;
            let worked = start.elapsed();
            sleep(worked.max(SHORTEST_REST)).await;
            if self.tally.len() > 0 {
                sleep_until(hurry_from.min(start + worked * REST)).await;
            }
        }
        Ok(())
    }
}
