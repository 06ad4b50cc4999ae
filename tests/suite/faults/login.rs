//! Reaching Postgres with libpq's variables, over a Unix socket, and with too few rights.

use crate::harness::Deployment;
use crate::harness::servers::PostgresServer;

const COMMAND: &[&str] = &["shorten", "https://example.com/"];

fn deployment(url: &str, variables: &[(&str, &str)]) -> Deployment {
    let env = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Deployment { database_url: url.into(), env, ..Deployment::sqlite() }
}

#[track_caller]
fn assert_refused(deployment: &Deployment, cause: &str) {
    let said = deployment.refuse(COMMAND);
    assert!(said.contains(cause), "{said}");
}

#[test]
#[ignore = "needs Postgres: tests/run"]
fn variables_fill_in_what_the_url_leaves_out() {
    let mut postgres = PostgresServer::started();
    let superuser = Deployment::on(&postgres.url(), None);
    superuser.sql("CREATE USER app PASSWORD 'p@ss %41'");
    superuser.sql("CREATE DATABASE links OWNER app");
    postgres.reconfigure("", "host all app 127.0.0.1/32 scram-sha-256");

    let port = postgres.port.to_string();
    let right = [
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGUSER", "app"),
        ("PGPASSWORD", "p@ss %41"),
        ("PGDATABASE", "links"),
    ];
    let link = deployment("postgres://", &right).run(COMMAND);
    assert_refused(&deployment("postgres:///absent", &right), "\"absent\" does not exist");
    assert_refused(&deployment("postgres://:wrong@", &right), "password authentication failed");
    assert_refused(&deployment("postgres://", &right[..3]), "password missing");

    let url = format!("postgres://app:p%40ss%20%2541@127.0.0.1:{port}/links");
    assert_eq!(deployment(&url, &right.map(|(name, _)| (name, "wrong"))).run(COMMAND), link);
    assert_refused(&deployment(&url, &[("PGSSLMODE", "require")]), "TLS");
    let read_only = ("PGOPTIONS", "-c default_transaction_read_only=on");
    assert_refused(&deployment(&url, &[read_only]), "read-only");
}

#[test]
#[ignore = "needs Postgres: tests/run"]
fn a_url_without_a_host_uses_a_unix_socket_and_no_tls() {
    let mut postgres = PostgresServer::started();
    let folder = "/tmp";
    postgres.reconfigure(&format!("unix_socket_directories = '{folder}'"), "local all all trust");
    let port = postgres.port.to_string();
    let variables = [("PGPORT", &*port), ("PGUSER", "snowlink"), ("PGSSLMODE", "verify-full")];
    let link = deployment("postgres:///postgres", &variables).run(COMMAND);
    let url = format!("postgres:///postgres?host={folder}");
    assert_eq!(deployment(&url, &variables).run(COMMAND), link);
    assert_refused(
        &deployment("postgres:///postgres?host=/absent", &variables),
        "/absent/.s.PGSQL",
    );
}

#[test]
#[ignore = "needs Postgres: tests/run"]
fn a_user_who_does_not_own_the_database_is_told_what_to_run() {
    let postgres = PostgresServer::started();
    let superuser = Deployment::on(&postgres.url(), None);
    // The limit also leaves no room for the second connection that looks for a pooler.
    superuser.sql("CREATE USER \"the-app\" CONNECTION LIMIT 1");
    let app = deployment(&superuser.database_url.replace("snowlink@", "the-app@"), &[]);

    let said = app.refuse(COMMAND);
    assert!(
        said.contains("permission denied") && said.contains("has to own the database"),
        "{said}"
    );
    superuser.sql("REVOKE ALL ON SCHEMA public FROM PUBLIC");
    assert_refused(&app, "has to own the database");

    superuser.sql(said.split_once("run: ").unwrap().1);
    superuser.sql("ALTER USER \"the-app\" CONNECTION LIMIT -1");
    app.run(COMMAND);
}
