//! The command line: its commands, its settings, its logs and how it stops.

use nix::sys::signal::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::harness::{Deployment, Value, json, sleep, within};

on_both_stores!(shorten_and_decode_work_beside_a_running_server);

async fn shorten_and_decode_work_beside_a_running_server(deployment: Deployment) {
    let node = deployment.start(&[]);
    let short = deployment.run(&["shorten", "example.com/cli", "--base-url", &node.url]);
    let key = short.strip_prefix(&format!("{}/", node.url)).unwrap();
    node.visit(key).await.leads_to("https://example.com/cli");
    assert_eq!(
        deployment.run(&["shorten", "example.com/cli"]),
        format!("http://127.0.0.1:8080/{key}")
    );

    let decoded = deployment.run(&["id", "decode", key]);
    let field = |name| decoded.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    assert_eq!(
        (field("scheme: "), field("worker: "), field("sequence: ")),
        ("snowflake", "0", "0")
    );
    let age = jiff::Timestamp::now().duration_since(field("time: ").parse().unwrap());
    assert!((0..60).contains(&age.as_secs()), "{decoded}");

    let wide = deployment.run(&[
        "--id-scheme",
        "snowflake64",
        "--datacenter",
        "9",
        "shorten",
        "example.com/wide",
    ]);
    assert!(deployment.run(&["id", "decode", &wide]).ends_with("datacenter: 9\nserver: 0"));
    assert!(deployment.refuse(&["id", "decode", "nothing"]).contains("No link has the key"));
    assert!(deployment.refuse(&["shorten", "javascript:1"]).contains("not allowed"));
}

#[test]
fn a_bad_setting_stops_the_start_with_one_line_and_no_secret() {
    let deployment = Deployment::sqlite();
    for (flag, value) in [
        ("--listen", "nowhere"),
        ("--database-url", "mysql://me:hunter2@127.0.0.1/db"),
        ("--database-url", "postgres://me:hunter2@127.0.0.1/db?sslmode=sure"),
        ("--database-url", "sqlite:no/such/folder.db"),
        ("--redis-url", "memcached://:hunter2@127.0.0.1"),
        ("--redis-url", "redis+sentinel://127.0.0.1:1/main?password=hunter2"),
        ("--redis-url", "redis+cluster://:hunter2@127.0.0.1:1/3"),
        ("--id-redis-urls", "redis://:hunter2@127.0.0.1:port"),
        ("--base-url", "s.example.com"),
        ("--id-scheme", "random"),
        ("--id-scheme", "daily"),
        ("--min-key-length", "3"),
        ("--datacenter", "32"),
        ("--anonymous", "perhaps"),
        ("--anonymous-rate", "-1"),
        ("--trusted-proxies", "10.0.0.0/33"),
        ("--extra-schemes", "ftp,javascript"),
        ("--geoip", "missing.mmdb"),
    ] {
        let mut command = deployment.command(&[flag, value]);
        let output = command.env("SNOWLINK_LISTEN", "127.0.0.1:0").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        let is_missing_file = ["sqlite:no/such/folder.db", "missing.mmdb"].contains(&value);
        let status = if is_missing_file { 1 } else { 2 };
        assert_eq!((output.status.code(), message.lines().count()), (Some(status), 1), "{message}");
        assert!(message.contains(flag) && !message.contains("hunter2"), "{flag}: {message}");
    }
    assert!(!deployment.path("snowlink.db").exists());
    let help = deployment
        .command(&["--help"])
        .env("REDIS_URL", "redis://:hunter2@127.0.0.1")
        .output()
        .unwrap();
    assert!(!String::from_utf8(help.stdout).unwrap().contains("hunter2"));
}

#[test]
#[ignore = "needs Postgres and Redis: tests/run"]
fn a_database_that_cannot_hold_every_key_is_refused() {
    let mut deployment = Deployment::postgres();
    let name = deployment.database_url.rsplit('/').next().unwrap();
    deployment.sql(&format!("CREATE DATABASE {name}_latin ENCODING 'LATIN1' TEMPLATE template0"));
    deployment.database_url += "_latin";
    assert!(deployment.refuse(&["shorten", "example.com"]).contains("LATIN1, and has to be UTF8"));
}

