//! Crowds that could fill a queue which others need too.

use std::time::Duration;

use super::crowd::{CUT_OFF, crowd};
use super::stage::{Stage, long_url};
use crate::harness::{BROWSER, PASSWORD, Value, at_once, json, sleep, within};

pub async fn a_capped_links_crowd_is_counted_exactly(stage: &mut Stage) {
    let user = stage.user();
    let other_node = stage.deployment.start(&[]);
    let elsewhere = other_node.token(&stage.bystander_token);
    let link = |key, most: i64| json!({"url": "example.com", "key": key, "max_clicks": most});
    user.create(link("endless", 1_000_000_000)).await;
    user.create(link("few", 1000)).await;
    elsewhere.create(json!({"url": "example.com", "key": "doomed"})).await;
    user.visit("doomed").await.is(301);

    let time = stage.crowd_time();
    let delete = async {
        tokio::time::sleep(time / 2).await;
        elsewhere.send("DELETE", "/api/v1/links/doomed").await.is(204);
        within(2, "the delete holds", async || user.visit("doomed").await.status == 410).await;
    };
    let visits = crowd(2500, time, |_| user.request("GET", "/endless"));
    let (visits, ()) = stage.beside(async { tokio::join!(visits, delete) }).await;
    let let_through = visits.are(&[301, 503]).count(301);
    let uses = stage.deployment.sql("SELECT uses FROM links WHERE key = 'endless'");
    assert_eq!(uses, let_through.to_string());

    let visits = stage.beside(crowd(1500, time, |_| user.request("GET", "/few"))).await;
    assert_eq!(visits.are(&[301, 410]).count(301), 1000);
    user.patch("few", json!({"max_clicks": 1001})).await.is(200);
    user.visit("few").await.is(301);
    user.visit("few").await.problem(410, "used_up");
}

pub async fn a_password_links_crowd_gets_in(stage: &mut Stage) {
    let user = stage.user();
    for (key, connections, time) in [("a", 160, stage.crowd_time()), ("b", 1000, Duration::ZERO)] {
        user.create(json!({"url": "example.com", "key": key, "password": "sesame"})).await;
        let guess = |_| user.request("POST", &format!("/{key}")).form(&[("password", "sesame")]);
        stage.beside(crowd(connections, time, guess)).await.are(&[303]);
    }
}

pub async fn one_users_logins_leave_room_for_others(stage: &mut Stage) {
    let visitor = stage.user();
    let form = [("name", "admin-crowd"), ("password", PASSWORD)];
    let log_in = |_| visitor.request("POST", "/-/login").form(&form);
    stage.beside(crowd(160, stage.crowd_time(), log_in)).await.are(&[303, 503]);
}

pub async fn one_users_searches_leave_room_for_others(stage: &mut Stage) {
    stage.import_long_links(1000);
    let user = stage.user();
    let search = format!("/api/v1/links?q={}*", "!".repeat(39));
    let report = |n| user.request("GET", if n % 10 == 0 { "/api/v1/stats" } else { &search });
    stage.beside(crowd(30, stage.crowd_time(), report)).await.are(&[200, 503]);
}

pub async fn a_crowds_qr_codes_leave_room_for_others(stage: &mut Stage) {
    let user = stage.user();
    let key = stage.node.create(json!({"url": "example.com", "key": "🎉".repeat(128)})).await;
    let paths = [format!("/-/qr?key={key}&format=png"), format!("/?made={key}")];
    let draw = |number: usize| user.request("GET", &paths[number % 2]);
    // So many large answers can pass the memory that all connections share, and then some are closed.
    stage.beside(crowd(1500, stage.crowd_time(), draw)).await.are(&[200, 503, CUT_OFF]);
}

