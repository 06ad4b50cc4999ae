//! Redis behind Sentinel and as a Cluster, while one of its servers goes.

use std::time::{Duration, Instant};

use super::{becomes, round_trip, served_by_redis, with_redis, without_memory};
use crate::harness::servers::{Cluster, RedisServer, Sentinels};
use crate::harness::{at_once, within};
use crate::ids::{assert_distinct, draw};

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn no_request_fails_and_no_id_repeats_in_a_sentinel_failover() {
    let mut redis = Sentinels::started();
    let deployment = with_redis(redis.url());
    let nodes = without_memory(&deployment);
    let token = deployment.user("admin");
    let admin = nodes[1].token(&token);
    let key = round_trip(&nodes, "before").await;
    served_by_redis(&admin, &key).await;
    let mut ids = draw(&admin, "daily", 1000).await;

    let (start, mut round) = (Instant::now(), 0);
    while round < 3 || !redis.has_failed_over() {
        assert!(start.elapsed() < Duration::from_secs(40), "no failover");
        let load = at_once(16, 8, async |n| round_trip(&nodes, format!("{round}/{n}")).await);
        tokio::join!(load, async {
            if round == 2 {
                redis.master.kill();
            }
        });
        round += 1;
    }
    assert!(redis.replica.cli(&["role"]).starts_with("master"));
    served_by_redis(&admin, &round_trip(&nodes, "after").await).await;
    ids.extend(draw(&admin, "daily", 1000).await);
    assert_distinct(ids);

    // Finding the master now takes longer than any one request may wait.
    redis.sentinels[0].freeze();
    let newcomer = deployment.start(&["--memory-cache", "0"]);
    served_by_redis(&newcomer.token(&token), &key).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_cluster_shares_the_keys_and_may_lose_a_master() {
    let mut cluster = Cluster::started();
    let deployment = with_redis(cluster.url());
    let nodes = without_memory(&deployment);
    let admin = nodes[1].token(&deployment.user("admin"));
    served_by_redis(&admin, &round_trip(&nodes, "first").await).await;
    let keys = at_once(30, 4, async |n| round_trip(&nodes, n).await).await;
    let all_hold_keys = || cluster.masters.iter().all(|master| master.cli(&["dbsize"]) != "0");
    within(5, "keys on every master", async || all_hold_keys()).await;
    let mut ids = draw(&admin, "daily", 1000).await;

    cluster.masters[1].kill();
    at_once(30, 4, async |n| round_trip(&nodes, 100 + n).await).await;
    cluster.masters[1].start();
    for key in &keys {
        served_by_redis(&admin, key).await;
    }
    ids.extend(draw(&admin, "daily", 1000).await);
    assert_distinct(ids);
    round_trip(&nodes, "last").await;
    admin.shorten("https://example.com/write").await.is(201);
    becomes(&admin, &[]).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn every_topology_takes_a_password_and_keeps_it_out_of_the_log() {
    let (single, cluster, watched) =
        (RedisServer::started(), Cluster::started(), Sentinels::started());
    for sentinel in &watched.sentinels {
        sentinel.cli(&["sentinel", "set", "main", "auth-pass", "hunter@/2"]);
        sentinel.cli(&["acl", "setuser", "default", "resetpass", ">hunter&3"]);
    }
    for server in cluster.masters.iter().chain([&single, &watched.master]) {
        server.cli(&["config", "set", "requirepass", "hunter@/2"]);
    }
    let behind_sentinels = watched.url() + "?sentinel_password=hunter%263";
    for url in [single.url(), cluster.url(), behind_sentinels] {
        let mut deployment = with_redis(url.replace("://", "://:hunter4@"));
        let wrong = without_memory(&deployment);
        round_trip(&wrong, "wrong").await;
        becomes(&wrong[0], &["redis", "daily ids"]).await;
        let log = wrong[0].log();
        assert!(log.contains("WRONGPASS") && !log.contains("hunter"), "{url}: {log}");

        deployment.redis_url = Some(url.replace("://", "://:hunter%40%2F2@"));
        let nodes = without_memory(&deployment);
        let admin = nodes[1].token(&deployment.user("admin"));
        served_by_redis(&admin, &round_trip(&nodes, "right").await).await;
    }
}
