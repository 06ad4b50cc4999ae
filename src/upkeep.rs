//! The chores that a server does in the background, on the store alone.
//!
//! The store logs an outage, so a chore that fails only waits for its next turn.

use std::time::{Duration, Instant};

use tokio::time::sleep;

use crate::error::Result;
use crate::store::Store;
use crate::store::records::Expired;

const LOOK_EVERY: Duration = Duration::from_secs(2);
/// A crowd of creates fills SQLite's journal in under a second.
const JOURNAL_EVERY: Duration = Duration::from_millis(100);
/// On a full disk, each try writes megabytes before it fails.
const JOURNAL_RETRY: Duration = Duration::from_secs(30);
const NEW_WORDS_EVERY: Duration = Duration::from_secs(1);
const EXPIRE_EVERY: Duration = Duration::from_secs(300);

pub fn start(store: &Store) {
    tokio::spawn(keep_filling_skeletons(store.clone()));
    tokio::spawn(keep_filling_loose_words(store.clone()));
    tokio::spawn(keep_moving_clicks(store.clone()));
    tokio::spawn(keep_forgetting_expired(store.clone()));
    if store.sqlite().is_some() {
        tokio::spawn(keep_indexing_words(store.clone()));
        tokio::spawn(keep_shortening_journal(store.clone()));
    } else {
        tokio::spawn(keep_merging_new_words(store.clone()));
    }
}

/// Gives a skeleton to each key that an earlier release wrote without one.
pub async fn fill_skeletons(store: &Store) -> Result<()> {
    loop {
        let stretch = store.keys_lacking_skeleton().await?;
        if stretch.is_empty() {
            return Ok(());
        }
        store.fill_skeletons(stretch.into()).await?;
    }
}

/// A node of an earlier release may still be running beside this one, and writing such keys.
async fn keep_filling_skeletons(store: Store) {
    loop {
        sleep(LOOK_EVERY).await;
        let _ = fill_skeletons(&store).await;
    }
}

/// Gives loose words to the links that an earlier release wrote, which may still be running.
async fn keep_filling_loose_words(store: Store) {
    loop {
        let ids = store.links_lacking_loose_words().await.unwrap_or_default();
        let start = Instant::now();
        let has_filled = !ids.is_empty() && store.fill_loose_words(ids).await.is_ok();
        // Edits wait for each step, so they get half the time.
        sleep(if has_filled { start.elapsed() } else { LOOK_EVERY }).await;
    }
}

/// Finishes the moves that were too long for their request, or whose node has stopped.
async fn keep_moving_clicks(store: Store) {
    loop {
        let start = Instant::now();
        let has_moved =
            store.has_click_moves().await.unwrap_or(false) && store.move_clicks(None).await.is_ok();
        sleep(if has_moved { start.elapsed() } else { LOOK_EVERY }).await;
    }
}

async fn keep_forgetting_expired(store: Store) {
    let kinds =
        [Expired::MovedLinks, Expired::AnonymousMakers, Expired::Events, Expired::FeedEvents];
    loop {
        for what in kinds {
            let _ = forget(&store, what).await;
        }
        sleep(EXPIRE_EVERY).await;
    }
}

async fn forget(store: &Store, what: Expired) -> Result<()> {
    loop {
        let start = Instant::now();
        let ids = store.expired(what).await?;
        if ids.is_empty() {
            return Ok(());
        }
        store.forget(what, ids).await?;
        sleep(start.elapsed()).await;
    }
}

/// Adds new links to SQLite's word index, in bulk.
async fn keep_indexing_words(store: Store) {
    loop {
        sleep(LOOK_EVERY).await;
        // With nothing to index, a transaction succeeds on a full disk too, and would be taken
        // for the end of the outage.
        if !store.can_write() && store.try_write().await.is_err() {
            continue;
        }
        while store.index_words().await.unwrap_or(false) {
            sleep(Duration::from_millis(50)).await;
        }
    }
}

async fn keep_shortening_journal(store: Store) {
    while let Some(sqlite) = store.sqlite() {
        sleep(JOURNAL_EVERY).await;
        if !sqlite.shorten_journal().await {
            sleep(JOURNAL_RETRY).await;
        }
    }
}

/// PostgreSQL's word index gathers new words in a list. The create that fills the list has to merge
/// it, while all others wait.
async fn keep_merging_new_words(store: Store) {
    loop {
        sleep(NEW_WORDS_EVERY).await;
        if store.can_write() {
            let _ = store.merge_new_words().await;
        }
    }
}