pub async fn a_shared_reports_crowd_leaves_room_for_others(stage: &mut Stage) {
    let user = stage.user();
    let link = |n| json!({"url": "example.com", "key": format!("k{n}"), "tags": ["shared"]});
    user.create_all((0..600).map(link)).await;
    let visit =
        |n| (format!("/k{n}"), format!("user-agent: {BROWSER}\r\nreferer: http://r{n}.example/"));
    stage.node.flood(600, visit).await;
    let share = user.post("/api/v1/shares", json!({"tag": "shared"})).await.is(201);
    let page = share.between(&stage.node.url, "\"");
    let visitor = stage.node.with("accept", "text/html");
    let ask = |number| match number % 3 {
        0 => visitor.request("GET", &format!("{page}?links=all")),
        1 => visitor.request("GET", &format!("{page}?format=csv")),
        _ => visitor.request("GET", &format!("/u{}", rand::random::<u64>())),
    };
    stage.beside(crowd(500, stage.crowd_time(), ask)).await.are(&[200, 404, 503, CUT_OFF]);
}

pub async fn one_users_writes_leave_room_for_others(stage: &mut Stage) {
    let user = stage.user();
    user.create(json!({"url": "example.com", "key": "busy"})).await;
    let write = |number| {
        let fields = json!({"url": format!("example.com/{}", rand::random::<u64>())});
        match number % 2 {
            0 => user.request("POST", "/shorten").json(&fields),
            _ => user.request("PATCH", "/api/v1/links/busy").json(&fields),
        }
    };
    stage.beside(crowd(500, stage.crowd_time(), write)).await.are(&[201, 200, 503]);
}

pub async fn heavy_creates_leave_room_for_others(stage: &mut Stage) {
    let user = stage.user();
    let link = |number| {
        let name = rand::random::<u64>();
        let aliases: Vec<_> = (0..50).map(|alias| format!("{name}-{alias}")).collect();
        json!({"url": long_url(number), "aliases": aliases})
    };
    let batch = |_| {
        let links: Value = (0..50).map(link).collect();
        user.request("POST", "/api/v1/links/batch").json(&json!({"links": links}))
    };
    stage.beside(crowd(10, stage.crowd_time(), batch)).await.are(&[200, 503]);
}

pub async fn the_largest_bulk_edits_leave_room_for_others(stage: &mut Stage) {
    let links = stage.pick(100, 1000);
    stage.import_long_links(links);
    import_with_aliases(stage, links, 59);
    let user = stage.user();
    for name in ["long", "many"] {
        let keys: Vec<_> = (0..links).map(|n| format!("{name}{n}")).collect();
        let edit = |_| {
            let action = if rand::random() { "disable" } else { "enable" };
            user.request("POST", "/api/v1/links/bulk")
                .json(&json!({"keys": keys, "action": action}))
        };
        stage.beside(crowd(3, stage.crowd_time(), edit)).await.are(&[200, 503]);
    }
}

/// Returns their keys: `many0` and on.
fn import_with_aliases(stage: &Stage, links: usize, aliases: usize) -> Vec<String> {
    let keys: Vec<_> = (0..links).map(|n| format!("many{n}")).collect();
    stage.import(keys.iter().map(|key| {
        let aliases: Value = (0..aliases).map(|n| json!({"key": format!("{key}-{n}")})).collect();
        json!({"key": key, "url": "example.com", "aliases": aliases})
    }));
    keys
}

pub async fn bulk_edits_leave_others_links_cached(stage: &mut Stage) {
    let keys = import_with_aliases(stage, 200, 50);
    let user = stage.user();
    let other = stage.node.token(&stage.bystander_token);
    let cached = at_once(20, 1, async |n| other.shorten(&format!("example.com/{n}")).await.key());
    let cached = cached.await;
    at_once(20, 1, async |n| other.visit(&cached[n]).await.is(301)).await;

    // More entries than a node holds of the change log.
    let edits = async {
        for (action, status) in [("disable", 410), ("enable", 301)].repeat(6) {
            let edit = json!({"keys": keys, "action": action});
            let edited = user.post("/api/v1/links/bulk", edit).await.is(200).json();
            assert_eq!(edited["links"].as_array().unwrap().len(), 200);
            user.visit("many7-49").await.is(status);
        }
    };
    stage.beside(edits).await;
    sleep(300).await;
    let hits = async || user.metric("lookups_total{layer=\"memory\"}").await;
    let before = hits().await;
    at_once(20, 1, async |n| other.visit(&cached[n]).await.is(301)).await;
    assert_eq!(hits().await - before, 20.0);
}
