//! Receipts of calls with an `Idempotency-Key`.
//!
//! A call's own receipt makes its repeats wait, and holds the answer for them. The receipts of its
//! links keep the promise: each is written with its link, so the call can be run again at any time.

use std::time::Duration;

use foldhash::HashSet;

use super::prelude::*;
use super::raw::{self, Binds};
use super::receipts::{from_now, sweep};
use crate::model::link::LinkId;
use crate::model::repeat::{CALLS_REPEAT_FOR, CallIds, ReceiptId};
use crate::store::schema::receipts;

/// How long one arrival has a call to itself. It is short, since its node may have died.
const CLAIMED_FOR: Duration = Duration::from_secs(3);

pub async fn find_call(conn: &mut Conn, call: CallIds) -> StoreResult<CallReceipt> {
    let now = now_millis();
    let row = receipts::table.find(call.key.0).filter(receipts::expires_at.gt(now)).select((
        receipts::request,
        receipts::answer,
        receipts::repeats_until,
    ));
    Ok(match row.get_result::<(Option<String>, Option<Vec<u8>>, i64)>(conn).await.optional()? {
        None => CallReceipt::New,
        Some((request, ..)) if request != Some(call.request.0) => CallReceipt::KeyReused,
        Some((_, Some(answer), _)) => CallReceipt::Answered(answer),
        Some((_, None, until)) if until > now => CallReceipt::InProgress,
        Some((_, None, _)) => CallReceipt::Abandoned,
    })
}

/// Says whether this arrival may run the call, because the call is new or abandoned.
pub async fn claim_call(conn: &mut Conn, call: CallIds) -> StoreResult<bool> {
    sweep(conn).await?;
    remove_expired(conn, vec![&call.key.0]).await?;
    let claim = receipts::repeats_until.eq(from_now(CLAIMED_FOR));
    let new = diesel::insert_into(receipts::table)
        .values((
            receipts::id.eq(&call.key.0),
            receipts::request.eq(&call.request.0),
            receipts::expires_at.eq(from_now(CALLS_REPEAT_FOR)),
            claim,
        ))
        .on_conflict_do_nothing();
    if new.execute(conn).await? == 1 {
        return Ok(true);
    }
    let abandoned = receipts::table
        .find(&call.key.0)
        .filter(receipts::request.eq(&call.request.0))
        .filter(receipts::answer.is_null())
        .filter(receipts::repeats_until.le(now_millis()));
    Ok(diesel::update(abandoned).set(claim).execute(conn).await? == 1)
}

/// Keeps an answer that another arrival has stored, and returns what is known afterwards.
pub async fn answer_call(
    conn: &mut Conn,
    call: CallIds,
    answer: Vec<u8>,
) -> StoreResult<CallReceipt> {
    // Two sweeps, this one and that of `claim_call`, delete more receipts than the largest batch adds.
    sweep(conn).await?;
    diesel::update(receipts::table.find(&call.key.0))
        .filter(receipts::request.eq(&call.request.0))
        .filter(receipts::answer.is_null())
        .set((receipts::answer.eq(answer), receipts::repeats_until.eq(receipts::expires_at)))
        .execute(conn)
        .await?;
    find_call(conn, call).await
}

/// The receipts of its links stay.
pub async fn drop_call(conn: &mut Conn, call: CallIds) -> StoreResult<()> {
    let own = receipts::table.find(call.key.0).filter(receipts::request.eq(call.request.0));
    diesel::delete(own.filter(receipts::answer.is_null())).execute(conn).await?;
    Ok(())
}

pub async fn link_of_receipt(conn: &mut Conn, id: ReceiptId) -> StoreResult<Option<LinkId>> {
    let row = receipts::table.find(id.0).filter(receipts::expires_at.gt(now_millis()));
    let link = row.select(receipts::link_id).get_result::<Option<i64>>(conn).await.optional()?;
    Ok(link.flatten().map(LinkId))
}

/// Takes each new link's receipt and id. Returns the ids of those whose receipt another link has.
pub async fn add_for_links(
    conn: &mut Conn,
    mut new: Vec<(&ReceiptId, i64)>,
) -> StoreResult<HashSet<i64>> {
    if new.is_empty() {
        return Ok(HashSet::default());
    }
    new.sort_by_key(|&(receipt, _)| &receipt.0);
    remove_expired(conn, new.iter().map(|(receipt, _)| receipt.0.as_str()).collect()).await?;
    let until = from_now(CALLS_REPEAT_FOR);
    let mut binds = Binds::default();
    let row = |(receipt, link): &(&ReceiptId, i64)| {
        format!("({}, {link}, {until}, {until})", binds.text(&receipt.0))
    };
    let sql = format!(
        "INSERT INTO receipts (id, link_id, repeats_until, expires_at) VALUES {}
         ON CONFLICT DO NOTHING RETURNING link_id AS n",
        raw::list(new.iter().map(row))
    );
    let mut repeats: HashSet<_> = new.iter().map(|(_, link)| *link).collect();
    for link in binds.numbers(conn, sql).await? {
        repeats.remove(&link);
    }
    Ok(repeats)
}

pub async fn remove(conn: &mut Conn, ids: Vec<&str>) -> StoreResult<()> {
    if !ids.is_empty() {
        diesel::delete(receipts::table.filter(receipts::id.eq_any(ids))).execute(conn).await?;
    }
    Ok(())
}

/// The sweep may not have come to them yet.
async fn remove_expired(conn: &mut Conn, ids: Vec<&str>) -> StoreResult<()> {
    let expired = receipts::table.filter(receipts::expires_at.le(now_millis()));
    diesel::delete(expired.filter(receipts::id.eq_any(ids))).execute(conn).await?;
    Ok(())
}
