//! A `DATABASE_URL` with several hosts, while one of them fails.

use crate::harness::process::free_port;
use crate::harness::servers::{PgBouncer, PostgresServer};
use crate::harness::{Deployment, Node, at_once, within};

/// A new database on `postgres`, and a deployment that looks for it on each of `ports`.
fn on_ports(postgres: &PostgresServer, ports: &[u16]) -> Deployment {
    let mut deployment = Deployment::on(&postgres.url(), None);
    let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    let own_host = format!("127.0.0.1:{}", postgres.port);
    deployment.database_url = deployment.database_url.replace(&own_host, &hosts.join(","));
    deployment
}

async fn can_write_again(node: &Node) {
    within(60, "a create succeeds", async || {
        node.shorten(&format!("https://example.com/{}", rand::random::<u64>())).await.status == 201
    })
    .await;
}

/// PgBouncers are further ways to one database, which can be frozen alone.
fn two_poolers(postgres: &PostgresServer) -> [PgBouncer; 2] {
    [(); 2].map(|()| PgBouncer::to(postgres, "pool_mode = session"))
}

#[tokio::test]
#[ignore = "needs Postgres and PgBouncer: tests/run"]
async fn hosts_that_are_frozen_at_start_cost_no_request_anything() {
    let postgres = PostgresServer::started();
    let frozen = two_poolers(&postgres);
    frozen.iter().for_each(PgBouncer::freeze);
    // Trying both again would take longer than a request may wait.
    let deployment = on_ports(&postgres, &[frozen[0].port, frozen[1].port, postgres.port]);
    let node = deployment.start(&[]);
    at_once(40, 8, async |n| node.shorten(&format!("https://example.com/{n}")).await.is(201)).await;
    assert!(node.log().contains(&format!("127.0.0.1 port {}", frozen[0].port)));
}

#[tokio::test]
#[ignore = "needs Postgres and PgBouncer: tests/run"]
async fn a_running_node_passes_over_hosts_that_freeze() {
    let postgres = PostgresServer::started();
    let poolers = two_poolers(&postgres);
    let deployment = on_ports(&postgres, &[poolers[0].port, poolers[1].port, postgres.port]);
    let node = deployment.start(&[]);
    node.shorten("https://example.com/before").await.is(201);
    poolers.iter().for_each(PgBouncer::freeze);
    can_write_again(&node).await;
}

#[tokio::test]
#[ignore = "needs Postgres: tests/run"]
async fn a_node_that_fell_back_on_a_standby_returns_to_the_primary() {
    let mut primary = PostgresServer::started();
    let standby = primary.standby();
    let deployment = on_ports(&primary, &[primary.port, standby.port]);
    let node = deployment.start(&[]);
    node.shorten("https://example.com/before").await.is(201);

    primary.kill();
    let on_standby = "pg_stat_activity WHERE application_name = 'snowlink'";
    within(30, "the node is on the standby", async || deployment.count(on_standby) > 0).await;
    primary.start();
    can_write_again(&node).await;
}

#[test]
#[ignore = "needs Postgres: tests/run"]
fn a_start_that_reaches_no_host_names_each_with_its_cause() {
    let postgres = PostgresServer::started();
    let closed = free_port();
    let deployment = on_ports(&postgres, &[postgres.port, closed]);
    postgres.freeze();
    let said = deployment.refuse(&["user", "list"]);
    assert!(said.contains(&format!("port {}: no answer in time", postgres.port)), "{said}");
    assert!(said.contains(&format!("port {closed}: Connection refused")), "{said}");
}
