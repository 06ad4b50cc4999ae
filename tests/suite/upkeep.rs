//! The databases' chores, which a server does so that no create has to.

use crate::harness::{Deployment, json, sleep, within};

#[tokio::test]
async fn a_long_journal_is_copied_into_the_file_before_a_commit_has_to_do_it() {
    /// Past the length at which the server starts, and far from that at which a commit would.
    const LONG_JOURNAL_BYTES: u64 = 52_000_000;
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("maker"));
    let bytes = |name| deployment.path(name).metadata().unwrap().len();
    let is_copied = || bytes("snowlink.db") > 30_000_000;
    let link =
        json!({"url": format!("https://example.com/{}", "x".repeat(30_000)), "title": "Long"});
    while bytes("snowlink.db-wal") < LONG_JOURNAL_BYTES && !is_copied() {
        user.create_all(vec![link.clone(); 50]).await;
    }
    within(20, "the journal is copied", async || is_copied()).await;
    assert!(bytes("snowlink.db-wal") < LONG_JOURNAL_BYTES * 5 / 4);
    assert_eq!(deployment.sql("PRAGMA integrity_check"), "ok");
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn new_words_are_merged_into_the_index_before_a_create_has_to_do_it() {
    let deployment = Deployment::postgres();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("maker"));
    // Asking merges them too, so each try needs a new link.
    within(20, "the new words are merged", async || {
        user.create(json!({"url": "example.com", "title": "Été"})).await;
        sleep(1500).await;
        let pages = |index| deployment.sql(&format!("SELECT gin_clean_pending_list('{index}')"));
        ["links_by_word", "links_by_loose_word"].map(pages) == ["0", "0"]
    })
    .await;
}
