//! Making links: by form and API, at the same time, and through crashes and wrong clocks.

use std::collections::HashSet;

use nix::sys::signal::Signal;

use crate::harness::servers::RedisServer;
use crate::harness::{Deployment, Node, Reply, at_once, json, provided, sleep, within};

on_both_stores!(
    the_api_makes_a_link_that_redirects,
    the_form_makes_a_link_and_keeps_bad_input,
    concurrent_creates_of_one_url_give_one_key,
    concurrent_creates_of_one_custom_key_have_one_winner,
    different_urls_get_different_short_keys,
    every_acknowledged_link_survives_a_kill,
    a_generated_key_steps_around_taken_ones,
    each_owner_has_their_own_link_for_a_url,
);

async fn the_api_makes_a_link_that_redirects(deployment: Deployment) {
    let node = deployment.start(&[]);
    let link = node.shorten("https://example.com/a?b=c#d").await.is(201).json();
    let key = link["key"].as_str().unwrap();
    assert_eq!(link["short_url"], format!("{}/{key}", node.url));
    assert_eq!((&link["url"], &link["clicks"]), (&json!("https://example.com/a?b=c#d"), &json!(0)));
    assert_eq!(node.shorten(" example.com/a?b=c#d ").await.is(200).json(), link);

    for method in ["GET", "HEAD"] {
        let reply =
            node.send(method, &format!("/{key}")).await.leads_to("https://example.com/a?b=c#d");
        assert_eq!(reply.header("cache-control"), "private, max-age=0");
    }
}

async fn the_form_makes_a_link_and_keeps_bad_input(deployment: Deployment) {
    let node = deployment.start(&[]);
    let fields = [("url", "example.com/form"), ("key", "mine")];
    node.form("/", &fields).await.is(200).says(&format!("href=\"{}/mine\"", node.url));
    node.visit("mine").await.leads_to("https://example.com/form");
    node.form("/", &fields).await.is(409).says("is taken").says("value=\"example.com/form\"");
    node.form("/", &[("url", "<b>\"hi")]).await.is(400).says("value=\"&#60;b&#62;&#34;hi\"");
}

async fn one_url_gets_one_key(nodes: &[Node; 2], url: &str) {
    let replies = at_once(200, 200, async |n| nodes[n % 2].shorten(url).await).await;
    let count = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(201), count(200)), (1, 199));
    assert_eq!(replies.iter().map(Reply::key).collect::<HashSet<_>>().len(), 1);
}

