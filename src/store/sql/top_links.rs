//! Finding the links with most clicks in a range without counting every link.

use std::ops::Range;

use super::filter::owned_by;
use super::link_clicks::{ClicksByLink, LinkCounter, best, described, ids_of};
use super::prelude::*;
use super::raw;
use super::subjects::{Subjects, covering, summing, touching};
use super::{backlog, parcels};
use crate::access::Scope;
use crate::model::clicks::parcel::{Backlog, LinkCell};
use crate::model::clicks::report::{TopLinks, WaitingClicks};
use crate::model::clicks::{QUARTERS_A_DAY, day_start};
use crate::model::owner::OwnerId;

/// How many of the links with most clicks ever are tried, round by round.
const FIRST_FAVOURITES: usize = 60;
const FAVOURITES: usize = 500;
const RIVALS: usize = 5000;
/// Parcels of a long backlog that are searched for links with many waiting clicks.
const SEARCHED_PARCELS: usize = 400;
/// For a longer range, reading every day's row is quicker than looking up those in the range.
const SHORT_RANGE: i64 = 31 * QUARTERS_A_DAY;

/// The `most` links with most clicks, in that order.
pub async fn top_links(conn: &mut Conn, query: ClickQuery, most: usize) -> StoreResult<TopLinks> {
    let ClickQuery { selection, quarters, filter } = query;
    let counter = LinkCounter { quarters, filter };
    let sums = match Subjects::of(conn, &selection, &counter.filter).await? {
        Subjects::Links(ids) => counter.all_of(conn, &ids).await?,
        Subjects::Rollup(scope) => counter.contenders(conn, scope, most).await?,
    };
    let top = best(&sums, most);
    Ok(TopLinks { may_be_more: top.len() == most, links: described(conn, top).await? })
}

impl LinkCounter {
    /// The best `most` links in `scope`, and perhaps more. While the backlog of other links is too
    /// long to search, one that would be among them only by its clicks there may be missing.
    async fn contenders(
        &self,
        conn: &mut Conn,
        scope: Scope,
        most: usize,
    ) -> StoreResult<ClicksByLink> {
        let owners = backlog::Owners::read(conn, scope).await?;
        let mut waiting = ClicksByLink::default();
        let mut add = |cell: &LinkCell, clicks: WaitingClicks<'_>| {
            if owners.is_in_scope(cell) {
                self.add(&mut waiting, cell, clicks);
            }
        };
        let mut is_whole = true;
        for backlog in Backlog::OF_LINKS {
            let read = |json: &str| backlog::read_parcel(json, &mut add);
            is_whole &= parcels::first_few(conn, backlog, SEARCHED_PARCELS, read).await?;
        }

        let mut sums = self.merged_leaders(conn, scope, most).await?;
        let mut risers = ids_of(best(&waiting, most.max(FAVOURITES)));
        risers.retain(|id| !sums.contains_key(id));
        sums.extend(risers.iter().map(|&id| (id, 0)));
        sums.extend(self.merged(conn, &risers).await?);
        for (id, sum) in &mut sums {
            *sum += waiting.get(id).unwrap_or(&0);
        }
        if is_whole { Ok(sums) } else { self.all_of(conn, &ids_of(best(&sums, 2 * most))).await }
    }

    /// No link has more clicks in a range than it has ever had. So if the last of the best favourites
    /// beats the least favourite's whole total, no other link needs to be looked at.
    async fn merged_leaders(
        &self,
        conn: &mut Conn,
        scope: Scope,
        most: usize,
    ) -> StoreResult<ClicksByLink> {
        let wanted = most.max(FAVOURITES);
        let favourites = favourites(conn, scope, 0, wanted + 1).await?;
        let mut sums = ClicksByLink::default();
        for places in [0..FIRST_FAVOURITES, FIRST_FAVOURITES..wanted] {
            let some = favourites.iter().take(places.end).skip(places.start);
            let ids: Vec<_> = some.map(|(id, _)| *id).collect();
            sums.extend(self.merged(conn, &ids).await?);
            let Some(&(_, next_total)) = favourites.get(places.end) else { return Ok(sums) };
            if best(&sums, most).get(most - 1).is_some_and(|(_, least)| *least >= next_total) {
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
            if let Some(rivals) =
                self.few_rivals(conn, scope, best(&sums, most).get(most - 1)).await?
            {
                sums.extend(self.merged(conn, &rivals).await?);
                return Ok(sums);
            }
            // `subject > 0` is the condition of the index by time.
            let all = summing(&format!("subject > 0 AND {own}"), &self.quarters);
            let sql = format!("{all} ORDER BY 2 DESC, 1 DESC LIMIT {most}");
            return Ok(raw::pairs(conn, sql).await?.into_iter().collect());
        }
        let tried = raw::list(favourites.iter().take(wanted).map(|(id, _)| id));
        let others = format!("{} AND subject NOT IN ({tried})", self.any_link());
        self.add_matching(conn, [&others, &own], most, &mut sums).await?;
        Ok(sums)
    }

    /// The links that have ever had more clicks than the `last` of the best so far, if those are quicker
    /// to look up than the rows of the range are to read.
    async fn few_rivals(
        &self,
        conn: &mut Conn,
        scope: Scope,
        last: Option<&(i64, i64)>,
    ) -> StoreResult<Option<Vec<i64>>> {
        let Some(&(_, clicks)) = last else { return Ok(None) };
        let rows = covering("subject", "subject > 0", &self.quarters);
        let sql = format!("SELECT subject AS n FROM ({rows}) runs LIMIT 1 OFFSET {}", 4 * RIVALS);
        if !raw::exists(conn, sql).await? {
            return Ok(None);
        }
        let rivals = favourites(conn, scope, clicks, RIVALS).await?;
        Ok((rivals.len() < RIVALS).then(|| ids_of(rivals)))
    }

    /// The condition for the days of all links in the range. The sums keep an index out of the plan.
    fn any_link(&self) -> String {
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
            touching(&self.quarters)
        )
    }
}

/// The `most` links with most clicks ever, of those that have more than `least`.
async fn favourites(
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
