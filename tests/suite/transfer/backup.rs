//! `snowlink backup`. Restoring one is under `faults`.

use std::process::Stdio;

use crate::harness::{Deployment, at_once};

#[tokio::test]
async fn a_backup_of_a_live_database_holds_every_link_made_before_it() {
    let (live, restored) = (Deployment::sqlite(), Deployment::sqlite());
    let node = live.start(&[]);
    let url = |n: usize| format!("https://example.com/{n}");
    let keys = at_once(100, 10, async |n| node.shorten(&url(n)).await.is(201).key()).await;

    let copy = restored.path("snowlink.db");
    let backup = ["backup", copy.to_str().unwrap()];
    let (mut running, mut made) =
        (live.command(&backup).stderr(Stdio::null()).spawn().unwrap(), keys.len());
    while running.try_wait().unwrap().is_none() {
        node.shorten(&url(made)).await.is(201);
        made += 1;
    }
    assert!(running.wait().unwrap().success());
    assert!(live.refuse(&backup).contains("exists already"));
    assert!(live.refuse(&["backup", "no/such/folder.db"]).contains("cannot write"));

    restored.run(&["restored"]);
    let node = restored.start(&[]);
    for (n, key) in keys.iter().enumerate() {
        node.visit(key).await.leads_to(&url(n));
    }
}

#[test]
#[ignore = "needs Postgres and Redis: tests/run"]
fn backup_on_postgres_names_the_right_tool() {
    assert!(Deployment::postgres().refuse(&["backup", "copy.db"]).contains("pg_dump"));
}