async fn concurrent_creates_of_one_url_give_one_key(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    for round in 0..3 {
        one_url_gets_one_key(&nodes, &format!("https://example.com/{round}")).await;
    }
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn concurrent_creates_give_one_key_with_redis_stopped() {
    let mut redis = RedisServer::started();
    let deployment = Deployment::on(&provided("TEST_POSTGRES_URL"), Some(redis.url()));
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    one_url_gets_one_key(&nodes, "https://example.com/before").await;
    redis.kill();
    one_url_gets_one_key(&nodes, "https://example.com/after").await;
    assert_eq!(deployment.sql("SELECT count(*) FROM links"), "2");
}

async fn concurrent_creates_of_one_custom_key_have_one_winner(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let admin = nodes[0].token(&deployment.user("admin"));
    let fields = |n| json!({"url": format!("https://example.com/{n}"), "key": "prize", "aliases": [format!("a{n}")]});
    let replies = at_once(20, 20, async |n| nodes[n % 2].post("/shorten", fields(n)).await).await;
    let winner = replies.iter().position(|reply| reply.status == 201).unwrap();
    assert_eq!(replies.iter().filter(|reply| reply.status == 409).count(), 19);
    nodes[1].visit("prize").await.leads_to(&format!("https://example.com/{winner}"));

    // The losers left nothing behind.
    assert_eq!(admin.keys("").await, ["prize"]);
    admin
        .create(json!({"url": "https://example.com/", "key": format!("a{}", (winner + 1) % 20)}))
        .await;
}

async fn different_urls_get_different_short_keys(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let url = |n| format!("https://example.com/{n}");
    let keys =
        at_once(5000, 100, async |n| nodes[n % 2].shorten(&url(n)).await.is(201).key()).await;
    assert_eq!(keys.iter().collect::<HashSet<_>>().len(), 5000);
    assert!(
        keys.iter().all(|key| key.len() <= 8 && key.bytes().all(|b| b.is_ascii_alphanumeric()))
    );
    at_once(5000, 100, async |n| nodes[1 - n % 2].visit(&keys[n]).await.leads_to(&url(n))).await;
}

async fn every_acknowledged_link_survives_a_kill(mut deployment: Deployment) {
    let node = deployment.start(&[]);
    let url = |n| format!("https://example.com/{n}");
    let replies = at_once(1000, 30, async |n| {
        if n == 600 {
            node.signal(Signal::SIGKILL);
        }
        Reply::try_to(node.request("POST", "/shorten").json(&json!({"url": url(n)}))).await
    });
    let acknowledged =
        |(n, reply): (usize, reqwest::Result<Reply>)| Some((n, reply.ok()?.is(201).key()));
    let made: Vec<_> = replies.await.into_iter().enumerate().filter_map(acknowledged).collect();
    assert!((570..630).contains(&made.len()), "{}", made.len());

    deployment.redis_url = None;
    let node = deployment.start(&[]);
    at_once(made.len(), 30, async |n| node.visit(&made[n].1).await.leads_to(&url(made[n].0))).await;
}

async fn a_generated_key_steps_around_taken_ones(deployment: Deployment) {
    let node = deployment.start(&["--id-scheme", "segment", "--key-order", "plain"]);
    for key in "123456789abcdefghijk".chars() {
        node.create(json!({"url": "https://example.com/custom", "key": key})).await;
    }
    let key = node.shorten("https://example.com/generated").await.is(201).key();
    node.visit(&key).await.leads_to("https://example.com/generated");
    node.visit("1").await.leads_to("https://example.com/custom");
}

async fn each_owner_has_their_own_link_for_a_url(deployment: Deployment) {
    let node = deployment.start(&[]);
    let (user, url) = (node.token(&deployment.user("user")), "https://example.com/");
    let (anonymous, own) =
        (node.shorten(url).await.is(201).key(), user.shorten(url).await.is(201).key());
    assert_ne!(anonymous, own);
    let defaults =
        json!({"url": url, "title": null, "tags": [], "redirect_status": 301, "disabled": false});
    assert_eq!(user.post("/shorten", defaults).await.is(200).key(), own);
    assert_ne!(user.create(json!({"url": url, "title": "With an option"})).await, own);
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn redis_holds_the_lock_and_serves_repeat_visits() {
    let redis = RedisServer::started();
    let deployment = Deployment::on(&provided("TEST_POSTGRES_URL"), Some(redis.url()));
    let node = deployment.start(&["--memory-cache", "0"]);
    let admin = node.token(&deployment.user("admin"));

    let key = node.shorten("https://example.com/").await.is(201).key();
    within(5, "the lock's release", async || redis.calls("del") == 1).await;
    assert_eq!((redis.calls("set"), redis.calls("eval"), redis.calls("setex")), (1, 1, 2));
    for (kind, days) in [("key", 5.0), ("url", 3.0)] {
        let name = redis.cli(&["keys", &format!("snowlink:*:{kind}:*")]);
        let seconds: f64 = redis.cli(&["ttl", &name]).parse().unwrap();
        assert!((seconds / 86_400.0 / days - 1.0).abs() < 0.11, "{name}: {seconds}");
    }

    redis.cli(&["flushall"]);
    node.visit(&key).await.leads_to("https://example.com/");
    within(5, "the fill", async || redis.cli(&["dbsize"]) == "1").await;
    // With the table gone, only Redis can answer.
    deployment.sql("ALTER TABLE link_keys RENAME TO hidden");
    let gets = redis.calls("get");
    for _ in 0..10 {
        node.visit(&key).await.leads_to("https://example.com/");
    }
    assert_eq!(redis.calls("get"), gets + 10);
    assert_eq!(admin.metric("lookups_total{layer=\"sql\"}").await, 1.0);
    assert_eq!(admin.metric("lookups_total{layer=\"redis\"}").await, 10.0);
}

#[tokio::test]
#[ignore = "needs libfaketime: tests/run"]
async fn a_clock_that_steps_back_repeats_no_id() {
    for mut deployment in [Deployment::sqlite(), Deployment::postgres()] {
        let token = deployment.user("admin");
        let mut seen = HashSet::new();
        for signal in [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGKILL] {
            deployment.set_clock("2027-01-01 12:00:00");
            let mut node = deployment.start(&[]);
            for time in ["12:00:00", "11:59:00", "12:00:00", "12:00:02", "09:00:00"] {
                deployment.set_clock(&format!("2027-01-01 {time}"));
                for scheme in ["snowflake", "snowflake64"] {
                    let drawn = node
                        .token(&token)
                        .post("/api/v1/ids", json!({"scheme": scheme, "count": 1500}))
                        .await;
                    let ids = drawn.is(200).json()["ids"].as_array().unwrap().clone();
                    assert!(
                        ids.into_iter().all(|id| seen.insert(id)),
                        "{scheme} repeated at {time}"
                    );
                }
                sleep(10).await;
            }
            node.end(signal);
        }
        assert_eq!(seen.len(), 45_000);
    }
}
