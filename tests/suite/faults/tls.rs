//! TLS to Postgres, and certificates that must not be believed.

use crate::harness::Deployment;
use crate::harness::servers::{Certificates, PostgresServer};

const COMMAND: &[&str] = &["shorten", "https://example.com/"];

/// One database, reached by several URLs.
struct Database {
    deployment: Deployment,
    url: String,
}

impl Database {
    fn on(postgres: &PostgresServer) -> Self {
        let deployment = Deployment::on(&postgres.url(), None);
        Self { url: deployment.database_url.clone(), deployment }
    }

    fn at(&mut self, host: &str, options: &str) -> &Deployment {
        self.deployment.database_url = format!("{}?{options}", self.url.replace("127.0.0.1", host));
        &self.deployment
    }

    fn accepts(&mut self, host: &str, options: &str) {
        assert!(self.at(host, options).run(COMMAND).starts_with("http://"));
    }

    #[track_caller]
    fn refuses(&mut self, host: &str, options: &str, cause: &str) {
        let said = self.at(host, options).refuse(COMMAND);
        assert!(said.contains(cause), "{options}: {said}");
    }

    fn set_variable(&mut self, name: &str, value: &str) {
        self.deployment.env.push((name.into(), value.into()));
    }
}

fn trusting(mode: &str, certificates: &Certificates, file: &str) -> String {
    format!("sslmode={mode}&sslrootcert={}", certificates.path(file))
}

/// A version 1 certificate for `localhost`, as the commands in PostgreSQL's manual make it. The
/// server sends `issuer.crt` too, which is `ca` or an `intermediate` that `ca` has signed.
/// Newer releases of OpenSSL make version 1 only with `-x509v1`.
fn version_1(issuer: &str, root_options: &str) -> Certificates {
    Certificates::made_by(&format!(
        "openssl req -x509 -nodes -subj /CN=root -keyout ca.key -out ca.crt {root_options}
         openssl req -x509 -nodes -subj /CN=intermediate -keyout intermediate.key \
             -out intermediate.crt -CA ca.crt -CAkey ca.key
         openssl req -new -nodes -subj /CN=localhost -keyout server.key -out server.csr
         if openssl req -help 2>&1 | grep x509v1; then
             sign='openssl req -x509v1 -config /dev/null'
         else
             sign='openssl x509 -req -CAcreateserial'
         fi
         $sign -in server.csr -days 2 -CA {issuer}.crt -CAkey {issuer}.key -out server.crt
         openssl x509 -in server.crt -text | grep 'Version: 1'
         cat {issuer}.crt >> server.crt"
    ))
}

#[test]
#[ignore = "needs Postgres and openssl: tests/run"]
fn each_sslmode_checks_what_libpq_would() {
    let own = Certificates::new();
    let foreign = Certificates::new();
    let mut postgres = PostgresServer::started();
    let mut database = Database::on(&postgres);
    database.accepts("127.0.0.1", "sslmode=disable");
    database.accepts("127.0.0.1", "sslmode=prefer");
    database.refuses("127.0.0.1", "sslmode=require", "TLS");

    postgres.require_tls(&own, "TLSv1.3");
    database.refuses("127.0.0.1", "sslmode=disable", "no encryption");
    for mode in ["allow", "prefer", "require"] {
        database.accepts("127.0.0.1", &format!("sslmode={mode}"));
    }
    for mode in ["require", "verify-ca", "verify-full"] {
        database.accepts("127.0.0.1", &trusting(mode, &own, "ca.crt"));
        database.refuses("127.0.0.1", &trusting(mode, &foreign, "ca.crt"), "certificate");
    }
    database.accepts("localhost", &trusting("require", &own, "ca.crt"));
    database.accepts("localhost", &trusting("verify-ca", &own, "ca.crt"));
    database.refuses("localhost", &trusting("verify-full", &own, "ca.crt"), "not valid for name");
    database.refuses("127.0.0.1", "sslmode=verify-full", "certificate");
    database.accepts("", &format!("hostaddr=127.0.0.1&{}", trusting("require", &own, "ca.crt")));

    database.set_variable("PGSSLMODE", "verify-full");
    database.set_variable("PGSSLROOTCERT", &foreign.path("ca.crt"));
    database.refuses("127.0.0.1", "", "certificate");
    database.accepts("127.0.0.1", "sslmode=prefer");
    database.accepts("127.0.0.1", &format!("sslrootcert={}", own.path("ca.crt")));
}

