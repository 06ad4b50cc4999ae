//! Reading a link's past, its earlier targets and clicks: whole if it is small, or else in parts.

use std::collections::BTreeMap;
use std::ops::Range;

use super::prelude::*;
use super::quarters::{self, LinkQuarter, StepQuota};
use crate::model::clicks::Subject;
use crate::model::clicks::combination::{Combination, QuarterClicks};
use crate::model::clicks::counts::Counts;
use crate::model::clicks::day::DayCombinations;
use crate::model::link::draft::Past;
use crate::model::link::target::Target;
use crate::model::link::{LinkId, PastTarget};
use crate::model::time::from_millis;
use crate::store::schema::link_history;

/// About a megabyte at most, with the longest targets.
const TARGETS_A_PART: u8 = 32;
/// Past so many names in one breakdown of a quarter hour's unmerged clicks, the rarer half folds.
/// What is left is still as much as a merge would keep.
const UNMERGED_NAMES: usize = 600;

#[derive(diesel::Queryable)]
struct HistoryRow {
    id: i64,
    link_id: i64,
    url: String,
    replaced_at: i64,
}

fn past_target(HistoryRow { url, replaced_at, .. }: HistoryRow) -> PastTarget {
    PastTarget { target: Target::from_stored(url), replaced_at: from_millis(replaced_at) }
}

/// The whole past of each of `ids` that has one.
pub async fn pasts(conn: &mut Conn, ids: &[i64]) -> StoreResult<BTreeMap<i64, Past>> {
    let mut pasts = BTreeMap::<i64, Past>::new();
    let history = link_history::table.filter(link_history::link_id.eq_any(ids));
    for row in history.order(link_history::id.desc()).load::<HistoryRow>(conn).await? {
        pasts.entry(row.link_id).or_default().targets.push(past_target(row));
    }
    let merged = quarters::read_all(conn, ids).await?;
    for ((link, quarter), clicks) in with_waiting(conn, merged, ids, 0..i64::MAX).await? {
        pasts.entry(link.0).or_default().clicks.push((quarter, clicks));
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
    let next = rows.get(usize::from(TARGETS_A_PART)).map(|row| row.id);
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
    let mut quota = StepQuota::FULL;
    let (merged, next) = quarters::read_step(conn, &[id.0], from..=i64::MAX, &mut quota).await?;
    let clicks = with_waiting(conn, merged, &[id.0], from..next.unwrap_or(i64::MAX)).await?;
    let entries = clicks.into_iter().map(|((_, quarter), clicks)| (quarter, clicks)).collect();
    Ok(PastPart { entries, next })
}

/// `merged` and the backlog of `ids` within `quarters`, by link and quarter hour.
async fn with_waiting(
    conn: &mut Conn,
    merged: Vec<LinkQuarter>,
    ids: &[i64],
    quarters: Range<i64>,
) -> StoreResult<BTreeMap<(LinkId, i64), QuarterClicks>> {
    let mut unmerged = BTreeMap::<(LinkId, i64), (Counts, DayCombinations)>::new();
    super::backlog::each_of_links(conn, Some(ids), |cell, waiting| {
        if quarters.contains(&cell.quarter) {
            let (counts, day) = unmerged.entry((cell.link, cell.quarter)).or_default();
            counts.record(waiting.visitor, cell.count);
            counts.fold_rarest(UNMERGED_NAMES);
            if let Some(combination) = Combination::of(waiting.visitor, waiting.key_and_target) {
                day.add(Subject::Link(cell.link), cell.quarter, combination, cell.count);
            }
        }
    })
    .await?;
    let mut all: BTreeMap<_, _> =
        merged.into_iter().map(|row| ((row.link, row.quarter), row.clicks)).collect();
    for ((link, quarter), (counts, day)) in unmerged {
        let clicks = all.entry((link, quarter)).or_default();
        clicks.counts.add(&counts);
        for (combination, count) in day.of_quarter(quarter).iter() {
            clicks.combinations.push(combination.within(&counts.breakdowns), count);
        }
    }
    Ok(all)
}
