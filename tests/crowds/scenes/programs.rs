//! Crowds on what is there for programs.

use super::crowd::{CUT_OFF, crowd};
use super::stage::{Stage, long_url};
use crate::harness::json;
use crate::harness::receiver::{Answer, Receiver};

pub async fn keyed_calls_and_feed_readers_leave_room_for_others(stage: &mut Stage) {
    stage.import_long_links(100);
    let user = stage.user();
    let link = json!({"url": "example.com", "title": "Keyed"});
    let create =
        |key: u64| user.request("POST", "/shorten").header("idempotency-key", key).json(&link);
    let call = |number| match number % 3 {
        0 => create(rand::random()),
        1 => create(1),
        _ => user.request("GET", "/api/v1/events?limit=1000"),
    };
    stage.beside(crowd(300, stage.crowd_time(), call)).await.are(&[201, 200, 503, CUT_OFF]);
}

pub async fn busy_webhooks_leave_room_for_others(stage: &mut Stage) {
    stage.restart_with(&[("SNOWLINK_WEBHOOK_NETWORKS", "127.0.0.1")]);
    let user = stage.user();
    let receivers = [Answer::Status(200), Answer::Status(500), Answer::Never, Answer::Endless]
        .map(Receiver::answering);
    for receiver in receivers.iter().cycle().take(20) {
        receiver.subscribe(&user, &["link.created", "link.updated", "link.clicked"]).await;
    }
    let create = |number| {
        user.request("POST", "/shorten").json(&json!({"url": long_url(number), "title": "T"}))
    };
    stage.beside(crowd(10, stage.crowd_time(), create)).await.are(&[201, 503]);
    stage.beside(receivers[0].await_events(1)).await;
}
