//! Click events.

use std::collections::BTreeMap;

use nix::sys::signal::Signal;

use crate::harness::receiver::{LOOPBACK, Receiver};
use crate::harness::{BROWSER, Client, Deployment, Reply, Value, json, within};

on_both_stores!(click_events_add_up_to_the_stats, only_those_who_ask_get_click_events);

fn sums(events: &[Value]) -> BTreeMap<String, i64> {
    let mut sums = BTreeMap::new();
    for event in events.iter().filter(|event| event["type"] == "link.clicked") {
        let data = &event["data"];
        *sums.entry(data["key"].as_str().unwrap().into()).or_default() +=
            data["clicks"].as_i64().unwrap();
    }
    sums
}

async fn click_events_add_up_to_the_stats(deployment: Deployment) {
    // More than one digest takes.
    const LINKS: usize = 300;
    let token = deployment.user("app");
    let mut nodes = [deployment.start(&LOOPBACK), deployment.start(&LOOPBACK)];
    let app = nodes[0].token(&token);
    let receiver = Receiver::started();
    receiver.subscribe(&app, &["link.clicked"]).await;
    app.create_all((0..LINKS).map(|n| json!({"url": "example.com", "key": format!("k{n}")}))).await;

    // Every seventh visit is a bot's, and the low keys get more.
    let visit = |n: usize| {
        let agent = if n.is_multiple_of(7) { "curl/8" } else { BROWSER };
        (format!("/k{}", n % LINKS / (1 + n / 2000)), format!("user-agent: {agent}"))
    };
    for _ in 0..2 {
        tokio::join!(nodes[0].flood(3500, visit), nodes[1].flood(3500, visit));
        nodes[1].end(Signal::SIGTERM);
        nodes[1] = deployment.start(&LOOPBACK);
    }
    within(60, "all clicks are delivered", async || {
        sums(&receiver.events()).values().sum::<i64>() >= 12_000
    })
    .await;

    assert_eq!(app.get("/api/v1/stats").await.json()["clicks"], 12_000);
    let links = app.get("/api/v1/links?limit=1000").await.json();
    let total =
        |link: &Value| (link["key"].as_str().unwrap().into(), link["clicks"].as_i64().unwrap());
    let totals: BTreeMap<String, _> =
        links["links"].as_array().unwrap().iter().map(total).collect();
    assert_eq!(sums(&receiver.events()), totals);
    assert_eq!(sums(&app.events("limit=1000", &mut String::new()).await), totals);
}

async fn only_those_who_ask_get_click_events(deployment: Deployment) {
    let node = deployment.start(&[]);
    let asking = node.token(&deployment.user("asking"));
    let other = node.token(&deployment.user("other"));
    asking.create(json!({"url": "example.com", "key": "a"})).await;
    other.create(json!({"url": "example.com", "key": "o"})).await;
    let turn = async |user: &Client, is_on: bool| {
        let settings = json!({"clicks": is_on});
        Reply::to(user.request("PATCH", "/api/v1/events/settings").json(&settings)).await.is(200);
        assert_eq!(user.get("/api/v1/events/settings").await.json(), settings);
    };
    let click_both = async |total: u64| {
        node.visit("a").await.is(301);
        node.visit("o").await.is(301);
        let is_done = || {
            deployment.count(&format!("links WHERE clicks = {total}")) == 2
                && deployment.count("unreported_clicks") == 0
        };
        within(20, "the clicks are merged and reported", async || is_done()).await;
    };
    click_both(1).await;
    turn(&asking, true).await;
    click_both(2).await;
    turn(&asking, false).await;
    click_both(3).await;
    assert_eq!(sums(&asking.events("", &mut String::new()).await), [("a".into(), 1)].into());
    assert_eq!(deployment.count("events WHERE feed_owner_id IS NOT NULL"), 1);
}
