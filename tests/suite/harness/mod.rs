//! Starts what the tests need, each on its own ports and data, and stops it when they end.

mod backlog;
pub mod browser;
mod client;
mod clock;
mod deployment;
pub mod destination;
pub mod pictures;
pub mod process;
pub mod receiver;
pub mod servers;

use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

pub use self::client::{BROWSER, Client, Reply, at_once};
pub use self::deployment::{Deployment, Lock, Node, PASSWORD, old_binary, todays_binary};

/// Makes two tests of each `async fn(Deployment)`: on SQLite, and on Postgres with Redis.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test(crate::harness::Deployment::sqlite()).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres and Redis: tests/run"]
            async fn postgres() {
                super::$test(crate::harness::Deployment::postgres()).await;
            }
        }
    )*};
}

/// A variable that `tests/run` sets.
pub fn provided(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this test by tests/run"))
}

/// Waits for `holds`, and fails if it is still false when asked after `seconds`.
pub async fn within(seconds: u64, what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        let is_late = Instant::now() > deadline;
        if holds().await {
            return;
        }
        assert!(!is_late, "not within {seconds} s: {what}");
        sleep(20).await;
    }
}

pub async fn sleep(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}
