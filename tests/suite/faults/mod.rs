//! The promises, while Redis, the database and the nodes themselves fail.
//!
//! Deadlines are checked with slack for a busy machine.

mod failures;
mod feed;
mod history;
mod hosts;
mod login;
mod pooler;
mod postgres;
mod random;
mod redis;
mod redis_access;
mod restore;
mod sqlite;
mod tls;
mod topology;
mod traffic;
mod world;

use std::time::{Duration, Instant};

use crate::harness::{Client, Deployment, Node, Reply, json, provided, within};

/// The promised 3 s without SQL, and slack.
const REFUSAL: Duration = Duration::from_secs(4);

/// On the shared Postgres, with a Redis of the test's own.
pub fn with_redis(url: String) -> Deployment {
    Deployment::on(&provided("TEST_POSTGRES_URL"), Some(url))
}

/// Waits until `/-/ready` names just these as degraded.
pub async fn becomes(node: &Client, degraded: &[&str]) {
    within(15, &format!("degraded: {degraded:?}"), async || {
        node.get("/-/ready").await.is(200).json()["degraded"] == json!(degraded)
    })
    .await;
}

/// How often the log says that an outage of `service` began, and that one ended.
fn outages(node: &Node, service: &str) -> (usize, usize) {
    let count =
        |event| node.log().matches(&format!("outage {event} service=\"{service}\"")).count();
    (count("began"), count("ended"))
}

/// Checks for a timely 503 that says when to come back.
async fn refused(request: impl Future<Output = Reply>) {
    let start = Instant::now();
    let reply = request.await.is(503);
    assert!(start.elapsed() < REFUSAL, "refused only after {:?}", start.elapsed());
    assert_ne!(reply.header("retry-after"), "");
}

/// Makes a link on one node, and finds it on the other by key and by URL. Returns its key.
async fn round_trip(nodes: &[Node; 2], name: impl std::fmt::Display) -> String {
    let url = format!("https://example.com/{name}");
    let key = nodes[0].create(json!({"url": url})).await;
    nodes[1].visit(&key).await.leads_to(&url);
    assert_eq!(nodes[1].shorten(&url).await.is(200).key(), key);
    key
}

/// Nodes that have to ask Redis for every redirect.
fn without_memory(deployment: &Deployment) -> [Node; 2] {
    [(); 2].map(|()| deployment.start(&["--memory-cache", "0"]))
}

/// Waits until Redis answers a visit to `key`.
async fn served_by_redis(admin: &Client, key: &str) {
    let hits = async || admin.metric("lookups_total{layer=\"redis\"}").await;
    let before = hits().await;
    within(20, "a hit in Redis", async || {
        admin.visit(key).await.is(301);
        hits().await > before
    })
    .await;
}

on_both_stores!(nodes_starting_together_on_an_empty_database_agree, metrics_count_what_happened);

async fn nodes_starting_together_on_an_empty_database_agree(deployment: Deployment) {
    let nodes = std::thread::scope(|scope| {
        [(); 5].map(|()| scope.spawn(|| deployment.start(&[]))).map(|node| node.join().unwrap())
    });
    for (number, node) in nodes.iter().enumerate() {
        let url = format!("https://example.com/{number}");
        let key = node.create(json!({"url": url})).await;
        assert_eq!(nodes[(number + 1) % 5].shorten(&url).await.is(200).key(), key);
    }
}

async fn metrics_count_what_happened(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    node.get("/-/metrics").await.is(401);
    node.token(&deployment.user("plain")).get("/-/metrics").await.is(403);
    becomes(&node, &[]).await;
    let key = node.create(json!({"url": "https://example.com/"})).await;
    for _ in 0..3 {
        node.visit(&key).await.is(301);
    }
    node.visit("absent").await.is(404);
    for (name, value) in [
        (r#"requests_total{method="POST",route="/shorten",status="2xx"}"#, 1.0),
        (r#"request_seconds_count{method="POST",route="/shorten"}"#, 1.0),
        (r#"lookups_total{layer="memory"}"#, 2.0),
        ("database_up", 1.0),
        ("clicks_dropped_total", 0.0),
    ] {
        assert_eq!(admin.metric(name).await, value, "{name}");
    }
    assert!(admin.metric(r#"lookups_total{layer="sql"}"#).await >= 1.0);
    assert!(admin.metric(r#"pool_connections{pool="sql",state="open"}"#).await >= 1.0);
    within(5, "no clicks waiting", async || admin.metric("clicks_waiting").await == 0.0).await;
}
