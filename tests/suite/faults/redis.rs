//! One Redis server that fails: requests still succeed, and none hangs.

use std::time::{Duration, Instant};

use super::{becomes, outages, round_trip, served_by_redis, with_redis, without_memory};
use crate::harness::servers::RedisServer;
use crate::harness::{json, sleep, within};

/// Only guards against a request that hangs: it is far too loose to check the promised 250 ms. A
/// unit test in `src/redis/` checks that budget on a paused clock.
const HANG_LIMIT: Duration = Duration::from_secs(1);

async fn survives(fail: fn(&mut RedisServer), recover: fn(&mut RedisServer)) {
    let mut redis = RedisServer::started();
    let deployment = with_redis(redis.url());
    let nodes = without_memory(&deployment);
    let admin = nodes[1].token(&deployment.user("admin"));
    let key = round_trip(&nodes, "before").await;
    served_by_redis(&admin, &key).await;
    becomes(&admin, &[]).await;
    let service = format!("redis 127.0.0.1:{}", redis.port);
    let (earlier, _) = outages(&nodes[1], &service);

    fail(&mut redis);
    for number in 0..20 {
        let start = Instant::now();
        admin.visit(&key).await.leads_to("https://example.com/before");
        assert!(start.elapsed() < HANG_LIMIT, "a visit took {:?}", start.elapsed());
        round_trip(&nodes, number).await;
        assert!(start.elapsed() < HANG_LIMIT * 2, "four requests took {:?}", start.elapsed());
        sleep(50).await;
    }
    becomes(&admin, &["redis", "daily ids"]).await;
    assert_eq!(admin.metric("redis_breaker_open").await, 1.0);

    recover(&mut redis);
    becomes(&admin, &[]).await;
    assert_eq!(outages(&nodes[1], &service), (earlier + 1, earlier + 1));
    served_by_redis(&admin, &key).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn requests_succeed_while_redis_is_killed() {
    survives(RedisServer::kill, RedisServer::start).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn requests_succeed_while_redis_is_frozen() {
    survives(|redis| redis.freeze(), |redis| redis.thaw()).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_server_that_only_closes_its_connections_has_no_outage() {
    let redis = RedisServer::started();
    let deployment = with_redis(redis.url());
    let node = deployment.start(&["--memory-cache", "0"]);
    let admin = node.token(&deployment.user("admin"));
    let key = node.create(json!({"url": "https://example.com/"})).await;
    served_by_redis(&admin, &key).await;
    becomes(&admin, &[]).await;
    let service = format!("redis 127.0.0.1:{}", redis.port);
    let earlier = outages(&node, &service).0;

    assert_ne!(redis.cli(&["client", "kill", "type", "normal"]), "0");
    let pings = redis.calls("ping");
    within(10, "the node asks again", async || redis.calls("ping") > pings + 1).await;
    assert_eq!(outages(&node, &service).0, earlier);
    served_by_redis(&admin, &key).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn requests_succeed_while_redis_is_absent_at_start_full_or_flushed() {
    let mut redis = RedisServer::stopped();
    let deployment = with_redis(redis.url());
    let nodes = without_memory(&deployment);
    let admin = nodes[0].token(&deployment.user("admin"));
    let key = round_trip(&nodes, "absent").await;
    redis.start();
    served_by_redis(&admin, &key).await;

    redis.cli(&["config", "set", "maxmemory", "1"]);
    for number in 0..10 {
        round_trip(&nodes, number).await;
    }
    becomes(&admin, &["redis writes"]).await;
    served_by_redis(&admin, &key).await;

    redis.cli(&["config", "set", "maxmemory", "0"]);
    redis.cli(&["flushall"]);
    assert_eq!(admin.shorten("https://example.com/absent").await.is(201).key().len(), key.len());
    assert_eq!(nodes[0].shorten("https://example.com/absent").await.is(200).key(), key);
    served_by_redis(&admin, &key).await;
    becomes(&admin, &[]).await;
    assert_eq!(outages(&nodes[0], &format!("redis writes 127.0.0.1:{}", redis.port)), (1, 1));
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_snapshot_older_than_an_edit_brings_nothing_back() {
    let mut redis = RedisServer::started();
    let deployment = with_redis(redis.url());
    let nodes = without_memory(&deployment);
    let admin = nodes[0].token(&deployment.user("admin"));
    let (edited, deleted) = (round_trip(&nodes, "old").await, round_trip(&nodes, "gone").await);
    served_by_redis(&admin, &edited).await;
    served_by_redis(&admin, &deleted).await;
    redis.cli(&["save"]);
    redis.kill();
    admin.patch(&edited, json!({"url": "https://example.com/new"})).await.is(200);
    admin.send("DELETE", &format!("/api/v1/links/{deleted}")).await.is(204);

    redis.start();
    assert!(redis.cli(&["keys", "*"]).contains(&edited));
    let newcomer = deployment.start(&[]);
    for node in [&newcomer, &nodes[0]] {
        becomes(node, &[]).await;
        node.visit(&edited).await.leads_to("https://example.com/new");
        node.visit(&deleted).await.is(410);
        assert_ne!(node.shorten("https://example.com/old").await.key(), edited);
    }
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_dead_lock_holder_delays_others_only_briefly() {
    let redis = RedisServer::started();
    let deployment = with_redis(redis.url());
    let [holder, other] = without_memory(&deployment);
    let admin = other.token(&deployment.user("admin"));
    let key = other.create(json!({"url": "https://example.com/first"})).await;
    served_by_redis(&admin, &key).await;

    // The holder takes the lock and then waits in a slow insert, where it is killed.
    deployment.sql(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
         AS 'BEGIN PERFORM pg_sleep(2); RETURN NEW; END';
         CREATE TRIGGER stall BEFORE INSERT ON links FOR EACH ROW
         WHEN (NEW.id = 2) EXECUTE FUNCTION stall()",
    );
    let url = "https://example.com/contested";
    let request =
        tokio::spawn(holder.request("POST", "/shorten").json(&json!({"url": url})).send());
    let stalled = "SELECT count(*) FROM links_id_seq WHERE last_value = 2";
    within(10, "the insert begins", async || deployment.sql(stalled) == "1").await;
    drop(holder);
    assert!(request.await.unwrap().is_err());

    let start = Instant::now();
    let key = other.create(json!({"url": url})).await;
    assert!(start.elapsed() < HANG_LIMIT, "it took {:?}", start.elapsed());
    assert_eq!(admin.metric("lock_waits_total").await, 1.0);
    assert_eq!(other.shorten(url).await.is(200).key(), key);
    within(5, "the lock expires", async || redis.cli(&["keys", "*:lock:*"]).is_empty()).await;
}
