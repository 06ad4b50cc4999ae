//! TLS to Postgres and Redis, and certificates that must not be believed.

use super::{becomes, round_trip, served_by_redis, with_redis, without_memory};
use crate::harness::Deployment;
use crate::harness::servers::{Certificates, PostgresServer};

#[test]
#[ignore = "needs Postgres and openssl: tests/run"]
fn each_sslmode_checks_what_libpq_would() {
    let (own, foreign) = (Certificates::new(), Certificates::new());
    let (own_root, foreign_root) = (own.path("ca.crt"), foreign.path("ca.crt"));
    let mut postgres = PostgresServer::started();
    let mut deployment = Deployment::on(&postgres.url(), None);
    let url = deployment.database_url.clone();
    let mut check = |host: &str, options: &str, refusal: Option<&str>| {
        deployment.database_url = format!("{}?{options}", url.replace("127.0.0.1", host));
        let args = ["shorten", "https://example.com/"];
        match refusal {
            None => assert!(deployment.run(&args).starts_with("http://")),
            Some(cause) => {
                let said = deployment.refuse(&args);
                assert!(said.contains(cause), "{options}: {said}");
            }
        }
    };
    check("127.0.0.1", "sslmode=disable", None);
    check("127.0.0.1", "sslmode=prefer", None);
    check("127.0.0.1", "sslmode=require", Some("TLS"));

    postgres.require_tls(&own);
    check("127.0.0.1", "sslmode=disable", Some("no encryption"));
    for mode in ["allow", "prefer", "require"] {
        check("127.0.0.1", &format!("sslmode={mode}"), None);
    }
    for mode in ["require", "verify-ca", "verify-full"] {
        let trusting = |root| format!("sslmode={mode}&sslrootcert={root}");
        check("127.0.0.1", &trusting(&own_root), None);
        check("127.0.0.1", &trusting(&foreign_root), Some("certificate"));
        check("localhost", &trusting(&own_root), (mode == "verify-full").then_some("certificate"));
    }
    check("127.0.0.1", "sslmode=verify-full", Some("certificate"));
}

#[tokio::test]
#[ignore = "needs Postgres, Redis and openssl: tests/run"]
async fn redis_is_used_over_tls_only_with_a_trusted_certificate() {
    let certificates = Certificates::new();
    let (redis, url) = certificates.redis();
    let mut deployment = with_redis(url);
    let wary = without_memory(&deployment);
    round_trip(&wary, "untrusted").await;
    becomes(&wary[0], &["redis", "daily ids"]).await;
    assert_eq!(redis.cli(&["dbsize"]), "0");

    deployment.env.push(("SSL_CERT_FILE".into(), certificates.path("ca.crt")));
    let nodes = without_memory(&deployment);
    let key = round_trip(&nodes, "trusted").await;
    served_by_redis(&nodes[1].token(&deployment.user("admin")), &key).await;
}
