//! The clicks of each link in a report on many: the best few, or all a stretch at a time.

use std::cmp::Reverse;
use std::ops::Range;

use diesel::{BoolExpressionMethods, NullableExpressionMethods, TextExpressionMethods};
use foldhash::HashMap;

use super::filter::owned_by;
use super::prelude::*;
use super::raw::{self, Binds};
use super::subjects::{Subjects, among, covering, summing, sums_of, touching, with_tag};
use super::{archive, backlog, parcels};
use crate::access::Scope;
use crate::model::clicks::day::StoredDay;
use crate::model::clicks::filter::ClickFilter;
use crate::model::clicks::parcel::{Backlog, LinkCell};
use crate::model::clicks::report::{self, ClickedLink, TopLinks, Waiting};
use crate::model::clicks::{QUARTERS_A_DAY, day_start};
use crate::model::link::LinkId;
use crate::model::link::key::Key;
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::store::rows::clicks::DayRow;
use crate::store::rows::options::BANNED;
use crate::store::rows::{Number, Pair};
use crate::store::schema::links;

/// How many of the links with most clicks ever are tried for the top of a range, first a few and
/// then these.
const FIRST_FAVOURITES: usize = 60;
const FAVOURITES: usize = 500;
const RIVALS: usize = 5000;
/// Parcels of a long backlog that are searched for links with many waiting clicks.
const SEARCHED_PARCELS: usize = 400;
/// For a longer range, reading every day's row is quicker than looking up those in the range.
const SHORT_RANGE: i64 = 31 * QUARTERS_A_DAY;
const LINKS_A_STRETCH: usize = 2000;

type ClicksByLink = HashMap<i64, i64>;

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

/// Those with clicks among the next links by row number, and the last that was looked at.
pub async fn clicked_links(
    conn: &mut Conn,
    query: ClickQuery,
    after: LinkId,
) -> StoreResult<(Vec<ClickedLink>, Option<LinkId>)> {
    let ClickQuery { selection, quarters, filter } = query;
    let ids = ids_after(conn, &selection, &filter, after).await?;
    let sums = LinkCounter { quarters, filter }.all_of(conn, &ids).await?;
    let links = described(conn, best(&sums, LINKS_A_STRETCH)).await?;
    Ok((links, ids.last().copied().map(LinkId)))
}

async fn ids_after(
    conn: &mut Conn,
    selection: &Selection,
    filter: &ClickFilter,
    after: LinkId,
) -> StoreResult<Vec<i64>> {
    if let Selection::Links { scope, tag: Some(tag) } = selection {
        let next = format!("AND link_id > {after} ORDER BY link_id LIMIT {LINKS_A_STRETCH}");
        return with_tag(conn, *scope, tag, &next).await;
    }
    match Subjects::of(conn, selection, filter).await? {
        Subjects::Rollup(scope) => {
            archive::ids_after(conn, Some(after), scope, LINKS_A_STRETCH).await
        }
        Subjects::Links(mut ids) => {
            ids.sort_unstable();
            Ok(ids.into_iter().filter(|id| *id > after.0).take(LINKS_A_STRETCH).collect())
        }
    }
}

/// Counts people's clicks within `quarters` that match `filter`.
struct LinkCounter {
    quarters: Range<i64>,
    filter: ClickFilter,
}

impl LinkCounter {
    async fn all_of(&self, conn: &mut Conn, ids: &[i64]) -> StoreResult<ClicksByLink> {
        let mut sums = self.merged(conn, ids).await?;
        backlog::each_of_links(conn, Some(ids), |cell, clicks| self.add(&mut sums, cell, clicks))
            .await?;
        Ok(sums)
    }

    fn add(&self, sums: &mut ClicksByLink, cell: &LinkCell, clicks: Waiting<'_>) {
        let count = clicks.matching(&self.quarters, &self.filter);
        if count > 0 {
            *sums.entry(cell.link.0).or_default() += count;
        }
    }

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
        let mut add = |cell: &LinkCell, clicks: Waiting<'_>| {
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
            sums.extend(self.merged(conn, &some.map(|link| link.id).collect::<Vec<_>>()).await?);
            let Some(next) = favourites.get(places.end) else { return Ok(sums) };
            if best(&sums, most).get(most - 1).is_some_and(|(_, least)| *least >= next.n) {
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
            let leaders: Vec<Pair> = Binds::default().load(conn, sql).await?;
            return Ok(leaders.into_iter().map(|leader| (leader.id, leader.n)).collect());
        }
        let tried = raw::list(favourites.iter().take(wanted).map(|link| link.id));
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
        if Binds::default().load::<Number>(conn, sql).await?.is_empty() {
            return Ok(None);
        }
        let rivals = favourites(conn, scope, clicks, RIVALS).await?;
        Ok((rivals.len() < RIVALS).then(|| rivals.iter().map(|link| link.id).collect()))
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

