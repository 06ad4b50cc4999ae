//! Room for the calls to receivers. Slow ones have a lane of their own, so that they cannot fill
//! that of the others.

use std::time::Duration;

use foldhash::HashSet;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::error::Result;
use crate::limits::lane::Lane;
use crate::limits::party::Party;
use crate::model::webhook::WebhookId;

/// More than one user's webhooks can take if all go silent at once.
const QUICK_CALLS: usize = 100;
const SLOW_CALLS: usize = 50;
const CALLS_WAITING: usize = 4096;
const PATIENCE: Duration = Duration::from_secs(15);
const SLOW: Duration = Duration::from_secs(2);

pub struct Connections {
    quick_lane: Lane,
    slow_lane: Lane,
    /// The webhooks whose last call was slow.
    slow: Mutex<HashSet<WebhookId>>,
}

impl Connections {
    pub fn new() -> Self {
        Self {
            quick_lane: Lane::new(QUICK_CALLS, CALLS_WAITING),
            slow_lane: Lane::new(SLOW_CALLS, CALLS_WAITING),
            slow: Mutex::default(),
        }
    }

    /// Makes `call` once there is room. Fails if none comes.
    pub async fn run<T>(&self, webhook: WebhookId, call: impl Future<Output = T>) -> Result<T> {
        let is_slow = self.slow.lock().contains(&webhook);
        let lane = if is_slow { &self.slow_lane } else { &self.quick_lane };
        let _slot = lane.enter(Party::current(), Instant::now() + PATIENCE).await?;
        let start = Instant::now();
        let outcome = call.await;
        if start.elapsed() >= SLOW {
            self.slow.lock().insert(webhook);
        } else {
            self.slow.lock().remove(&webhook);
        }
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::sleep;

    use super::*;
    use crate::model::account::UserId;

    #[tokio::test(start_paused = true)]
    async fn however_many_receivers_are_silent_a_quick_one_waits_for_none_of_them() {
        let connections = Connections::new();
        let hang = |n: i64| {
            let call =
                connections.run(WebhookId(n), async { sleep(Duration::from_secs(10)).await });
            Party::User(UserId(n)).scope(call)
        };
        assert!(join_all((1..=200).map(hang)).await.iter().all(Result::is_ok));
        let quick = async {
            sleep(Duration::from_secs(1)).await;
            let start = Instant::now();
            connections.run(WebhookId(0), async {}).await.unwrap();
            start.elapsed()
        };
        assert_eq!(tokio::join!(join_all((1..=200).map(hang)), quick).1, Duration::ZERO);
    }
}
