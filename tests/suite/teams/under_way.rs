//! Work that takes several steps, and whose user loses the right to it after it has begun.

use crate::harness::{Client, Deployment, Lock, Node, Reply, json, within};

const REMOVAL: &str = "DELETE FROM team_members";

async fn furnish() -> (Deployment, Node, Client) {
    let deployment = Deployment::postgres();
    let token = deployment.user("editor");
    deployment.team("crew", &[("editor", "editor")]);
    let node = deployment.start(&[]);
    let editor = node.token(&token).login("editor").await;
    (deployment, node, editor)
}

fn import(deployment: &Deployment, file: &str, whose: [&str; 2]) {
    let imported = deployment.feed(&["import", "-", whose[0], whose[1]], file.as_bytes());
    assert!(imported.status.success(), "{imported:?}");
}

fn rows(count: usize) -> String {
    let rows: String = (0..count).map(|n| format!("k{n},example.com\n")).collect();
    format!("key,url\n{rows}")
}

/// Runs the statement `change` while `request` waits for `lock`.
async fn overtaken(
    deployment: &Deployment,
    lock: Lock,
    request: impl Future<Output = Reply>,
    change: &str,
) -> Reply {
    let held = deployment.hold_lock(lock);
    let waiting = "pg_locks JOIN pg_database ON oid = database
                   WHERE datname = current_database() AND NOT granted";
    let overtake = async {
        within(10, "the request's wait", async || deployment.count(waiting) > 0).await;
        deployment.sql(change);
        drop(held);
    };
    tokio::join!(request, overtake).0
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_removal_ends_a_move_into_the_team() {
    let (deployment, _node, editor) = furnish().await;
    import(&deployment, &rows(600), ["--owner", "editor"]);
    let edit = json!({"matching": {}, "expect": 600, "action": "move", "team": "crew"});
    let reply = overtaken(&deployment, Lock::Edit, editor.bulk(edit), REMOVAL).await;
    reply.is(403).says("You lost your access").says("after changing 500 links");
    assert_eq!(deployment.count("links WHERE owner_id = 1"), 100);
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_removal_ends_the_undo_of_a_teams_import() {
    let (deployment, _node, editor) = furnish().await;
    import(&deployment, &rows(1100), ["--team", "crew"]);
    let undo = editor.form("/-/imports/1", &[("action", "undo")]);
    overtaken(&deployment, Lock::Edit, undo, REMOVAL).await.is(403).says("You lost your access");
    assert_eq!(deployment.count("links WHERE NOT purged"), 100);
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_ban_ends_the_erasing_of_clicks() {
    let (deployment, _node, editor) = furnish().await;
    import(&deployment, "key,url,clicks\nk,example.com,7", ["--team", "crew"]);
    let options = json!({"ban": {"reason": "Spam", "at": "2026-01-01T00:00:00Z"}});
    let ban = format!("UPDATE links SET disabled = TRUE, options = '{options}'");
    let erase = editor.send("DELETE", "/api/v1/links/k/stats");
    overtaken(&deployment, Lock::ClickMerge, erase, &ban).await.is(403).says("banned");
    assert_eq!(editor.link("k").await["clicks"], 7);
}