#[test]
#[ignore = "needs Postgres and openssl: tests/run"]
fn the_systems_roots_always_mean_verify_full() {
    let certificates = Certificates::new();
    let mut postgres = PostgresServer::started();
    let mut database = Database::on(&postgres);
    database.refuses("127.0.0.1", "sslrootcert=system", "TLS");
    postgres.require_tls(&certificates, "TLSv1.3");
    database.refuses("127.0.0.1", "sslrootcert=system", "certificate");

    database.set_variable("SSL_CERT_FILE", &certificates.path("ca.crt"));
    for mode in ["", "sslmode=require", "sslmode=verify-ca", "sslmode=verify-full"] {
        let options = format!("sslrootcert=system&{mode}");
        database.accepts("127.0.0.1", &options);
        database.refuses("localhost", &options, "not valid for name");
    }
    for mode in ["disable", "allow", "prefer"] {
        let options = format!("sslrootcert=system&sslmode={mode}");
        database.refuses("127.0.0.1", &options, "use sslmode=verify-full");
    }
}

#[test]
#[ignore = "needs Postgres and openssl: tests/run"]
fn a_version_1_certificate_is_checked_against_the_authority_that_signed_it() {
    let own = version_1("ca", "");
    let foreign = version_1("ca", "");
    let mut postgres = PostgresServer::started();
    let mut database = Database::on(&postgres);
    for version in ["TLSv1.2", "TLSv1.3"] {
        postgres.require_tls(&own, version);
        database.accepts("localhost", "sslmode=prefer");
        database.accepts("localhost", "sslmode=require");
        for mode in ["require", "verify-ca", "verify-full"] {
            database.accepts("localhost", &trusting(mode, &own, "ca.crt"));
            database.refuses("localhost", &trusting(mode, &foreign, "ca.crt"), "version 1");
        }
        database.accepts("127.0.0.1", &trusting("verify-ca", &own, "ca.crt"));
        database.refuses("127.0.0.1", &trusting("verify-full", &own, "ca.crt"), "common name");
    }
}

#[test]
#[ignore = "needs Postgres and openssl: tests/run"]
fn a_version_1_certificate_is_refused_if_expired_or_signed_indirectly_or_under_constraints() {
    let mut postgres = PostgresServer::started();
    let mut database = Database::on(&postgres);

    let mut in_future = Database::on(&postgres);
    in_future.deployment.set_clock("+3d");
    let short_lived = version_1("ca", "");
    postgres.require_tls(&short_lived, "TLSv1.3");
    in_future.refuses("localhost", &trusting("verify-ca", &short_lived, "ca.crt"), "Expired");

    let constrained = version_1("ca", "-addext 'nameConstraints=permitted;DNS:example.com'");
    postgres.require_tls(&constrained, "TLSv1.3");
    database.refuses("localhost", &trusting("verify-full", &constrained, "ca.crt"), "version 1");

    let chained = version_1("intermediate", "");
    postgres.require_tls(&chained, "TLSv1.3");
    database.refuses("localhost", &trusting("verify-ca", &chained, "ca.crt"), "put the authority");
    database.accepts("localhost", &trusting("verify-full", &chained, "intermediate.crt"));
}

#[test]
#[ignore = "needs Postgres and openssl: tests/run"]
fn the_common_name_counts_only_without_alternative_names() {
    let mut postgres = PostgresServer::started();
    let mut database = Database::on(&postgres);
    let request = "openssl req -x509 -nodes -subj /CN=localhost -keyout server.key -out server.crt";

    let plain = Certificates::made_by(request);
    postgres.require_tls(&plain, "TLSv1.3");
    let options = trusting("verify-full", &plain, "server.crt");
    database.accepts("localhost", &options);
    database.refuses("127.0.0.1", &options, "no subjectAltName");

    let named = Certificates::made_by(&format!("{request} -addext subjectAltName=DNS:other"));
    postgres.require_tls(&named, "TLSv1.3");
    let options = trusting("verify-full", &named, "server.crt");
    database.refuses("localhost", &options, "not valid for name");
}
