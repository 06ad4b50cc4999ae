//! Reading a link's past, its earlier targets and clicks: whole if it is small, or else in parts.

use std::collections::BTreeMap;
use std::ops::Range;

use super::prelude::*;
use crate::model::clicks::Counts;
use crate::model::link::draft::Past;
use crate::model::link::target::Target;
use crate::model::link::{LinkId, PastTarget};
use crate::model::time::from_millis;
use crate::store::schema::{click_counts, link_history};

/// Each is about a megabyte at most, with the longest targets or the busiest quarter hours.
const TARGETS_A_PART: u8 = 32;
const QUARTERS_A_PART: u8 = 200;
/// Past so many names in one breakdown of a quarter hour's unmerged clicks, the rarer half folds.
/// What is left is still as much as a merge would keep.
const UNMERGED_NAMES: usize = 600;

type HistoryRow = (i64, i64, String, i64);

fn past_target((_, _, url, replaced_at): HistoryRow) -> PastTarget {
    PastTarget { target: Target::from_stored(url), replaced_at: from_millis(replaced_at) }
}

/// The whole past of each of `ids` that has one.
pub async fn pasts(conn: &mut Conn, ids: &[i64]) -> StoreResult<BTreeMap<i64, Past>> {
    let mut pasts = BTreeMap::<i64, Past>::new();
    let history = link_history::table.filter(link_history::link_id.eq_any(ids));
    for row in history.order(link_history::id.desc()).load::<HistoryRow>(conn).await? {
        pasts.entry(row.1).or_default().targets.push(past_target(row));
    }
    for ((id, quarter), counts) in clicks_within(conn, ids, 0..i64::MAX).await? {
        pasts.entry(id).or_default().clicks.push((quarter, counts));
    }
    Ok(pasts)
}

/// The earlier targets from the position `from` on; with `None`, the newest.
pub async fn history(conn: &mut Conn, id: LinkId, from: Option<i64>) -> StoreResult<HistoryPart> {
    let mut rows: Vec<HistoryRow> = link_history::table
        .filter(link_history::link_id.eq(id.0))
        .filter(link_history::id.le(from.unwrap_or(i64::MAX)))
        .order(link_history::id.desc())
        .limit(i64::from(TARGETS_A_PART) + 1)
        .load(conn)
        .await?;
    let next = rows.get(usize::from(TARGETS_A_PART)).map(|(position, ..)| *position);
    rows.truncate(TARGETS_A_PART.into());
    Ok(PastPart { entries: rows.into_iter().map(past_target).collect(), next })
}

pub async fn had_target(conn: &mut Conn, id: LinkId, target: Target) -> StoreResult<bool> {
    let history = link_history::table.filter(link_history::link_id.eq(id.0));
    let same = history.filter(link_history::url.eq(target.as_str())).select(link_history::id);
    Ok(!same.limit(1).load::<i64>(conn).await?.is_empty())
}

/// The clicks from the quarter hour `from` on; with `None`, the oldest.
pub async fn click_history(
    conn: &mut Conn,
    id: LinkId,
    from: Option<i64>,
) -> StoreResult<ClicksPart> {
    let from = from.unwrap_or(0);
    let next: Option<i64> = click_counts::table
        .filter(click_counts::subject.eq(id.0))
        .filter(click_counts::span.eq(1))
        .filter(click_counts::start.ge(from))
        .select(click_counts::start)
        .order(click_counts::start)
        .offset(QUARTERS_A_PART.into())
        .limit(1)
        .get_result(conn)
        .await
        .optional()?;
    let clicks = clicks_within(conn, &[id.0], from..next.unwrap_or(i64::MAX)).await?;
    let entries = clicks.into_iter().map(|((_, quarter), counts)| (quarter, counts)).collect();
    Ok(PastPart { entries, next })
}

/// By link and quarter hour, the backlog included.
async fn clicks_within(
    conn: &mut Conn,
    ids: &[i64],
    quarters: Range<i64>,
) -> StoreResult<BTreeMap<(i64, i64), Counts>> {
    let rows: Vec<(i64, i64, String)> = click_counts::table
        .filter(click_counts::subject.eq_any(ids))
        .filter(click_counts::span.eq(1))
        .filter(click_counts::start.ge(quarters.start))
        .filter(click_counts::start.lt(quarters.end))
        .select((click_counts::subject, click_counts::start, click_counts::counts))
        .load(conn)
        .await?;
    let mut clicks = BTreeMap::<(i64, i64), Counts>::new();
    for (id, quarter, counts) in rows {
        clicks.insert((id, quarter), serde_json::from_str(&counts)?);
    }
    let wanted: foldhash::HashSet<_> = ids.iter().collect();
    let mut unmerged = BTreeMap::<(i64, i64), Counts>::new();
    super::backlog::each_waiting(conn, Some(ids), |cell, visitor| {
        if wanted.contains(&cell.link.0) && quarters.contains(&cell.quarter) {
            let counts = unmerged.entry((cell.link.0, cell.quarter)).or_default();
            counts.record(visitor, cell.count);
            counts.fold_rarest(UNMERGED_NAMES);
        }
    })
    .await?;
    for (link_and_quarter, counts) in unmerged {
        clicks.entry(link_and_quarter).or_default().add(&counts);
    }
    Ok(clicks)
}
