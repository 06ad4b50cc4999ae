//! Receipts of forms. The primary key decides which of two arrivals is the first, on any node.

use std::time::Duration;

use foldhash::HashSet;

use super::prelude::*;
use crate::model::repeat::{REPEATS_FOR, ReceiptId};
use crate::model::time;
use crate::store::schema::receipts;

/// Longer than any form takes. A receipt that has no answer by then was left by a node that died.
const WORKED_ON_FOR: Duration = Duration::from_secs(300);
/// For so long, a form that is sent again is recognised, and not carried out twice.
const KEPT_FOR: Duration = Duration::from_secs(86_400);
/// Old receipts that one write clears away at most.
const SWEPT: i64 = 1000;
/// Likewise for answers, each of which may take a megabyte.
const SWEPT_ANSWERS: i64 = 50;

pub(super) fn from_now(wait: Duration) -> i64 {
    (time::now() + wait).as_millisecond()
}

/// If it is `New`, the caller has to close it or drop it.
pub async fn claim_receipt(conn: &mut Conn, id: ReceiptId) -> StoreResult<Receipt> {
    sweep(conn).await?;
    let claim = diesel::insert_into(receipts::table)
        .values((
            receipts::id.eq(&id.0),
            receipts::repeats_until.eq(from_now(WORKED_ON_FOR)),
            receipts::expires_at.eq(from_now(KEPT_FOR)),
        ))
        .on_conflict_do_nothing();
    if claim.execute(conn).await? == 1 {
        return Ok(Receipt::New);
    }
    Ok(match find_receipt(conn, id).await? {
        // The first arrival dropped the receipt after the insert above, so this caller holds none.
        Receipt::New => Receipt::InProgress,
        known => known,
    })
}

pub async fn find_receipt(conn: &mut Conn, id: ReceiptId) -> StoreResult<Receipt> {
    let row = receipts::table.find(id.0).select((receipts::answer, receipts::repeats_until));
    Ok(match row.get_result::<(Option<Vec<u8>>, i64)>(conn).await.optional()? {
        None => Receipt::New,
        Some((_, until)) if until <= now_millis() => Receipt::Spent,
        Some((Some(answer), _)) => Receipt::Answered(answer),
        Some((None, _)) => Receipt::InProgress,
    })
}

/// Without an `answer`, it is spent at once.
pub async fn close_receipt(
    conn: &mut Conn,
    id: ReceiptId,
    answer: Option<Vec<u8>>,
) -> StoreResult<()> {
    let until = if answer.is_some() { from_now(REPEATS_FOR) } else { 0 };
    diesel::update(receipts::table.find(id.0))
        .set((receipts::answer.eq(answer), receipts::repeats_until.eq(until)))
        .execute(conn)
        .await?;
    Ok(())
}

pub async fn drop_receipt(conn: &mut Conn, id: ReceiptId) -> StoreResult<()> {
    diesel::delete(receipts::table.find(id.0)).execute(conn).await?;
    Ok(())
}

/// Those of `ids` that still repeat.
pub async fn repeating(conn: &mut Conn, ids: Vec<&str>) -> StoreResult<HashSet<ReceiptId>> {
    if ids.is_empty() {
        return Ok(HashSet::default());
    }
    let found: Vec<String> = receipts::table
        .filter(receipts::id.eq_any(ids))
        .filter(receipts::repeats_until.gt(now_millis()))
        .select(receipts::id)
        .load(conn)
        .await?;
    Ok(found.into_iter().map(ReceiptId).collect())
}

/// Receipts without an answer, which are forgotten as soon as they no longer repeat.
pub async fn add_without_answer(conn: &mut Conn, ids: Vec<&str>) -> StoreResult<()> {
    if ids.is_empty() {
        return Ok(());
    }
    sweep(conn).await?;
    diesel::delete(receipts::table.filter(receipts::id.eq_any(&ids))).execute(conn).await?;
    let until = from_now(REPEATS_FOR);
    let row = |id| {
        (receipts::id.eq(id), receipts::repeats_until.eq(until), receipts::expires_at.eq(until))
    };
    let rows: Vec<_> = ids.into_iter().map(row).collect();
    diesel::insert_into(receipts::table).values(rows).execute(conn).await?;
    Ok(())
}

/// Each write of a receipt clears away more than it adds, so an idle server writes nothing.
pub(super) async fn sweep(conn: &mut Conn) -> StoreResult<()> {
    if !dialect::try_lock(conn, AdvisoryLock::ReceiptSweep).await? {
        return Ok(());
    }
    let now = now_millis();
    for sql in [
        format!(
            "UPDATE receipts SET answer = NULL WHERE id IN (SELECT id FROM receipts
             WHERE answer IS NOT NULL AND repeats_until <= {now} LIMIT {SWEPT_ANSWERS})"
        ),
        format!(
            "DELETE FROM receipts WHERE id IN
             (SELECT id FROM receipts WHERE expires_at <= {now} AND answer IS NULL LIMIT {SWEPT})"
        ),
    ] {
        diesel::sql_query(sql).execute(conn).await?;
    }
    Ok(())
}
