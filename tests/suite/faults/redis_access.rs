//! Reaching Redis over TLS and with limited rights, by the recipes in docs/databases.md.

use super::{becomes, round_trip, served_by_redis, with_redis, without_memory};
use crate::harness::servers::{
    Certificates, Cluster, RedisServer, Sentinels, cluster_over_tls, sentinel_over_tls,
};
use crate::harness::{Deployment, within};
use crate::ids::{assert_distinct, draw};

/// The code block of the manual that starts with `start`.
fn documented(start: &str) -> &'static str {
    let manual = include_str!("../../../docs/databases.md");
    let (_, block) = manual.split_at(manual.find(&format!("\n{start}")).unwrap());
    block.split_once("```").unwrap().0
}

async fn assert_redis_is_used(deployment: &Deployment, name: &str) {
    let nodes = without_memory(deployment);
    let admin = nodes[1].token(&deployment.user(&format!("admin-{name}")));
    served_by_redis(&admin, &round_trip(&nodes, name).await).await;
}

async fn assert_certificate_is_refused(deployment: &Deployment) {
    let node = deployment.start(&[]);
    node.shorten("https://example.com/untrusted").await.is(201);
    becomes(&node, &["redis", "daily ids"]).await;
    let log = node.log();
    assert!(log.contains("SSL_CERT_FILE") && log.contains("#insecure"), "{log}");
}

#[tokio::test]
#[ignore = "needs Postgres, Redis and openssl: tests/run"]
async fn redis_is_used_over_tls_only_with_a_trusted_certificate() {
    let recipe = documented("openssl req").replace("DNS:redis.example.com", "IP:127.0.0.1");
    let self_signed = Certificates::made_by(&recipe);
    for (certificates, trusted) in [(Certificates::new(), "ca.crt"), (self_signed, "server.crt")] {
        let (redis, url) = certificates.redis();
        let mut deployment = with_redis(url);
        assert_certificate_is_refused(&deployment).await;
        assert_eq!(redis.cli(&["dbsize"]), "0");

        deployment.env.push(("SSL_CERT_FILE".into(), certificates.path(trusted)));
        assert_redis_is_used(&deployment, "trusted").await;
    }
}

#[tokio::test]
#[ignore = "needs Postgres, Redis and openssl: tests/run"]
async fn every_topology_takes_any_certificate_only_with_insecure() {
    let certificates = Certificates::made_by(
        "openssl req -x509 -nodes -subj /CN=other -keyout server.key -out server.crt",
    );
    let (_single, single_url) = certificates.redis();
    let (_cluster, cluster_url) = cluster_over_tls(&certificates);
    let (_sentinel, sentinel_url) = sentinel_over_tls(&certificates);
    for url in [single_url, cluster_url, sentinel_url] {
        let mut deployment = with_redis(url.clone());
        assert_certificate_is_refused(&deployment).await;
        deployment.redis_url = Some(url + "#insecure");
        assert_redis_is_used(&deployment, "insecure").await;
    }
}

/// Uses the cache, the lock and daily IDs as the documented user, on `servers` behind `url`.
async fn the_documented_user_can_do_everything(servers: &[RedisServer], url: &str) {
    let command: Vec<_> = documented("ACL SETUSER").split_whitespace().collect();
    for server in servers {
        assert_eq!(server.cli(&command), "OK");
    }
    let deployment = with_redis(url.replace("://", "://snowlink:PASSWORD@"));
    let nodes = without_memory(&deployment);
    let admin = nodes[0].token(&deployment.user("admin"));
    served_by_redis(&admin, &round_trip(&nodes, "first").await).await;
    assert_distinct(draw(&admin, "daily", 10).await);
    let has_freed_a_lock = || servers.iter().any(|server| server.calls("del") > 0);
    within(10, "a lock is freed", async || {
        round_trip(&nodes, rand::random::<u64>()).await;
        has_freed_a_lock()
    })
    .await;
    becomes(&admin, &[]).await;

    for server in servers {
        assert!(server.cli(&["client", "list"]).contains("user=snowlink"));
        let log = server.cli(&["acl", "log", "128"]);
        let lines: Vec<_> = log.lines().collect();
        let mut denied = lines.windows(2).filter(|pair| pair[0] == "object").map(|pair| pair[1]);
        assert!(denied.all(|command| command == "client|setinfo"), "{log}");
    }
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn the_documented_acl_is_enough_in_every_topology() {
    let single = [RedisServer::started()];
    the_documented_user_can_do_everything(&single, &format!("{}/1", single[0].url())).await;

    let cluster = Cluster::started();
    the_documented_user_can_do_everything(&cluster.masters, &cluster.url()).await;

    let watched = Sentinels::started();
    let master = std::slice::from_ref(&watched.master);
    the_documented_user_can_do_everything(master, &watched.url()).await;
}
