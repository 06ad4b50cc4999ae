//! Forgetting what is kept only for a time.

use std::time::Duration;

use super::changes;
use super::prelude::*;
use super::raw;
use crate::model::event::EventId;
use crate::model::{abuse, event, feed, time};

/// Far longer than a click takes from its node's tally to the backlog, and from there to the counts.
const MOVES_KEPT_FOR: Duration = Duration::from_secs(600);

fn ago(kept_for: Duration) -> i64 {
    (time::now() - kept_for).as_millisecond()
}

/// The ids of the next rows that are due. A read, so that a server with none writes nothing.
pub async fn expired(conn: &mut Conn, what: Expired) -> StoreResult<Vec<i64>> {
    let due = match what {
        Expired::Events => oldest_events("feed_owner_id IS NULL", ago(event::KEPT_FOR)),
        Expired::FeedEvents => oldest_events("feed_owner_id IS NOT NULL", ago(feed::KEPT_FOR)),
        // `+ 0` keeps the planner from reading all links that are as old.
        Expired::AnonymousMakers => format!(
            "SELECT id AS n FROM links WHERE created_by < 0 AND created_at + 0 < {}",
            ago(abuse::MAKERS_KEPT_FOR)
        ),
        Expired::MovedLinks => {
            format!("SELECT link_id AS n FROM moved_links WHERE moved_at < {}", ago(MOVES_KEPT_FOR))
        }
    };
    raw::numbers(conn, format!("{due} LIMIT {CHUNK}")).await
}

/// The oldest come first, so their time needs no index.
fn oldest_events(condition: &str, before: i64) -> String {
    let oldest =
        format!("SELECT id, happened_at FROM events WHERE {condition} ORDER BY id LIMIT {CHUNK}");
    format!("SELECT id AS n FROM ({oldest}) oldest WHERE happened_at < {before}")
}

pub async fn forget(conn: &mut Conn, what: Expired, ids: Vec<i64>) -> StoreResult<()> {
    // Without the lock, an edit could write an erased maker back, or move a link whose row is deleted here.
    changes::begin_link_edit(conn).await?;
    if let (Expired::Events | Expired::FeedEvents, Some(last)) = (what, ids.iter().max()) {
        super::feed::forget_through(conn, EventId(*last)).await?;
    }
    let ids = raw::list(ids);
    let sql = match what {
        Expired::Events | Expired::FeedEvents => format!("DELETE FROM events WHERE id IN ({ids})"),
        Expired::AnonymousMakers => format!(
            "UPDATE links SET created_by = CASE WHEN owner_id > 0 THEN 0 END WHERE id IN ({ids})"
        ),
        Expired::MovedLinks => format!(
            "DELETE FROM moved_links WHERE link_id IN ({ids}) AND moved_at < {}",
            ago(MOVES_KEPT_FOR)
        ),
    };
    diesel::sql_query(sql).execute(conn).await?;
    Ok(())
}
