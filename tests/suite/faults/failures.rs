//! Failures that are no outage, and refusals that must leave nothing used up.

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};

use super::{becomes, outages, refused};
use crate::harness::{Deployment, PASSWORD, json, sleep};

on_both_stores!(
    a_visit_that_is_refused_uses_no_click,
    a_fault_of_one_query_is_no_outage,
    a_hash_without_memory_is_no_wrong_password,
);

/// Keeps every link from being written, until the result is dropped.
fn lock_links(deployment: &Deployment) -> Box<dyn std::any::Any> {
    if let Some(file) = deployment.sqlite_file() {
        let mut other = SqliteConnection::establish(file.to_str().unwrap()).unwrap();
        other.batch_execute("PRAGMA busy_timeout = 5000; BEGIN EXCLUSIVE").unwrap();
        return Box::new(other);
    }
    Box::new(deployment.hold("LOCK links IN EXCLUSIVE MODE"))
}

async fn a_visit_that_is_refused_uses_no_click(deployment: Deployment) {
    let node = deployment.start(&[]);
    let once = || json!({"url": "https://example.com/", "max_clicks": 1});
    let first = node.create(once()).await;
    let second = node.create(once()).await;

    let lock = lock_links(&deployment);
    // The second waits behind the first, so its query is still waiting when it is refused.
    let later = async {
        sleep(1000).await;
        refused(node.visit(&second)).await;
    };
    tokio::join!(refused(node.visit(&first)), later);
    drop(lock);

    for key in [first, second] {
        node.visit(&key).await.leads_to("https://example.com/");
        node.visit(&key).await.problem(410, "used_up");
    }
}

async fn a_fault_of_one_query_is_no_outage(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let key = admin.create(json!({"url": "https://example.com/"})).await;
    deployment.sql("DROP TABLE link_history");
    deployment.sql("INSERT INTO click_counts VALUES (1, 1, 2000000, 1, 'not JSON')");

    admin.get(&format!("/api/v1/links/{key}/history")).await.problem(500, "internal");
    admin.patch(&key, json!({"url": "example.com/new"})).await.problem(500, "internal");
    let range = "from=2027-01-15T07:00:00Z&to=2027-01-15T09:00:00Z";
    admin.get(&format!("/api/v1/links/{key}/stats?{range}")).await.problem(500, "internal");
    assert_eq!(node.get("/-/ready").await.json()["degraded"], json!([]));
    assert!(node.log().contains("link_history") && !node.log().contains("outage"));
    node.visit(&key).await.leads_to("https://example.com/");
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn one_slow_query_is_no_outage() {
    let deployment = Deployment::postgres();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let key = admin.create(json!({"url": "https://example.com/"})).await;

    let lock = deployment.hold("LOCK links IN ACCESS EXCLUSIVE MODE");
    let late = admin.get(&format!("/api/v1/links/{key}")).await;
    late.problem(503, "unavailable").says("did not answer in time");
    drop(lock);
    becomes(&node, &[]).await;
    assert_eq!(outages(&node, "database"), (0, 0));
}

async fn a_hash_without_memory_is_no_wrong_password(deployment: Deployment) {
    deployment.user("user");
    let node = deployment.start(&[]);
    let key = node.create(json!({"url": "example.com", "password": "sesame"})).await;
    let log_in = async || node.form("/-/login", &[("name", "user"), ("password", PASSWORD)]).await;
    let open = async || node.form(&format!("/{key}"), &[("password", "sesame")]).await;
    log_in().await.is(303);

    node.set_limit(&format!("--data={}:", (node.data_kib() + 12 * 1024) * 1024));
    for _ in 0..6 {
        log_in().await.is(503).says("memory");
    }
    open().await.is(503).says("memory");
    node.set_limit("--data=unlimited:");
    log_in().await.is(303);
    open().await.is(303);
}
