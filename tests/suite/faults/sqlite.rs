//! SQLite that cannot be written: redirects go on, writes are refused, and nothing is lost.

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};

use super::{becomes, outages, refused};
use crate::harness::{Deployment, Node, json, sleep, within};

async fn survives(deployment: &Deployment, node: &Node, mut set_failing: impl FnMut(bool)) {
    let admin = node.token(&deployment.user("admin"));
    let key = admin.create(json!({"url": "https://example.com/before"})).await;

    set_failing(true);
    tokio::join!(
        refused(node.shorten("https://example.com/during")),
        refused(admin.patch(&key, json!({"title": "during"}))),
    );
    for _ in 0..20 {
        node.visit(&key).await.leads_to("https://example.com/before");
    }
    node.visit("absent").await.is(404);
    // Long enough for the upkeep to run, which must not be taken for a recovery.
    sleep(2500).await;
    becomes(node, &["database writes"]).await;
    assert_eq!(admin.metric("clicks_waiting").await, 20.0);

    set_failing(false);
    becomes(node, &[]).await;
    node.create(json!({"url": "https://example.com/after"})).await;
    within(10, "every click", async || admin.link(&key).await["clicks"] == 20).await;
    assert_eq!(outages(node, "database writes"), (1, 1));
}

#[tokio::test]
async fn a_node_outlives_another_process_locking_the_file() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let path = deployment.path("snowlink.db");
    let mut other = SqliteConnection::establish(path.to_str().unwrap()).unwrap();
    other.batch_execute("PRAGMA busy_timeout = 5000").unwrap();
    survives(&deployment, &node, |failing| {
        other.batch_execute(if failing { "BEGIN EXCLUSIVE" } else { "ROLLBACK" }).unwrap();
    })
    .await;
}

/// A limit on file size fails writes as a full disk does, and needs no root.
#[tokio::test]
#[ignore = "needs prlimit: tests/run"]
async fn a_node_outlives_a_full_disk() {
    let deployment = Deployment::sqlite();
    let node = deployment.start_under(&[]);
    survives(&deployment, &node, |failing| {
        node.set_limit(if failing { "--fsize=32768:" } else { "--fsize=unlimited:" });
    })
    .await;
}

#[tokio::test]
#[ignore = "needs prlimit: tests/run"]
async fn a_node_starts_on_a_full_disk_and_says_what_is_wrong() {
    let deployment = Deployment::sqlite();
    deployment.run(&["shorten", "example.com/before", "--key", "before"]);
    let node = deployment.start_under(&["--fsize=4096:"]);
    node.visit("before").await.leads_to("https://example.com/before");
    refused(node.shorten("https://example.com/during")).await;
    assert!(node.log().contains("nothing can be written beside"));
    assert!(node.log().contains("File too large"));

    node.set_limit("--fsize=unlimited:");
    becomes(&node, &[]).await;
    node.create(json!({"url": "https://example.com/after"})).await;
}
