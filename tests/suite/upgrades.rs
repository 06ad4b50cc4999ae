//! What lets nodes of two releases share a database. `release/` tests past releases themselves.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::harness::process::Process;
use crate::harness::{Deployment, json, within};

on_both_stores!(
    an_option_of_a_later_release_outlives_edits_and_exports_but_not_a_purge,
    keys_that_an_older_node_wrote_are_found_and_protected
);

async fn an_option_of_a_later_release_outlives_edits_and_exports_but_not_a_purge(
    deployment: Deployment,
) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    let key = user.create(json!({"url": "example.com/old", "title": "t"})).await;
    deployment.sql(r#"UPDATE links SET options = '{"colour":"red"}'"#);

    user.patch(&key, json!({"url": "example.com/new", "forward_query": true})).await.is(200);
    node.visit(&key).await.leads_to("https://example.com/new");
    assert_eq!(deployment.sql("SELECT options FROM links"), r#"{"colour":"red"}"#);

    let export = deployment.run(&["export", "--format", "jsonl"]);
    assert!(export.contains(r#""colour":"red""#), "{export}");
    let import = Deployment::sqlite().feed(&["import", "-"], export.as_bytes());
    assert!(String::from_utf8_lossy(&import.stderr).contains("unknown field `colour`"));

    user.send("DELETE", &format!("/api/v1/links/{key}?purge=true")).await.is(204);
    assert_eq!(deployment.count("links WHERE options IS NULL"), 1);
}

async fn keys_that_an_older_node_wrote_are_found_and_protected(deployment: Deployment) {
    let token = deployment.user("user");
    // More than a lookup reads of the keys without a skeleton.
    let rows: String = (0..2500).map(|n| format!("é{n}.,https://example.com/{n}\n")).collect();
    let file = format!("key,url\n{rows}❤️,https://example.com/heart\nplain-,https://example.com/");
    assert!(deployment.feed(&["import", "-"], file.as_bytes()).status.success());
    assert_eq!(deployment.count("keys_without_skeleton"), 0);
    deployment.sql("UPDATE link_keys SET skeleton = NULL");

    let node = deployment.start(&[]);
    let user = node.token(&token);
    let create = async |key| user.post("/shorten", json!({"url": "example.com", "key": key})).await;
    node.visit("❤").await.leads_to("https://example.com/heart");
    for key in ["é0", "é1250", "é2499"] {
        create(key).await.problem(409, "key_taken");
    }
    assert_eq!(deployment.count("link_keys WHERE skeleton IS NULL"), 1);

    for (key, near_miss) in [("☀️", "☀"), ("✈️", "✈")] {
        deployment.sql(&format!(
            "INSERT INTO link_keys (domain_id, key, link_id, origin, folded, retired)
             SELECT 0, '{key}', link_id, 'custom', '{key}', false FROM link_keys WHERE key = '❤️'"
        ));
        node.visit(near_miss).await.leads_to("https://example.com/heart");
        create(near_miss).await.problem(409, "key_taken");
    }
    within(10, "the upkeep", async || deployment.count("keys_without_skeleton") == 0).await;
    node.visit("☀!").await.leads_to("https://example.com/heart");
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_migration_that_waits_for_a_table_lets_other_queries_through() {
    let deployment = Deployment::postgres();
    deployment.run(&["shorten", "example.com"]);
    deployment.sql("ALTER TABLE links DROP COLUMN options");
    deployment.sql("DELETE FROM __diesel_schema_migrations WHERE version = '0002'");
    let locks = |is_granted: bool| {
        let here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        let on_links = "relation = 'links'::regclass";
        deployment
            .count(&format!("pg_locks WHERE {here} AND {on_links} AND granted = {is_granted}"))
    };

    // A reader holds the table as pg_dump does, until its input ends.
    let mut psql = Command::new("psql");
    psql.args(["--quiet", &deployment.database_url]).stdin(Stdio::piped());
    let mut reader = psql.spawn().unwrap();
    writeln!(reader.stdin.as_ref().unwrap(), "BEGIN; LOCK links IN ACCESS SHARE MODE;").unwrap();
    within(10, "the reader has its lock", async || locks(true) > 0).await;

    let mut command = deployment.command(&["user", "list"]);
    let migrating = command.stderr(Stdio::piped()).spawn().unwrap();
    within(30, "the migration waits", async || locks(false) > 0).await;
    let counted = deployment.sql("SET statement_timeout = '20s'; SELECT count(*) FROM links");
    assert_eq!(counted.lines().last(), Some("1"));

    assert!(reader.wait().unwrap().success());
    let migrated = migrating.wait_with_output().unwrap();
    assert!(migrated.status.success());
    assert!(String::from_utf8_lossy(&migrated.stderr).contains("waits for a table"));
    assert_eq!(deployment.count("links WHERE options IS NULL"), 1);
}

#[test]
#[ignore = "needs Postgres and Redis: tests/run"]
fn a_lock_timeout_is_known_by_its_code_in_any_language() {
    let deployment = Deployment::postgres();
    deployment.run(&["user", "list"]);
    deployment.sql("ALTER TABLE links DROP COLUMN options");
    deployment.sql("DELETE FROM __diesel_schema_migrations WHERE version = '0002'");
    // Not every build of PostgreSQL has translations, so a trigger words the error, once.
    deployment.sql(
        "CREATE SEQUENCE tries;
         CREATE FUNCTION time_out() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
             IF nextval('tries') = 1 THEN
                 RAISE lock_not_available USING MESSAGE = 'Zeitüberschreitung einer Sperre';
             END IF;
         END $$;
         CREATE EVENT TRIGGER time_out ON ddl_command_start WHEN TAG IN ('ALTER TABLE')
         EXECUTE FUNCTION time_out()",
    );
    let migrated = deployment.feed(&["user", "list"], b"");
    let said = String::from_utf8_lossy(&migrated.stderr);
    assert!(migrated.status.success() && said.contains("waits for a table"), "{said}");
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_start_waits_for_an_older_releases_migration_lock_and_names_its_holder() {
    let deployment = Deployment::postgres();
    let mut psql = Command::new("psql");
    psql.args(["--quiet", &deployment.database_url]).stdin(Stdio::piped()).stdout(Stdio::null());
    let holder = Process::spawn(&mut psql);
    let take_lock = format!("SELECT pg_advisory_lock({});", 0x736e_6f77_0000_0000_i64);
    writeln!(holder.0.stdin.as_ref().unwrap(), "{take_lock}").unwrap();
    let here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    let locks = format!("pg_locks WHERE locktype = 'advisory' AND {here}");
    within(10, "psql has the lock", async || deployment.count(&locks) == 1).await;
    let pid = deployment.sql(&format!("SELECT pid FROM {locks}"));

    let log = deployment.path("log");
    let mut command = deployment.command(&["user", "list"]);
    let mut waiting = Process::spawn(command.stderr(File::create(&log).unwrap()));
    let line = format!("waiting for the migration lock holder=\"server process {pid}\"");
    within(30, &line, async || std::fs::read_to_string(&log).unwrap().contains(&line)).await;
    assert_eq!(deployment.count("pg_tables WHERE schemaname = 'public'"), 0);

    deployment.sql(&format!("SELECT pg_terminate_backend({pid})"));
    assert!(waiting.0.wait().unwrap().success());
    assert_eq!(deployment.count("links"), 0);
}

#[test]
#[ignore = "needs Postgres and Redis: tests/run"]
fn each_migration_commits_alone_and_none_runs_beside_an_unknown_one() {
    let deployment = Deployment::postgres();
    deployment.run(&["user", "list"]);
    // `run_on` is the time at which the migration's transaction began.
    let transactions =
        deployment.count("(SELECT DISTINCT run_on FROM __diesel_schema_migrations) t");
    assert_eq!(transactions, deployment.count("__diesel_schema_migrations"));

    let foreign = Deployment::postgres();
    foreign.sql("CREATE TABLE __diesel_schema_migrations AS SELECT '2020'::varchar AS version");
    assert!(foreign.refuse(&["user", "list"]).contains("another program"));
    assert_eq!(foreign.count("pg_tables WHERE schemaname = 'public'"), 1);
}

#[test]
fn a_backup_leaves_an_older_database_and_its_copy_unmigrated() {
    let released =
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases/f6be7e6/sqlite/database.sqlite");
    let live = Deployment::sqlite();
    let copy = Deployment::sqlite();
    std::fs::copy(released, live.path("snowlink.db")).unwrap();
    live.run(&["backup", copy.path("snowlink.db").to_str().unwrap()]);
    for database in [&live, &copy] {
        assert_eq!(database.sql("SELECT version FROM __diesel_schema_migrations"), "0001");
    }
    assert_eq!(copy.count("links"), live.count("links"));
}

/// Each migration is one transaction, and a changed table stays locked against redirects to its end.
#[test]
fn no_migration_of_postgres_indexes_links_while_it_keeps_their_readers_out() {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations/postgres"));
    for folder in folders.unwrap().map(|entry| entry.unwrap().path()) {
        let sql = std::fs::read_to_string(folder.join("up.sql")).unwrap();
        let alters = sql.contains("ALTER TABLE links ") || sql.contains("ALTER TABLE link_keys ");
        let is_index_of_links = |statement: &str| {
            statement.contains("INDEX")
                && (statement.contains("ON links") || statement.contains("ON link_keys"))
        };
        assert!(!alters || !sql.split(';').any(is_index_of_links), "{}", folder.display());
    }
}
