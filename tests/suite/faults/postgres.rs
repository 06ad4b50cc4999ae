//! Postgres that fails: cached links go on, the rest is a timely 503, and no click is lost.

use std::process::Command;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{REFUSAL, becomes, outages, refused};
use crate::harness::servers::{PostgresServer, Proxy};
use crate::harness::{Deployment, PASSWORD, json, provided, sleep, within};

async fn survives(fail: fn(&mut PostgresServer), recover: fn(&mut PostgresServer)) {
    let mut postgres = PostgresServer::started();
    let deployment = Deployment::on(&postgres.url(), Some(provided("TEST_REDIS_URL")));
    let node = deployment.start(&[]);
    let uncached = deployment.start(&["--memory-cache", "0", "--redis-url", ""]);
    let admin = node.token(&deployment.user("admin"));
    let cached = admin.create(json!({"url": "https://example.com/cached"})).await;
    let capped = admin.create(json!({"url": "https://example.com/", "max_clicks": 9})).await;
    let cold = uncached.create(json!({"url": "https://example.com/cold"})).await;
    node.visit(&cached).await.is(301);

    fail(&mut postgres);
    let login = [("name", "admin"), ("password", PASSWORD)];
    tokio::join!(
        refused(node.visit(&cold)),
        refused(node.visit(&capped)),
        refused(node.visit("absent")),
        refused(node.shorten("https://example.com/during")),
        refused(node.form("/-/login", &login)),
        refused(admin.get("/api/v1/links")),
        refused(admin.patch(&cached, json!({"title": "during"}))),
        sleep(1000),
    );
    for _ in 0..50 {
        node.visit(&cached).await.leads_to("https://example.com/cached");
    }
    becomes(&node, &["database"]).await;
    node.get("/-/healthy").await.is(200);
    within(5, "unready", async || uncached.get("/-/ready").await.status == 503).await;

    recover(&mut postgres);
    becomes(&node, &[]).await;
    node.visit(&cold).await.leads_to("https://example.com/cold");
    admin.create(json!({"url": "https://example.com/after"})).await;
    within(10, "every click", async || admin.link(&cached).await["clicks"] == 51).await;
    assert_eq!(outages(&node, "database"), (1, 1));
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn nodes_outlive_a_crash_and_restart_of_postgres() {
    survives(PostgresServer::kill, PostgresServer::start).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn nodes_outlive_a_frozen_postgres() {
    survives(|postgres| postgres.freeze(), |postgres| postgres.thaw()).await;
}

#[tokio::test]
#[ignore = "needs Postgres: tests/run"]
async fn cached_links_outlive_anothers_bulk_edit_and_then_postgres() {
    let mut postgres = PostgresServer::started();
    let deployment = Deployment::on(&postgres.url(), Some(provided("TEST_REDIS_URL")));
    let nodes = [deployment.start(&[]), deployment.start(&["--memory-cache", "0"])];
    let editor = nodes[0].token(&deployment.user("editor"));
    let keys: Vec<_> = (0..200).map(|n| format!("many{n}")).collect();
    let link = |key: &String| {
        let aliases: Vec<_> = (0..50).map(|n| format!("{key}-{n}")).collect();
        json!({"url": "example.com", "key": key, "aliases": aliases})
    };
    let links: Vec<_> = keys.iter().map(link).collect();
    editor.post("/api/v1/links/batch", json!({"links": links})).await.is(200);
    let cached = nodes[0].create(json!({"url": "https://example.com/cached"})).await;
    for node in &nodes {
        node.visit(&cached).await.is(301);
        node.visit("many0").await.is(301);
    }

    editor.post("/api/v1/links/bulk", json!({"keys": keys, "action": "disable"})).await.is(200);
    within(3, "the edit holds", async || nodes[1].visit("many199-9").await.status == 410).await;
    sleep(500).await;
    postgres.kill();
    for node in &nodes {
        node.visit(&cached).await.leads_to("https://example.com/cached");
        node.visit("many0").await.is(503);
    }
}

#[tokio::test]
#[ignore = "needs Postgres: tests/run"]
async fn a_commit_whose_answer_is_lost_takes_effect_once() {
    let postgres = PostgresServer::started();
    let proxy = Proxy::to(&postgres);
    let deployment = Deployment::on(&proxy.url(), None);
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    node.create(json!({"url": "https://example.com/first"})).await;

    proxy.cut_commits(1);
    refused(node.shorten("https://example.com/cut")).await;
    let key = node.shorten("https://example.com/cut").await.is(200).key();
    assert_eq!(deployment.sql("SELECT count(*) FROM links"), "2");

    // The node never learns that this range is its own, and so must not use it.
    proxy.cut_commits(1);
    let segment = json!({"scheme": "segment"});
    refused(admin.post("/api/v1/ids", segment.clone())).await;
    assert_eq!(admin.post("/api/v1/ids", segment).await.is(200).json()["ids"][0], "100001");

    proxy.cut_commits(3);
    for _ in 0..20 {
        node.visit(&key).await.leads_to("https://example.com/cut");
    }
    within(20, "the clicks are stored", async || {
        proxy.cuts_left() == 0 && admin.metric("clicks_waiting").await == 0.0
    })
    .await;
    assert_eq!(admin.link(&key).await["clicks"], 20);
}

#[tokio::test]
#[ignore = "needs Postgres and prlimit: tests/run"]
async fn overload_is_refused_at_once_and_not_queued() {
    let own = std::process::id().to_string();
    let raised = Command::new("prlimit").args(["--nofile=4096:", "--pid", &own]).status();
    assert!(raised.unwrap().success());
    let postgres = PostgresServer::started();
    let deployment = Deployment::on(&postgres.url(), None);
    let node = deployment.start(&[]);
    let key = node.create(json!({"url": "https://example.com/"})).await;
    node.visit(&key).await.is(301);
    let mut streams = Vec::new();
    for _ in 0..1300 {
        streams.push(node.idle_connection().await);
    }

    postgres.freeze();
    let request = b"GET /api/v1/links HTTP/1.1\r\nhost: test\r\nauthorization: Bearer unknown\r\n\
        connection: close\r\n\r\n";
    let answers = join_all(streams.into_iter().map(async |mut stream| {
        let (start, mut answer) = (Instant::now(), String::new());
        stream.write_all(request).await.unwrap();
        stream.read_to_string(&mut answer).await.unwrap();
        assert!(answer.starts_with("HTTP/1.1 503") && answer.contains("retry-after"), "{answer}");
        assert!(start.elapsed() < REFUSAL + Duration::from_secs(1));
        answer.contains("overloaded").then(|| start.elapsed())
    }));
    let shed: Vec<_> = answers.await.into_iter().flatten().collect();
    assert!(shed.len() >= 200, "only {} were turned away", shed.len());
    assert!(shed.iter().min().unwrap() < &Duration::from_secs(2));
    node.visit(&key).await.is(301);

    postgres.thaw();
    becomes(&node, &[]).await;
    node.create(json!({"url": "https://example.com/after"})).await;
}
