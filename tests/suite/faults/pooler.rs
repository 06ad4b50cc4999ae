//! Postgres behind PgBouncer.

use super::{round_trip, without_memory};
use crate::harness::Deployment;
use crate::harness::servers::{PgBouncer, PostgresServer};

const LEFTOVERS: &str = "
    SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
    UNION ALL SELECT name FROM pg_prepared_statements
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'";

#[test]
#[ignore = "needs Postgres and PgBouncer: tests/run"]
fn a_pooler_that_shares_sessions_is_refused_and_keeps_nothing() {
    let postgres = PostgresServer::started();
    for settings in [
        "pool_mode = transaction",
        "pool_mode = transaction\ndefault_pool_size = 1",
        "pool_mode = transaction\nserver_round_robin = 1",
        "pool_mode = statement",
    ] {
        let pooler = PgBouncer::to(&postgres, settings);
        let deployment = Deployment::on(&pooler.url(), None);
        // Overlapping queries make the pooler open two sessions, if it may.
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| deployment.sql("SELECT pg_sleep(0.5)"));
            }
        });
        for _ in 0..2 {
            let said = deployment.refuse(&["user", "list"]);
            assert!(
                said.contains("not supported") && said.contains("pool_mode = session"),
                "{said}"
            );
            assert_eq!(deployment.sql(LEFTOVERS), "", "{settings}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Postgres and PgBouncer: tests/run"]
async fn a_pooler_in_session_mode_works() {
    let postgres = PostgresServer::started();
    let pooler = PgBouncer::to(&postgres, "pool_mode = session\ndefault_pool_size = 40");
    let deployment = Deployment::on(&pooler.url(), None);
    round_trip(&without_memory(&deployment), "pooled").await;
}

#[test]
#[ignore = "needs Postgres and PgBouncer: tests/run"]
fn a_pooler_in_session_mode_may_have_only_one_session_free() {
    let postgres = PostgresServer::started();
    let pooler = PgBouncer::to(&postgres, "pool_mode = session\ndefault_pool_size = 1");
    let deployment = Deployment::on(&pooler.url(), None);
    deployment.run(&["user", "list"]);
    assert_eq!(deployment.sql(LEFTOVERS), "");
}
