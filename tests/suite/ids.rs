//! The ID schemes, judged by the IDs themselves, so that no unique index can hide a repeat.

use std::collections::HashSet;

use futures_util::future::join_all;
use nix::sys::signal::Signal;

use crate::faults::{becomes, with_redis};
use crate::harness::servers::RedisServer;
use crate::harness::{Client, Deployment, Node, Reply, json, provided, sleep, within};

pub const SCHEMES: [&str; 4] = ["snowflake", "snowflake64", "segment", "daily"];
const SEQUENCE: i64 = 1_000_000_000_000;

on_both_stores!(
    a_million_snowflake_ids_never_repeat_through_kills,
    a_million_snowflake64_ids_never_repeat_through_kills,
    a_million_segment_ids_never_repeat_through_kills,
    a_new_tag_with_step_1000_starts_with_1_to_1000,
);

async fn ask(admin: &Client, scheme: &str, count: usize) -> reqwest::Result<Reply> {
    let body = json!({"scheme": scheme, "count": count});
    Reply::try_to(admin.request("POST", "/api/v1/ids").json(&body)).await
}

fn ids_in(reply: Reply) -> Vec<i64> {
    let reply = reply.is(200);
    let ids = reply.between("[\"", "\"]").split("\",\"");
    ids.map(|id| id.parse().unwrap()).collect()
}

/// Waits out a 503: a busy machine can trip the breaker, and a restarted Redis takes a moment.
pub async fn draw(admin: &Client, scheme: &str, count: usize) -> Vec<i64> {
    let mut ids = Vec::new();
    within(10, scheme, async || {
        let reply = ask(admin, scheme, count).await.unwrap();
        if reply.status != 503 {
            ids = ids_in(reply);
        }
        !ids.is_empty()
    })
    .await;
    assert_eq!(ids.len(), count);
    ids
}

#[track_caller]
pub fn assert_distinct(mut ids: Vec<i64>) {
    ids.sort_unstable();
    assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None, "an ID was issued twice");
}

/// Ten rounds of three nodes drawing at once, each after a `fault` and ending in a `kill -9`.
async fn a_million(
    deployment: &Deployment,
    scheme: &str,
    mut fault: impl FnMut(usize),
) -> Vec<Vec<i64>> {
    let token = deployment.user("admin");
    let mut nodes = [(); 3].map(|()| deployment.start(&[]));
    let mut rounds = Vec::new();
    for round in 0..10 {
        fault(round);
        let admins = nodes.each_ref().map(|node| node.token(&token));
        let draws = join_all((0..12).map(|turn| draw(&admins[turn % 3], scheme, 8334)));
        let mut ids = draws.await.concat();
        let (last, ()) = tokio::join!(ask(&admins[round % 3], scheme, 5000), async {
            sleep(round as u64).await;
            nodes[round % 3].signal(Signal::SIGKILL);
        });
        ids.extend(last.into_iter().filter(|reply| reply.status == 200).flat_map(ids_in));
        nodes[round % 3] = deployment.start(&[]);
        rounds.push(ids);
    }
    assert!(rounds.concat().len() >= 1_000_000);
    assert_distinct(rounds.concat());
    rounds
}

async fn a_million_snowflake_ids_never_repeat_through_kills(deployment: Deployment) {
    a_million(&deployment, "snowflake", drop).await;
}

async fn a_million_snowflake64_ids_never_repeat_through_kills(deployment: Deployment) {
    a_million(&deployment, "snowflake64", drop).await;
}

async fn a_million_segment_ids_never_repeat_through_kills(deployment: Deployment) {
    a_million(&deployment, "segment", drop).await;
}

#[tokio::test]
#[ignore = "needs Postgres, Redis and faketime: tests/run"]
async fn a_million_daily_ids_never_repeat_through_kills_lost_data_and_new_year() {
    let mut servers = [(); 3].map(|()| RedisServer::at("2027-12-30 23:00:00"));
    let mut deployment = Deployment::on(&provided("TEST_POSTGRES_URL"), None);
    let urls = servers.each_ref().map(RedisServer::url).join(",");
    deployment.env.push(("SNOWLINK_ID_REDIS_URLS".into(), urls));
    let rounds = a_million(&deployment, "daily", |round| {
        for (place, server) in servers.iter_mut().enumerate() {
            match (round, place) {
                (1, _) => assert_eq!(server.cli(&["save"]), "OK"),
                (2, _) => assert_eq!(server.cli(&["flushdb"]), "OK"),
                (3, _) => {
                    server.kill();
                    server.start();
                }
                (4, _) => assert_eq!(server.cli(&["flushall"]), "OK"),
                (5, 1) => server.kill(),
                (6, 1) => server.start(),
                (7, _) => server.set_clock("2027-12-31 00:00:00"),
                (8, _) => server.set_clock("2028-01-01 00:00:00"),
                (9, _) => server.set_clock("2027-12-31 23:00:00"),
                _ => {}
            }
        }
    })
    .await;

    let days = [27_364; 7].into_iter().chain([27_365, 28_001, 28_001]);
    for (ids, day) in rounds.iter().zip(days) {
        assert_eq!(ids.iter().find(|id| *id / SEQUENCE != day), None, "on day {day}");
    }
    let lanes = |ids: &[i64]| ids.iter().map(|id| id % SEQUENCE % 3).collect::<HashSet<_>>();
    assert_eq!((lanes(&rounds[0]), lanes(&rounds[5])), ([0, 1, 2].into(), [0, 1].into()));
}

