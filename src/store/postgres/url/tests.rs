//! The forms of a URL, and which variables fill its gaps.

use tokio_postgres::config::TargetSessionAttrs;

use super::PostgresUrl;

fn parse(url: &str, variables: &[(&str, &str)]) -> Result<PostgresUrl, String> {
    let read = |wanted: &str| variables.iter().find(|(name, _)| *name == wanted);
    PostgresUrl::parse(url, |name| read(name).map(|(_, value)| (*value).into()))
}

fn hosts(url: &str, variables: &[(&str, &str)]) -> String {
    let hosts = parse(url, variables).unwrap().hosts;
    hosts.into_iter().map(|host| host.name).collect::<Vec<_>>().join(", ")
}

#[test]
fn hosts_and_ports_are_paired() {
    for (url, expected) in [
        ("postgres://a/db", "a port 5432"),
        ("postgres://a:1,b,[::1]:3/db", "a port 1, b port 5432, ::1 port 3"),
        ("postgres://a/db?port=1", "a port 1"),
        ("postgres:///db?host=a,b&port=1", "a port 1, b port 1"),
        ("postgres:///db?host=a&port=1&host=b&port=2", "a port 1, b port 2"),
        ("postgres://?hostaddr=127.0.0.1", "127.0.0.1 port 5432"),
        ("postgres://%2Frun%2Fpg:1/db", "/run/pg/.s.PGSQL.1"),
        ("postgres://me@:1/db?host=/sql/a:b", "/sql/a:b/.s.PGSQL.1"),
        ("postgres://:1/db", "/var/run/postgresql/.s.PGSQL.1"),
    ] {
        assert_eq!(hosts(url, &[]), expected, "{url}");
    }
}

#[test]
fn variables_fill_only_what_the_url_leaves_out() {
    let variables = [("PGHOST", "x,y"), ("PGPORT", "9")];
    assert_eq!(hosts("postgres:///db", &variables), "x port 9, y port 9");
    assert_eq!(hosts("postgres://a/db", &variables), "a port 9");
    assert_eq!(hosts("postgres://a:1/db", &variables), "a port 1");
    assert_eq!(hosts("postgres://a,b/db", &variables), "a port 5432, b port 5432");
    assert_eq!(hosts("postgres://a/db", &[("PGPORT", ""), ("PGSSLMODE", "")]), "a port 5432");
}

#[test]
fn a_primary_is_a_host_that_takes_writes() {
    let parsed = parse("postgres://a/db", &[("PGTARGETSESSIONATTRS", "primary")]).unwrap();
    assert_eq!(parsed.hosts[0].config.get_target_session_attrs(), TargetSessionAttrs::ReadWrite);
}

#[test]
fn a_password_may_hold_anything() {
    for (url, expected) in [
        ("postgres://me:a/b?c=d&e:f#@host/db?sslmode=verify-ca", &b"a/b?c=d&e:f#"[..]),
        ("postgres://me:%40%FF+@host/db", b"@\xFF+"),
        ("postgres:///db?password=a@b", b"a@b"),
        ("postgres://me:@host/db", b"%40 from the variable"),
    ] {
        let parsed = parse(url, &[("PGPASSWORD", "%40 from the variable")]).unwrap();
        assert_eq!(parsed.hosts[0].config.get_password(), Some(expected), "{url}");
    }
}

#[test]
fn errors_name_the_cause_and_no_password() {
    for (url, cause) in [
        ("postgres://me:a@secret@host/db", "%40"),
        ("postgres://me:secret/db", "port is not a number"),
        ("postgres://a,b,c/db?port=1,2", "one for each host"),
        ("postgres://a,b/db?hostaddr=127.0.0.1", "one hostaddr for each host"),
        ("postgres://a/db?sslcert=secret", "unknown option `sslcert`"),
        ("postgres://a/db?secret", "has no ="),
    ] {
        let error = parse(url, &[]).err().unwrap();
        assert!(error.contains(cause) && !error.contains("secret"), "{url}: {error}");
    }
    let error = parse("postgres://a/db", &[("PGSSLMODE", "on")]).err().unwrap();
    assert!(error.contains("sslmode is one of") && error.contains("PGSSLMODE"), "{error}");
}
