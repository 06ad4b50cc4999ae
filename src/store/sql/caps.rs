//! Click caps: many visits in one transaction, each decided exactly.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use super::prelude::*;
use super::raw;
use super::receipts;
use crate::model::link::LinkId;
use crate::store::schema::links;

#[derive(diesel::QueryableByName)]
#[diesel(table_name = links)]
struct Cap {
    id: i64,
    uses: i64,
    max_clicks: Option<i64>,
}

/// Charges a click to each of `visits` in turn, for as long as its link has one left.
pub async fn use_clicks(conn: &mut Conn, visits: Arc<[CappedVisit]>) -> StoreResult<Vec<ClickUse>> {
    let ids: BTreeSet<_> = visits.iter().map(|visit| visit.link).collect();
    let sql = format!(
        "SELECT id, uses, max_clicks FROM links WHERE id IN ({}) ORDER BY id {}",
        raw::list(ids),
        dialect::LOCK_ROWS
    );
    let caps: Vec<Cap> = raw::load(conn, sql).await?;
    let mut caps: BTreeMap<_, _> = caps.into_iter().map(|cap| (cap.id, cap)).collect();

    // Read under the links' locks, so that a form's two arrivals cannot both miss its receipt.
    let sent = visits.iter().filter_map(|visit| Some(visit.receipt.as_ref()?.0.as_str()));
    let mut granted = receipts::repeating(conn, sent.collect()).await?;
    let mut new_receipts = Vec::new();

    // Taken only now, since getting the locks is what can take long.
    let now = Instant::now();
    let mut charged = BTreeMap::new();
    let mut outcomes = Vec::new();
    for CappedVisit { link, receipt, deadline } in visits.iter() {
        outcomes.push(match caps.get_mut(&link.0) {
            _ if receipt.as_ref().is_some_and(|id| granted.contains(id)) => ClickUse::Repeated,
            _ if now >= *deadline => ClickUse::TooLate,
            Some(cap) if cap.max_clicks.is_none_or(|most| cap.uses < most) => {
                cap.uses += 1;
                charged.insert(cap.id, cap.uses);
                granted.extend(receipt.clone());
                new_receipts.extend(receipt.as_ref().map(|id| id.0.as_str()));
                ClickUse::Granted
            }
            cap => ClickUse::UsedUp(cap.map_or(0, |cap| cap.uses)),
        });
    }
    receipts::add_without_answer(conn, new_receipts).await?;
    for (id, uses) in charged {
        diesel::update(links::table.find(id)).set(links::uses.eq(uses)).execute(conn).await?;
    }
    Ok(outcomes)
}

/// How many clicks have been charged to each of `ids`.
pub async fn clicks_used(conn: &mut Conn, ids: Vec<LinkId>) -> StoreResult<Vec<i64>> {
    let distinct: BTreeSet<_> = ids.iter().map(|id| id.0).collect();
    let rows = links::table.filter(links::id.eq_any(distinct)).select((links::id, links::uses));
    let uses: BTreeMap<i64, i64> = rows.load::<(i64, i64)>(conn).await?.into_iter().collect();
    Ok(ids.iter().map(|id| uses.get(&id.0).copied().unwrap_or(0)).collect())
}
