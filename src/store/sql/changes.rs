//! Writing the change log, which tells every node what has gone stale in its caches.
//!
//! Its numbers follow commit order without gaps, because writers take `AdvisoryLock::Edit` first.

use super::prelude::*;
use crate::store::rows::change::change_text;
use crate::store::schema::{changes, install};

/// Entries that the log keeps. The largest edit must not push out one that a node has yet to read.
const KEPT: i64 = 2 * MAX_BULK_KEYS;

/// The first step of every transaction that will call `record`.
pub async fn begin(conn: &mut Conn) -> StoreResult<()> {
    Ok(dialect::lock(conn, AdvisoryLock::Edit).await?)
}

/// `begin` for a transaction that changes stored links. It also keeps merges of clicks out: one would
/// change a link's totals between two reads, or add counts to a link that is being purged.
pub async fn begin_link_edit(conn: &mut Conn) -> StoreResult<()> {
    begin(conn).await?;
    Ok(dialect::lock(conn, AdvisoryLock::ClickMerge).await?)
}

pub async fn record(conn: &mut Conn, changed: &[Change]) -> StoreResult<()> {
    let count = i64::try_from(changed.len()).unwrap_or_default();
    let last: i64 = diesel::update(install::table)
        .set(install::last_change.eq(install::last_change + count))
        .returning(install::last_change)
        .get_result(conn)
        .await?;
    let nonce = changes::nonce.eq(rand::random::<i64>());
    let row = |(number, change)| {
        (changes::number.eq(number), changes::subject.eq(change_text(change)), nonce)
    };
    let rows: Vec<_> = (last - count + 1..).zip(changed).map(row).collect();
    for rows in rows.chunks(CHUNK) {
        diesel::insert_into(changes::table).values(rows).execute(conn).await?;
    }
    let forgotten = changes::table.filter(changes::number.le(last - KEPT));
    diesel::delete(forgotten).execute(conn).await?;
    Ok(())
}