#[tokio::test]
#[ignore = "needs Redis and faketime: tests/run"]
async fn daily_ids_start_with_the_day_and_count_from_one_after_midnight() {
    let redis = RedisServer::at("2018-01-15 12:00:00");
    let deployment = Deployment { redis_url: Some(redis.url()), ..Deployment::sqlite() };
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    assert_eq!(draw(&admin, "daily", 2).await, [18_015_000_000_000_001, 18_015_000_000_000_002]);
    redis.set_clock("2018-01-16 00:00:00");
    assert_eq!(draw(&admin, "daily", 1).await, [18_016_000_000_000_001]);
}

async fn a_new_tag_with_step_1000_starts_with_1_to_1000(deployment: Deployment) {
    let token = deployment.user("admin");
    deployment.run(&["id", "tag", "orders", "--step", "1000"]);
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let take = async |node: &Node, tag: &str, count: usize| {
        let body = json!({"scheme": "segment", "tag": tag, "count": count});
        ids_in(node.token(&token).post("/api/v1/ids", body).await)
    };
    let reserved =
        |max| deployment.run(&["id", "tag", "orders"]).contains(&format!("max_id: {max}\n"));
    assert_eq!(take(&nodes[0], "orders", 1).await, [1]);
    assert!(reserved(1000));
    assert_eq!(take(&nodes[0], "orders", 999).await, (2..=1000).collect::<Vec<_>>());
    within(5, "the next range is fetched ahead", async || reserved(2000)).await;
    assert_eq!(take(&nodes[1], "orders", 1).await, [2001]);
    assert_eq!(take(&nodes[0], "orders", 1).await, [1001]);
    assert_eq!(take(&nodes[0], "invoices", 1).await, [1]);
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn the_scheme_and_key_order_can_change_on_a_live_database() {
    let deployment = Deployment::postgres();
    let first = deployment.start(&[]);
    let mut links = Vec::new();
    for (scheme, lengths) in SCHEMES.into_iter().zip([7..=8, 10..=11, 1..=7, 10..=10]) {
        for order in ["scrambled", "plain"] {
            let node = deployment.start(&["--id-scheme", scheme, "--key-order", order]);
            let url = format!("https://example.com/{scheme}/{order}");
            let key = node.create(json!({"url": url})).await;
            assert!(lengths.contains(&key.len()), "{scheme} made {key}");
            assert!(
                deployment.run(&["id", "decode", &key]).contains(&format!("scheme: {scheme}\n"))
            );
            links.push((key, url));
        }
    }
    for (key, url) in links {
        first.visit(&key).await.leads_to(&url);
        assert_eq!(first.shorten(&url).await.is(200).key(), key);
    }
}

#[test]
fn daily_without_redis_is_refused_at_start() {
    assert!(Deployment::sqlite().refuse(&["--id-scheme", "daily"]).contains("daily needs Redis"));
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn without_its_servers_daily_makes_snowflake_links_and_refuses_ids() {
    let mut redis = RedisServer::started();
    let deployment = with_redis(redis.url());
    let node = deployment.start(&["--id-scheme", "daily"]);
    let admin = node.token(&deployment.user("admin"));
    let scheme_of = async |url: &str| {
        let key = node.create(json!({"url": url})).await;
        deployment.sql(&format!("SELECT id_scheme FROM links WHERE key = '{key}'"))
    };
    redis.kill();
    assert_eq!(scheme_of("https://example.com/during").await, "snowflake");
    let refused = ask(&admin, "daily", 1).await.unwrap().problem(503, "unavailable");
    assert_ne!(refused.header("retry-after"), "");
    becomes(&node, &["redis", "daily ids"]).await;

    redis.start();
    becomes(&node, &[]).await;
    draw(&admin, "daily", 1).await;
    assert_eq!(scheme_of("https://example.com/after").await, "daily");
}

#[tokio::test]
#[ignore = "needs Postgres, Redis and faketime: tests/run"]
async fn a_paused_node_whose_lease_passed_on_repeats_no_id() {
    let mut deployment = Deployment::postgres();
    let token = deployment.user("admin");
    deployment.set_clock("+0");
    let (paused, successor) = (deployment.start(&[]), deployment.start(&[]));
    let mut ids = draw(&paused.token(&token), "snowflake", 5000).await;
    paused.signal(Signal::SIGSTOP);
    // With every other number held, the successor has to take the paused node's.
    deployment.sql(
        "INSERT INTO worker_leases
         SELECT 'snowflake', n, 'other', 9e12, 0 FROM generate_series(1, 63) n",
    );
    deployment.set_clock("+10m");
    ids.extend(draw(&successor.token(&token), "snowflake", 5000).await);
    assert!(ids.iter().all(|id| id >> 10 & 63 == 0), "both were worker 0");
    paused.signal(Signal::SIGCONT);
    for node in [&paused, &successor, &paused] {
        ids.extend(draw(&node.token(&token), "snowflake", 5000).await);
    }
    assert_distinct(ids);
}
