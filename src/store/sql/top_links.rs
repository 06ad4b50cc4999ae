//! Finding the links with most clicks in a range without counting every link.

use std::ops::Range;

use super::filter::owned_by;
use super::link_clicks::{ClicksByLink, LinkCounter, best, describe_links, ids_of};
use super::periods::{days_in, select_counts, select_sums};
use super::prelude::*;
use super::raw;
use super::subjects::Subjects;
use super::{backlog, parcels};
use crate::access::Scope;
use crate::model::clicks::parcel::{Backlog, LinkCell};
use crate::model::clicks::report::{TopLinks, WaitingClicks};
use crate::model::clicks::{QUARTERS_A_DAY, day_start};
use crate::model::owner::OwnerId;

/// How many of the links with most clicks ever are tried, round by round.
const FIRST_ROUND: usize = 60;
const SECOND_ROUND: usize = 500;
const LAST_ROUND: usize = 5000;
/// Parcels of a long backlog that are searched for links with many waiting clicks.
const SEARCHED_PARCELS: usize = 400;
/// For a longer range, reading every day's row is quicker than looking up those in the range.
const SHORT_RANGE: i64 = 31 * QUARTERS_A_DAY;

/// The `most` links with most clicks, in that order.
pub async fn top_links(conn: &mut Conn, query: ClickQuery, most: usize) -> StoreResult<TopLinks> {
    let ClickQuery { selection, quarters, filter } = query;
    let counter = LinkCounter { quarters, filter };
    let sums = match Subjects::of(conn, &selection, &counter.filter).await? {
        Subjects::Links(ids) => counter.merged_and_waiting(conn, &ids).await?,
        Subjects::Rollup(scope) => counter.candidates(conn, scope, most).await?,
    };
    let top = best(&sums, most);
    Ok(TopLinks { may_be_more: top.len() == most, links: describe_links(conn, top).await? })
}

impl LinkCounter {
    /// The best `most` links in `scope`, and perhaps more. While the backlog of other links is too
    /// long to search, one that would be among them only by its clicks there may be missing.
    async fn candidates(
        &self,
        conn: &mut Conn,
        scope: Scope,
        most: usize,
    ) -> StoreResult<ClicksByLink> {
        let owners = backlog::CurrentOwners::read(conn, scope).await?;
        let mut waiting = ClicksByLink::default();
        let mut add = |cell: &LinkCell, clicks: WaitingClicks<'_>| {
            if owners.is_in_scope(cell) {
                self.add(&mut waiting, cell, clicks);
            }
        };
        let mut has_read_all = true;
        for backlog in Backlog::OF_LINKS {
            let read = |json: &str| backlog::read_parcel(json, &mut add);
            has_read_all &= parcels::each_of_first(conn, backlog, SEARCHED_PARCELS, read).await?;
        }

        let mut sums = self.best_merged(conn, scope, most).await?;
        let mut newly_busy = ids_of(best(&waiting, most.max(SECOND_ROUND)));
        newly_busy.retain(|id| !sums.contains_key(id));
        sums.extend(newly_busy.iter().map(|&id| (id, 0)));
        sums.extend(self.merged(conn, &newly_busy).await?);
        for (id, sum) in &mut sums {
            *sum += waiting.get(id).unwrap_or(&0);
        }
        if has_read_all {
            Ok(sums)
        } else {
            self.merged_and_waiting(conn, &ids_of(best(&sums, 2 * most))).await
        }
    }

    /// Links are tried in the order of their totals, since none has more clicks in a range than it has
    /// ever had. Once the `most` best have at least the total of the next link, the search ends.
    async fn best_merged(
        &self,
        conn: &mut Conn,
        scope: Scope,
        most: usize,
    ) -> StoreResult<ClicksByLink> {
        let wanted = most.max(SECOND_ROUND);
        let by_total = most_clicked_ever(conn, scope, 0, wanted + 1).await?;
        let mut sums = ClicksByLink::default();
        for places in [0..FIRST_ROUND, FIRST_ROUND..wanted] {
            let some = by_total.iter().take(places.end).skip(places.start);
            let ids: Vec<_> = some.map(|(id, _)| *id).collect();
            sums.extend(self.merged(conn, &ids).await?);
            let Some(&(_, next_total)) = by_total.get(places.end) else { return Ok(sums) };
            if clicks_in_place(&sums, most).is_some_and(|least| least >= next_total) {
                return Ok(sums);
            }
        }
        let own = match scope {
            Scope::Everyone => "TRUE".into(),
            Scope::Owner(OwnerId(owner)) => {
                format!("(SELECT owner_id FROM links WHERE id = subject) = {owner}")
            }
        };
        if self.filter.is_empty() {
            if let Some(to_beat) = clicks_in_place(&sums, most)
                && let Some(rivals) = self.links_that_could_beat(conn, scope, to_beat).await?
            {
                sums.extend(self.merged(conn, &rivals).await?);
                return Ok(sums);
            }
            // `subject > 0` is the condition of the index by time.
            let all = select_sums(&format!("subject > 0 AND {own}"), &self.quarters);
            let sql = format!("{all} ORDER BY 2 DESC, 1 DESC LIMIT {most}");
            return Ok(raw::pairs(conn, sql).await?.into_iter().collect());
        }
        let tried = raw::list(by_total.iter().take(wanted).map(|(id, _)| id));
        let others = format!("{} AND subject NOT IN ({tried})", self.all_links_days());
        self.add_matching(conn, &others, &own, most, &mut sums).await?;
        Ok(sums)
    }

    /// The links that have ever had more than `clicks`, if those are quicker to look up than the rows
    /// of the range are to read.
    async fn links_that_could_beat(
        &self,
        conn: &mut Conn,
        scope: Scope,
        clicks: i64,
    ) -> StoreResult<Option<Vec<i64>>> {
        let rows = select_counts("subject", "subject > 0", &self.quarters);
        let sql =
            format!("SELECT subject AS n FROM ({rows}) runs LIMIT 1 OFFSET {}", 4 * LAST_ROUND);
        if !raw::exists(conn, sql).await? {
            return Ok(None);
        }
        let rivals = most_clicked_ever(conn, scope, clicks, LAST_ROUND).await?;
        Ok((rivals.len() < LAST_ROUND).then(|| ids_of(rivals)))
    }

    /// The condition for the days of all links in the range. `+ 0` keeps an index out of the plan.
    fn all_links_days(&self) -> String {
        let Range { start, end } = self.quarters;
        if end - start > SHORT_RANGE {
            return format!(
                "subject + 0 > 0 AND start + 0 >= {} AND start + 0 < {end}",
                day_start(start)
            );
        }
        format!(
            "(subject, start) IN (SELECT subject, start FROM click_counts
                                  WHERE subject > 0 AND span = {QUARTERS_A_DAY} AND {})",
            days_in(&self.quarters)
        )
    }
}

/// The clicks of the link that ranks at `place`, counted from 1, if so many links have any.
fn clicks_in_place(sums: &ClicksByLink, place: usize) -> Option<i64> {
    best(sums, place).get(place - 1).map(|(_, clicks)| *clicks)
}

/// The id and total of the `most` links with most clicks ever, of those that have more than `least`.
async fn most_clicked_ever(
    conn: &mut Conn,
    scope: Scope,
    least: i64,
    most: usize,
) -> StoreResult<Vec<(i64, i64)>> {
    let sql = format!(
        "SELECT id, clicks AS n FROM links WHERE {} AND clicks > {least}
         ORDER BY clicks DESC, id DESC LIMIT {most}",
        owned_by(scope)
    );
    raw::pairs(conn, sql).await
}
