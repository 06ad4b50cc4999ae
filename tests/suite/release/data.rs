//! A release's databases and its export open with today's code, and nothing in them has changed.

use super::answers::{Exchange, differences, full_export};
use super::saved::{Saved, Source};
use super::{body, read, releases};
use crate::harness::{Deployment, PASSWORD, json};

/// Makes four tests of each `async fn(Saved)`. Each goes through all pinned releases.
macro_rules! on_all_saved_data {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::*;

            on_all_saved_data!($test: sqlite_file, SqliteFile, sqlite);
            on_all_saved_data!($test: postgres_dump, PostgresDump, postgres);
            on_all_saved_data!($test: export_into_sqlite, Export, sqlite);
            on_all_saved_data!($test: export_into_postgres, Export, postgres);
        }
    )*};
    ($test:ident: $name:ident, $source:ident, $store:ident) => {
        #[tokio::test]
        #[ignore = "needs Postgres, Redis and libfaketime: tests/run"]
        async fn $name() {
            for release in releases() {
                $test(Saved::load(&release, Source::$source, Deployment::$store())).await;
            }
        }
    };
}

on_all_saved_data!(
    answers_are_those_of_the_release,
    passwords_tokens_and_sessions_work,
    shortening_a_shared_url_gives_its_old_key,
    new_ids_repeat_no_old_one,
    an_imported_file_is_already_here,
);

async fn answers_are_those_of_the_release(saved: Saved) {
    let released_export = body::json_lines(&read(&saved.folder.join("export.jsonl")));
    let todays_export = body::json_lines(&full_export(&saved));
    let mut changes = differences("snowlink export", &released_export, &todays_export);

    let node = saved.serve().await;
    let exchanges = read(&saved.folder.join("answers.jsonl"));
    assert!(!exchanges.is_empty());
    for line in exchanges.lines() {
        let Exchange { request, answer } = serde_json::from_str(line).unwrap();
        let today = request.send(&node, &saved.issued).await;
        changes.extend(differences(&format!("{request:?}: answer"), &answer, &today));
    }
    assert!(changes.is_empty(), "{}", changes.join("\n"));
}

async fn passwords_tokens_and_sessions_work(saved: Saved) {
    let node = saved.serve().await;
    node.login("admin").await.get("/-/users").await.is(200);
    node.login("maker").await.get("/-/users").await.is(403);
    node.form("/-/login", &[("name", "maker"), ("password", "wrong horse")]).await.is(401);
    node.form("/-/login", &[("name", "disabled"), ("password", PASSWORD)]).await.is(403);

    let unlocked = node.form("/locked", &[("password", PASSWORD)]).await.is(303);
    assert_eq!(unlocked.header("location"), "https://example.com/locked");
    node.form("/locked", &[("password", "wrong horse")]).await.is(403);

    for (user, status) in [("admin", 200), ("maker", 200), ("disabled", 401)] {
        saved.issued.client(&node, user).get("/api/v1/links").await.is(status);
    }
    node.shorten("https://example.com/by-nobody").await.problem(401, "unauthorized");

    // An export holds no sessions.
    if saved.source != Source::Export {
        let cookie = saved.issued.session_cookie.as_ref().unwrap();
        node.with("cookie", cookie).get("/-/account").await.is(200).says("maker");
    }
}

async fn shortening_a_shared_url_gives_its_old_key(saved: Saved) {
    let node = saved.serve().await;
    assert!(!saved.issued.shared_links.is_empty());
    for link in &saved.issued.shared_links {
        let owner = saved.issued.client(&node, &link.owner);
        assert_eq!(owner.post("/shorten", link.request.clone()).await.is(200).key(), link.key);
    }
}

async fn new_ids_repeat_no_old_one(saved: Saved) {
    let node = saved.serve().await;
    let admin = saved.issued.client(&node, "admin");
    assert!(!saved.issued.ids.is_empty());
    for old in &saved.issued.ids {
        let answer = admin.post("/api/v1/ids", old.request.clone()).await.is(200).json();
        let new: Vec<String> = serde_json::from_value(answer["ids"].clone()).unwrap();
        assert_eq!(new.len(), old.ids.len());
        let repeated: Vec<_> = new.iter().filter(|id| old.ids.contains(id)).collect();
        assert!(repeated.is_empty(), "{} gave {repeated:?} again", old.request);
    }

    let key = admin.create(json!({"url": "https://example.com/after-the-upgrade"})).await;
    node.visit(&key).await.leads_to("https://example.com/after-the-upgrade");
}

async fn an_imported_file_is_already_here(saved: Saved) {
    let import = &saved.issued.import;
    let file = read(&saved.folder.join(&import.file));
    let output = saved.deployment().feed(&["import", "-"], file.as_bytes());
    let report = String::from_utf8(output.stderr).unwrap();
    let summary = format!(": 0 links imported, {} already here, 0 refused.", import.links);
    assert!(output.status.success() && report.contains(&summary), "{report}");
    assert_eq!(String::from_utf8(output.stdout).unwrap().trim_end(), import.key_table);
}
