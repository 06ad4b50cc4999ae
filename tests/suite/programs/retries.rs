//! Calls with an `Idempotency-Key`.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use crate::harness::{Client, Deployment, Reply, Value, at_once, json, within};

const BATCH: &str = "/api/v1/links/batch";
const LOSE_ANSWERS: &str =
    "UPDATE receipts SET answer = NULL, repeats_until = 0 WHERE request IS NOT NULL";

on_both_stores!(
    fifty_calls_at_once_over_two_nodes_make_one_link,
    a_repeat_gets_the_first_answer_for_a_day_and_another_request_is_refused,
    a_call_that_left_no_answer_is_run_again_and_finds_its_links,
);

fn keyed(client: &Client, key: &str) -> Client {
    client.with("idempotency-key", key)
}

/// Without a key, each such call makes a link.
fn expiring(number: usize) -> Value {
    json!({"url": format!("example.com/{number}"), "expires_at": "2099-01-01T00:00:00Z"})
}

async fn fifty_calls_at_once_over_two_nodes_make_one_link(deployment: Deployment) {
    let token = deployment.user("app");
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let batch = json!({"links": [expiring(1), expiring(1), {"url": "no link"}]});
    let plain = json!({"url": "example.com/plain"});
    for (key, path, body, status, links) in [
        ("a", "/shorten", expiring(0), 201, 1),
        ("b", "/shorten", plain, 201, 2),
        ("c", BATCH, batch, 200, 4),
    ] {
        let call = async |n: usize| {
            keyed(&nodes[n % 2].token(&token), key).post(path, body.clone()).await.is(status)
        };
        let replies = at_once(50, 50, call).await;
        assert_eq!(replies.iter().map(|reply| &reply.text).collect::<BTreeSet<_>>().len(), 1);
        assert!(replies.iter().any(|reply| reply.header("idempotent-replayed") == "true"));
        assert_eq!(deployment.count("links"), links);
    }
}

async fn a_repeat_gets_the_first_answer_for_a_day_and_another_request_is_refused(
    mut deployment: Deployment,
) {
    deployment.set_clock("+0");
    let node = deployment.start(&[]);
    let app = keyed(&node.token(&deployment.user("app")), "order-1");
    let first = app.post("/shorten", expiring(1)).await.is(201);
    assert_eq!(first.header("idempotent-replayed"), "");
    app.patch(&first.key(), json!({"title": "Changed since"})).await.is(200);
    let rotated = keyed(&node.token(&deployment.token("app", &["--scope", "create"])), "order-1");
    assert_eq!(rotated.post("/shorten", expiring(1)).await.is(201).text, first.text);

    for (path, body) in
        [("/shorten", expiring(2)), ("/shorten?format=text", expiring(1)), (BATCH, expiring(1))]
    {
        app.post(path, body).await.problem(422, "idempotency_key_reused");
    }
    deployment.team("crew", &[("app", "editor")]);
    let of_team = node.token(&deployment.token("app", &["--team", "crew"]));
    for other in [&node.token(&deployment.user("other")), &of_team, &node] {
        assert_ne!(
            keyed(other, "order-1").post("/shorten", expiring(1)).await.is(201).key(),
            first.key()
        );
    }

    let refused = keyed(&app, "order-2");
    let refusal = refused.shorten("no link").await.problem(400, "invalid_url");
    assert_eq!(refused.shorten("no link").await.problem(400, "invalid_url").text, refusal.text);
    refused.shorten("example.com").await.is(422);
    for key in ["", &"k".repeat(256)] {
        keyed(&app, key).shorten("example.com").await.is(400).says("Send one Idempotency-Key");
    }

    deployment.set_clock("+23h");
    assert_eq!(app.post("/shorten", expiring(1)).await.is(201).text, first.text);
    deployment.set_clock("+25h");
    assert_ne!(app.post("/shorten", expiring(1)).await.is(201).key(), first.key());
    refused.shorten("example.com").await.is(201);
}

async fn a_call_that_left_no_answer_is_run_again_and_finds_its_links(deployment: Deployment) {
    let token = deployment.user("app");
    let mut node = deployment.start(&[]);
    // A password takes long to hash, so the node dies with a part of the batch stored.
    let link = |n| json!({"url": format!("example.com/{n}"), "key": format!("k{n}"), "password": "sesame"});
    let batch = json!({"links": (0..40).map(link).collect::<Vec<_>>()});
    let call = Reply::try_to(keyed(&node.token(&token), "big").request("POST", BATCH).json(&batch));
    let kill = async {
        within(30, "the first link", async || deployment.count("links") > 0).await;
        node.end(Signal::SIGKILL);
    };
    let (reply, ()) = tokio::join!(call, kill);
    assert!(reply.is_err() && deployment.count("links") < 40);

    let node = deployment.start(&[]);
    let app = keyed(&node.token(&token), "big");
    let reply = app.post(BATCH, batch).await.is(200);
    let keys: Vec<_> = reply.json()["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|link| link["key"].clone())
        .collect();
    assert_eq!(keys, (0..40).map(|n| format!("k{n}")).collect::<Vec<_>>(), "{}", reply.text);

    // The same for a node that dies between a link's commit and its answer.
    for (key, body) in [("one", expiring(1)), ("plain", json!({"url": "example.com/plain"}))] {
        let first = keyed(&app, key).post("/shorten", body.clone()).await.is(201);
        deployment.sql(LOSE_ANSWERS);
        assert_eq!(keyed(&app, key).post("/shorten", body).await.is(201).text, first.text);
    }
    assert_eq!(deployment.count("links"), 42);

    let admin = node.token(&deployment.user("admin"));
    let moved = json!({"matching": {}, "expect": 42, "action": "move", "owner": "admin"});
    admin.bulk(moved).await.is(200);
    deployment.sql(LOSE_ANSWERS);
    keyed(&app, "one").post("/shorten", expiring(1)).await.is(404).says("no longer see");
}

#[tokio::test]
async fn an_anonymous_caller_is_its_address_and_a_429_is_not_remembered() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&["--anonymous-rate", "2", "--trusted-proxies", "127.0.0.1"]);
    let from = |address, key| keyed(&node.with("x-forwarded-for", address), key);
    let repeats = at_once(10, 10, async |_| {
        from("192.0.2.1", "a").post("/shorten", expiring(1)).await.is(201).key()
    });
    let key = repeats.await.pop().unwrap();
    assert_ne!(from("192.0.2.2", "a").post("/shorten", expiring(1)).await.is(201).key(), key);

    // Refused calls use turns too, or anyone could fill the database with keys.
    Reply::to(from("192.0.2.1", "b").request("POST", "/shorten").json("no object")).await.is(400);
    from("192.0.2.1", "c").post("/shorten", expiring(2)).await.problem(429, "rate_limited");
    from("192.0.2.1", "a").post("/shorten", expiring(1)).await.is(201);

    node.with("x-forwarded-for", "192.0.2.2").shorten("example.com").await.is(201);
    from("192.0.2.2", "c").post("/shorten", expiring(2)).await.problem(429, "rate_limited");
    within(5, "the 429s are forgotten", async || {
        deployment.count("receipts WHERE request IS NOT NULL") == 3
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_503_is_not_remembered() {
    let deployment = Deployment::postgres();
    let node = deployment.start(&[]);
    let app = keyed(&node.token(&deployment.user("app")), "a");
    let held = deployment.hold("LOCK TABLE link_keys");
    app.post("/shorten", expiring(1)).await.is(503);
    drop(held);
    app.post("/shorten", expiring(1)).await.is(201);
    assert_eq!(deployment.count("links"), 1);
}
