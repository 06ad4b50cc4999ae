//! The clicks of each link in a report on many.

use std::cmp::Reverse;
use std::ops::Range;

use diesel::{BoolExpressionMethods, NullableExpressionMethods, TextExpressionMethods};
use foldhash::HashMap;

use super::backlog;
use super::periods::{days_in, merged_clicks, subject_conditions};
use super::prelude::*;
use super::raw::Binds;
use super::subjects::{Subjects, with_tag};
use crate::model::clicks::day::StoredDay;
use crate::model::clicks::filter::ClickFilter;
use crate::model::clicks::parcel::LinkCell;
use crate::model::clicks::report::{self, ClickedLink, WaitingClicks};
use crate::model::link::LinkId;
use crate::model::link::key::Key;
use crate::model::site::DomainId;
use crate::store::rows::clicks::DayRow;
use crate::store::rows::options::BANNED;
use crate::store::schema::links;

const LINKS_A_STRETCH: usize = 2000;
/// How many more links than are wanted a search may hold, before it drops the worst.
const SPARE_LINKS: usize = 5000;

pub type ClicksByLink = HashMap<i64, i64>;

/// Those with clicks among the next links by row number, and the last that was looked at.
pub async fn clicked_links(
    conn: &mut Conn,
    query: ClickQuery,
    after: LinkId,
) -> StoreResult<(Vec<ClickedLink>, Option<LinkId>)> {
    let ClickQuery { selection, quarters, filter } = query;
    let ids = ids_after(conn, &selection, &filter, after).await?;
    let sums = LinkCounter { quarters, filter }.merged_and_waiting(conn, &ids).await?;
    let links = describe_links(conn, best(&sums, LINKS_A_STRETCH)).await?;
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
            super::links::ids_after(conn, Some(after), scope, LINKS_A_STRETCH).await
        }
        Subjects::Links(mut ids) => {
            ids.sort_unstable();
            Ok(ids.into_iter().filter(|id| *id > after.0).take(LINKS_A_STRETCH).collect())
        }
    }
}

/// Counts people's clicks within `quarters` that match `filter`.
pub struct LinkCounter {
    pub quarters: Range<i64>,
    pub filter: ClickFilter,
}

impl LinkCounter {
    pub async fn merged_and_waiting(
        &self,
        conn: &mut Conn,
        ids: &[i64],
    ) -> StoreResult<ClicksByLink> {
        let mut sums = self.merged(conn, ids).await?;
        backlog::each_of_links(conn, Some(ids), |cell, clicks| self.add(&mut sums, cell, clicks))
            .await?;
        Ok(sums)
    }

    pub fn add(&self, sums: &mut ClicksByLink, cell: &LinkCell, clicks: WaitingClicks<'_>) {
        let count = clicks.matching(&self.quarters, &self.filter);
        if count > 0 {
            *sums.entry(cell.link.0).or_default() += count;
        }
    }

    pub async fn merged(&self, conn: &mut Conn, ids: &[i64]) -> StoreResult<ClicksByLink> {
        if self.filter.is_empty() {
            return merged_clicks(conn, ids, &self.quarters).await;
        }
        let mut sums = ClicksByLink::default();
        for subjects in subject_conditions(ids) {
            let days = format!("{subjects} AND {}", days_in(&self.quarters));
            self.add_matching(conn, &days, "TRUE", ids.len(), &mut sums).await?;
        }
        Ok(sums)
    }

    /// Adds up the days that meet the conditions `days` and `late_condition`, and keeps at least the
    /// `most` best links. Before `late_condition`, the database drops days that lack a name of the filter.
    pub async fn add_matching(
        &self,
        conn: &mut Conn,
        days: &str,
        late_condition: &str,
        most: usize,
        sums: &mut ClicksByLink,
    ) -> StoreResult<()> {
        let mut binds = Binds::default();
        let mut conditions = vec![days.to_owned()];
        for marks in self.filter.marks() {
            let holds = |mark| dialect::holds_text("combinations", &binds.text(mark));
            let alternatives: Vec<_> = marks.into_iter().map(holds).collect();
            conditions.push(format!("({})", alternatives.join(" OR ")));
        }
        let sql = format!(
            "SELECT subject, start, combinations FROM click_combinations
             WHERE {} AND {late_condition} ORDER BY subject + 0",
            conditions.join(" AND ")
        );
        let mut link = 0;
        let add = |row: DayRow| {
            // Days come link by link, so every sum is whole when the link changes.
            if row.subject != link && sums.len() > most + SPARE_LINKS {
                *sums = best(sums, most).into_iter().collect();
            }
            link = row.subject;
            let day = StoredDay::parse(&row.combinations)?;
            *sums.entry(link).or_default() +=
                report::matching(row.start, &day, &self.quarters, &self.filter);
            Ok(())
        };
        binds.each_row(conn, sql, add).await
    }
}

/// The id and clicks of the `most` links with most clicks, in that order.
pub fn best(sums: &ClicksByLink, most: usize) -> Vec<(i64, i64)> {
    let mut sums: Vec<_> = sums.iter().map(|(id, n)| (*id, *n)).filter(|(_, n)| *n > 0).collect();
    sums.sort_unstable_by_key(|&(id, clicks)| Reverse((clicks, id)));
    sums.truncate(most);
    sums
}

pub fn ids_of(sums: Vec<(i64, i64)>) -> Vec<i64> {
    sums.into_iter().map(|(id, _)| id).collect()
}

/// In the same order, and without those that are purged.
pub async fn describe_links(
    conn: &mut Conn,
    sums: Vec<(i64, i64)>,
) -> StoreResult<Vec<ClickedLink>> {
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
