//! A database that goes back to a backup, by the steps of docs/backups.md.

use std::process::Command;

use futures_util::future::join_all;
use nix::sys::signal::Signal;

use super::becomes;
use crate::harness::process::output_of;
use crate::harness::{Deployment, Node, json, within};
use crate::ids::{SCHEMES, draw};

on_both_stores!(after_a_restore_no_lost_id_or_cached_link_comes_back);

fn back_up(deployment: &Deployment) {
    match deployment.database_url.as_str() {
        url if url.starts_with("sqlite:") => deployment.run(&["backup", "backup"]),
        url => output_of(
            Command::new("pg_dump").args(["-Fc", url, "-f"]).arg(deployment.path("backup")),
        ),
    };
}

fn restore(deployment: &Deployment) {
    let (url, backup) = (&deployment.database_url, deployment.path("backup"));
    match url.strip_prefix("sqlite:") {
        Some(file) => std::fs::rename(backup, deployment.path(file)).unwrap(),
        None => {
            drop(output_of(Command::new("pg_restore").args(["--clean", "-d", url]).arg(backup)))
        }
    }
}

/// Takes a backup, and then does what that lacks. Returns a key whose target was edited since.
async fn back_up_and_edit(deployment: &Deployment, node: &Node, token: &str) -> String {
    let key = node.create(json!({"url": "https://example.com/kept"})).await;
    back_up(deployment);
    for url in ["https://example.com/also-undone", "https://example.com/undone"] {
        node.token(token).patch(&key, json!({"url": url})).await.is(200);
    }
    node.visit(&key).await.leads_to("https://example.com/undone");
    key
}

async fn after_a_restore_no_lost_id_or_cached_link_comes_back(deployment: Deployment) {
    let token = deployment.user("admin");
    let mut node = deployment.start(&[]);
    let kept = back_up_and_edit(&deployment, &node, &token).await;
    let lost = node.create(json!({"url": "https://example.com/lost"})).await;
    let draw_all = async |node: &Node| {
        let admin = node.token(&token);
        let has_servers = |scheme: &&str| *scheme != "daily" || deployment.redis_url.is_some();
        let schemes = SCHEMES.into_iter().filter(has_servers);
        join_all(schemes.map(|scheme| draw(&admin, scheme, 10_000))).await
    };
    let before = draw_all(&node).await;
    node.end(Signal::SIGTERM);

    restore(&deployment);
    deployment.run(&["restored"]);
    let node = deployment.start(&[]);
    node.visit(&kept).await.leads_to("https://example.com/kept");
    node.visit(&lost).await.is(404);
    for (before, after) in before.iter().zip(draw_all(&node).await) {
        assert!(after.iter().min() > before.iter().max());
    }
    becomes(&node, &[]).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_node_that_sleeps_through_a_restore_misdirects_nothing_and_issues_no_key() {
    let deployment = Deployment::postgres();
    let token = deployment.user("admin");
    let node = deployment.start(&[]);
    let key = back_up_and_edit(&deployment, &node, &token).await;
    node.signal(Signal::SIGSTOP);
    restore(&deployment);
    // These changes get the very numbers that the first node has seen before.
    let other = deployment.start(&["--redis-url", ""]);
    let admin = other.login("admin").await;
    for host in ["one.test", "two.test"] {
        admin.form("/-/blocks", &[("action", "add"), ("host", host)]).await.is(303);
    }
    node.signal(Signal::SIGCONT);

    becomes(&node, &["caches", "new ids"]).await;
    node.visit(&key).await.leads_to("https://example.com/kept");
    node.shorten("https://one.test/").await.problem(400, "host_blocked");
    let fresh = "https://example.com/fresh";
    node.shorten(fresh).await.problem(503, "unavailable").says("snowlink restored");
    assert_eq!(node.log().matches("run `snowlink restored`").count(), 1);

    deployment.run(&["restored"]);
    for running in [&node, &other] {
        becomes(running, &["caches"]).await;
    }
    node.shorten(fresh).await.is(201);
    admin.form("/-/blocks", &[("action", "add"), ("host", "example.com")]).await.is(303);
    within(2, "the block", async || node.visit(&key).await.status == 410).await;
}

#[tokio::test]
async fn a_node_commits_nothing_to_a_file_that_was_replaced() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    node.shorten("https://example.com/before").await.is(201);
    back_up(&deployment);
    restore(&deployment);
    node.shorten("https://example.com/after").await.problem(503, "unavailable");
    assert!(node.log().contains("the database file was replaced"));
}
