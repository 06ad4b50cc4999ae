//! The promise that Redis costs a request 250 ms at most. The clock is paused and moves only by
//! what the code waits for, so a busy machine makes no difference.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Redis;
use super::budget::Budget;
use super::lock::UrlLocks;
use crate::metrics::Metrics;
use crate::model::link::url_hash::UrlHash;

const PROMISED: Duration = Duration::from_millis(250);

#[track_caller]
fn assert_waited_within_the_promise(start: Instant) {
    let waited = start.elapsed();
    assert!((PROMISED / 2..=PROMISED).contains(&waited), "{waited:?}");
}

#[tokio::test(start_paused = true)]
async fn a_server_that_never_greets_costs_all_calls_of_a_request_one_budget() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let redis = Redis::new(&format!("redis://{}", silent.local_addr().unwrap()), "test").unwrap();
    let locks = UrlLocks::new(redis.clone(), Arc::new(Metrics::new()));
    let mut budget = Budget::new();
    let start = Instant::now();

    let lock = locks.acquire(&UrlHash("hash".into()), &mut budget).await;
    assert_eq!(lock.known_key, None);
    for _ in 0..3 {
        let ping = async |mut conn| redis::cmd("PING").exec_async(&mut conn).await;
        assert_eq!(redis.call(&mut budget, ping).await, None);
    }
    assert_waited_within_the_promise(start);
}

#[tokio::test]
#[ignore = "needs Redis: tests/run"]
async fn a_server_that_stops_answering_costs_one_request_its_budget_and_the_next_nothing() {
    let redis = Redis::new(&std::env::var("TEST_REDIS_URL").unwrap(), "test").unwrap();
    let connecting = redis.connect(redis.0.connections.mine());
    assert!(connecting.await.is_some());
    tokio::time::pause();
    let start = Instant::now();

    for _request in 0..3 {
        // Nothing is ever pushed onto this list, so the command blocks for good.
        let list = redis.key(format_args!("never"));
        let wait =
            async |mut conn| redis::cmd("BLPOP").arg(list).arg(0).exec_async(&mut conn).await;
        assert_eq!(redis.call(&mut Budget::new(), wait).await, None);
    }
    assert_waited_within_the_promise(start);
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_lock_ends_with_the_budget() {
    let mut budget = Budget::new();
    let start = Instant::now();
    for _ in 0..100 {
        budget.pause(Duration::from_millis(20)).await;
    }
    assert_waited_within_the_promise(start);
}
