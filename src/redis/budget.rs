//! The time that one request may spend on Redis, over all its calls and lock waits.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

/// A clone spends on its own, so clones are only for a request's last calls, made all at once.
#[derive(Clone)]
pub struct Budget {
    left: Duration,
}

impl Budget {
    /// Under the promised 250 ms, since timers fire late on a busy machine.
    pub fn new() -> Self {
        Self { left: Duration::from_millis(200) }
    }

    /// For work that no request waits on, or that is nothing without Redis.
    pub fn patient() -> Self {
        Self { left: Duration::from_secs(1) }
    }

    pub fn left(&self) -> Duration {
        self.left
    }

    /// Sleeps, if there is time for that and for a call after it.
    pub async fn pause(&mut self, pause: Duration) -> bool {
        self.left > pause * 2 && self.spend(sleep(pause)).await.is_some()
    }

    /// `None` if the time runs out first.
    pub async fn spend<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let start = Instant::now();
        let done = timeout_at(start + self.left, work).await;
        self.left = self.left.saturating_sub(start.elapsed());
        done.ok()
    }
}