    async fn merged(&self, conn: &mut Conn, ids: &[i64]) -> StoreResult<ClicksByLink> {
        if self.filter.is_empty() {
            return sums_of(conn, ids, &self.quarters).await;
        }
        let mut sums = ClicksByLink::default();
        for subjects in among(ids) {
            let days = format!("{subjects} AND {}", touching(&self.quarters));
            self.add_matching(conn, [&days, "TRUE"], ids.len(), &mut sums).await?;
        }
        Ok(sums)
    }

    /// Adds up the days that meet both conditions, and keeps at least the `most` best links. The
    /// database passes over each day that lacks a name of the filter, before the second condition.
    async fn add_matching(
        &self,
        conn: &mut Conn,
        [first, second]: [&str; 2],
        most: usize,
        sums: &mut ClicksByLink,
    ) -> StoreResult<()> {
        let mut binds = Binds::default();
        let mut conditions = vec![first.to_owned()];
        for marks in self.filter.marks() {
            let holds = |mark| dialect::holds_text("combinations", &binds.text(mark));
            conditions.push(format!(
                "({})",
                marks.into_iter().map(holds).collect::<Vec<_>>().join(" OR ")
            ));
        }
        let sql = format!(
            "SELECT subject, start, combinations FROM click_combinations
             WHERE {} AND {second} ORDER BY subject + 0",
            conditions.join(" AND ")
        );
        let mut link = 0;
        let add = |row: DayRow| {
            // Days come link by link, so every sum is whole when the link changes.
            if std::mem::replace(&mut link, row.subject) != row.subject
                && sums.len() > 10 * (most + FAVOURITES)
            {
                *sums = best(sums, most).into_iter().collect();
            }
            let day = StoredDay::parse(&row.combinations)?;
            *sums.entry(link).or_default() +=
                report::matching(row.start, &day, &self.quarters, &self.filter);
            Ok(())
        };
        binds.each_row(conn, sql, add).await
    }
}

/// The `most` links with most clicks ever, of those that have more than `least`.
async fn favourites(
    conn: &mut Conn,
    scope: Scope,
    least: i64,
    most: usize,
) -> StoreResult<Vec<Pair>> {
    let sql = format!(
        "SELECT id, clicks AS n FROM links WHERE {} AND clicks > {least}
         ORDER BY clicks DESC, id DESC LIMIT {most}",
        owned_by(scope)
    );
    Binds::default().load(conn, sql).await
}

fn best(sums: &ClicksByLink, most: usize) -> Vec<(i64, i64)> {
    let mut sums: Vec<_> = sums.iter().map(|(id, n)| (*id, *n)).filter(|(_, n)| *n > 0).collect();
    sums.sort_unstable_by_key(|&(id, clicks)| Reverse((clicks, id)));
    sums.truncate(most);
    sums
}

fn ids_of(sums: Vec<(i64, i64)>) -> Vec<i64> {
    sums.into_iter().map(|(id, _)| id).collect()
}

/// In the same order, and without those that are purged.
async fn described(conn: &mut Conn, sums: Vec<(i64, i64)>) -> StoreResult<Vec<ClickedLink>> {
    if sums.is_empty() {
        return Ok(Vec::new());
    }
    let is_guarded = links::password_hash.is_not_null().or(links::max_clicks.is_not_null());
    let is_banned = links::options.is_not_null().and(links::options.assume_not_null().like(BANNED));
    let rows: Vec<(i64, i64, String, Option<String>, bool, bool)> = links::table
        .filter(links::id.eq_any(ids_of(sums.clone())))
        .filter(links::purged.eq(false))
        .select((
            links::id,
            links::domain_id,
            links::key,
            links::title,
            links::deleted_at.is_not_null(),
            is_guarded.or(is_banned),
        ))
        .load(conn)
        .await?;
    let sums: ClicksByLink = sums.into_iter().collect();
    let describe = |(id, domain, key, title, is_deleted, is_private)| ClickedLink {
        id: LinkId(id),
        domain: DomainId(domain),
        key: Some(Key::from_stored(key)),
        title,
        is_deleted,
        is_private,
        clicks: sums[&id],
    };
    let mut links: Vec<_> = rows.into_iter().map(describe).collect();
    links.sort_unstable_by_key(|link| Reverse((link.clicks, link.id)));
    Ok(links)
}