#[test]
fn only_commands_that_add_something_create_the_database() {
    let deployment = Deployment::sqlite();
    let file = deployment.path("snowlink.db").display().to_string();
    assert!(
        deployment.refuse(&["token", "create", "x"]).contains(&format!("no database at {file}"))
    );
    let made = deployment.feed(&["shorten", "example.com"], b"");
    assert!(String::from_utf8(made.stderr).unwrap().contains(&file));
}

#[test]
fn completions_need_no_database() {
    let deployment = Deployment { database_url: "mysql://other".into(), ..Deployment::sqlite() };
    for shell in ["bash", "zsh", "fish"] {
        assert!(deployment.run(&["completions", shell]).contains("memory-cache"));
    }
}

#[test]
fn a_likely_slip_gets_the_command_that_was_meant() {
    let deployment = Deployment::sqlite();
    assert!(deployment.refuse(&["https://example.com/"]).contains("snowlink shorten URL"));
    assert!(deployment.refuse(&["export", "links.csv"]).contains("snowlink export > FILE"));
    assert!(!deployment.refuse(&["export", "--formt", "csv"]).contains("stdout"));
}

#[test]
fn the_settings_reference_matches_the_code() {
    let help = Deployment::sqlite().run(&["serve", "--help"]);
    let reference = include_str!("../../docs/settings.md");
    let settings = help.split_once("Settings:").unwrap().1.split("\n      --").skip(1);
    let mut flags = Vec::new();
    for setting in settings {
        let setting = setting.split_whitespace().collect::<Vec<_>>().join(" ");
        let note =
            |start| setting.split_once(start).and_then(|(_, rest)| rest.split([']', '=']).next());
        let flag = setting.split(' ').next().unwrap().to_owned();
        let row = reference.lines().find(|row| row.starts_with(&format!("| `--{flag}` |")));
        let cells: Vec<_> =
            row.unwrap_or_else(|| panic!("--{flag} is not documented")).split('|').collect();
        assert_eq!(cells[2].trim(), format!("`{}`", note("[env: ").unwrap()));
        if let Some(default) = note("[default: ").filter(|text| !text.contains(' ')) {
            assert_eq!(cells[3].trim(), format!("`{default}`"), "--{flag}");
        }
        flags.push(flag);
    }
    assert_eq!(reference.lines().filter(|row| row.starts_with("| `--")).count(), flags.len());
}

#[tokio::test]
async fn logs_are_structured_and_hold_no_secret() {
    let deployment = Deployment::sqlite();
    let token = deployment.user("admin");
    let mut node = deployment.start(&["--log-format", "json", "--log-level", "debug"]);
    let fields =
        json!({"url": "https://example.com/?secret=1", "key": "secret-key", "forward_query": true});
    node.token(&token).create(fields).await;
    node.visit("secret-key?secret=2").await.is(301);
    assert!(node.end(Signal::SIGTERM).success());

    let log = node.log();
    assert!(!log.contains("secret") && !log.contains(&token), "{log}");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["route"] == "/{key}" && line["status"] == 301), "{log}");
}

#[tokio::test]
async fn a_stop_signal_lets_a_request_under_way_finish() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let deployment = Deployment::sqlite();
        let mut node = deployment.start(&[]);
        let body = r#"{"url": "https://example.com/"}"#;
        let head = format!(
            "POST /shorten HTTP/1.1\r\nhost: test\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        let mut stream = node.connect().await;
        stream.write_all(head.as_bytes()).await.unwrap();
        // This also leaves an idle connection, which must not hold the stop up.
        node.get("/-/healthy").await.is(200);
        sleep(200).await;
        node.signal(signal);
        within(5, "the signal", async || node.log().contains("stopping")).await;

        stream.write_all(body.as_bytes()).await.unwrap();
        let mut answer = [0; 12];
        stream.read_exact(&mut answer).await.unwrap();
        assert_eq!(&answer, b"HTTP/1.1 201");
        within(5, "the stop", async || node.log().contains("stopped")).await;
        assert!(node.end(signal).success());
        assert!(!deployment.path("snowlink.db-wal").exists(), "one file holds all the data");
    }
}

#[tokio::test]
async fn an_open_server_with_a_public_address_warns() {
    let deployment = Deployment::sqlite();
    let warns = |args: &[&str]| deployment.start(args).log().contains("anyone who can reach");
    assert!(!warns(&[]));
    assert!(warns(&["--base-url", "https://s.example"]));
    assert!(!warns(&["--base-url", "https://s.example", "--anonymous", "false"]));
}
