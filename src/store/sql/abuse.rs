//! The queue of visitors' reports, and the anonymous makers with most links.

use diesel::sql_types::BigInt;

use super::events;
use super::prelude::*;
use super::raw;
use super::stretch::read_stretch;
use crate::error::{Code, Error};
use crate::model::abuse::{AbuseReport, AnonymousMaker, ReportedLink};
use crate::model::event::{Author, Event, EventKind};
use crate::model::link::LinkId;
use crate::model::owner::Pseudonym;
use crate::model::time::from_millis;
use crate::store::rows::link::KeyRow;
use crate::store::schema::{abuse_reports, link_keys, links};

// Anyone can report, so the queue is bounded three ways.
const MAX_OF_A_LINK: i64 = 20;
const MAX_OF_A_REPORTER: i64 = 50;
const MAX_REPORTS: i64 = 10_000;

/// A second report by the same reporter is not kept, and nor is one of a link that has enough.
pub async fn add_report(
    conn: &mut Conn,
    link: LinkId,
    reporter: Pseudonym,
    reason: String,
    target: String,
) -> StoreResult<()> {
    let of_link = abuse_reports::table.filter(abuse_reports::link_id.eq(link.0));
    if of_link.count().get_result::<i64>(conn).await? >= MAX_OF_A_LINK {
        return Ok(());
    }
    let of_reporter = abuse_reports::table.filter(abuse_reports::reporter.eq(reporter.0));
    if of_reporter.count().get_result::<i64>(conn).await? >= MAX_OF_A_REPORTER {
        let detail =
            "Too many of your reports are waiting for the admins, so this one was not stored.";
        return Err(Error::new(Code::RateLimited, detail).retry_after(3600).into());
    }
    if abuse_reports::table.count().get_result::<i64>(conn).await? >= MAX_REPORTS {
        make_room(conn).await?;
    }
    diesel::insert_into(abuse_reports::table)
        .values((
            abuse_reports::link_id.eq(link.0),
            abuse_reports::reporter.eq(reporter.0),
            abuse_reports::reason.eq(reason),
            abuse_reports::target.eq(target),
            abuse_reports::reported_at.eq(now_millis()),
        ))
        .on_conflict_do_nothing()
        .execute(conn)
        .await?;
    Ok(())
}

/// Deletes the newest report of whoever has most, so that a flood cannot shut others' reports out.
async fn make_room(conn: &mut Conn) -> StoreResult<()> {
    let sql = "DELETE FROM abuse_reports WHERE id = (
        SELECT max(id) FROM abuse_reports GROUP BY reporter ORDER BY count(*) DESC LIMIT 1)";
    diesel::sql_query(sql).execute(conn).await?;
    Ok(())
}

pub async fn count_reported_links(conn: &mut Conn) -> StoreResult<i64> {
    let sql = "SELECT count(DISTINCT link_id) AS n FROM abuse_reports";
    Ok(raw::numbers(conn, sql.into()).await?.pop().unwrap_or(0))
}

/// Those with most reports first, and then those that have waited longest.
pub async fn reported_links(conn: &mut Conn, limit: u16) -> StoreResult<Vec<ReportedLink>> {
    let sql = format!(
        "SELECT link_id AS n FROM abuse_reports GROUP BY link_id
         ORDER BY count(*) DESC, min(id) LIMIT {limit}"
    );
    let ids = raw::numbers(conn, sql).await?.into_iter().map(LinkId).collect();
    let mut reported = Vec::new();
    for link in read_stretch(conn, ids).await?.links {
        let rows = abuse_reports::table
            .filter(abuse_reports::link_id.eq(link.id.0))
            .select((
                abuse_reports::id,
                abuse_reports::reason,
                abuse_reports::target,
                abuse_reports::reported_at,
            ))
            .order(abuse_reports::id);
        let report =
            |(id, reason, target, at)| AbuseReport { id, reason, target, at: from_millis(at) };
        let reports = rows.load(conn).await?.into_iter().map(report).collect();
        reported.push(ReportedLink { link, reports });
    }
    Ok(reported)
}

/// Deletes the link's reports up to `through`, so that a later one is still seen. Returns how many.
pub async fn dismiss_reports(
    conn: &mut Conn,
    link: LinkId,
    through: i64,
    author: Author,
) -> StoreResult<usize> {
    let of_link = abuse_reports::table.filter(abuse_reports::link_id.eq(link.0));
    let count = diesel::delete(of_link.filter(abuse_reports::id.le(through))).execute(conn).await?;
    if count > 0 {
        let key: String = links::table.find(link.0).select(links::key).get_result(conn).await?;
        // It is in the server's trail alone. The link's owner is not told of reports.
        let event = Event::new(EventKind::ReportsDismissed, &author, key).setting("Reports", count);
        events::record(conn, event).await?;
    }
    Ok(count)
}

pub(super) async fn close_reports(conn: &mut Conn, link: LinkId) -> StoreResult<()> {
    diesel::delete(abuse_reports::table.filter(abuse_reports::link_id.eq(link.0)))
        .execute(conn)
        .await?;
    Ok(())
}

/// Gives the reports of an undone import's links to the links that have their `keys` now.
pub(super) async fn pass_reports_on(conn: &mut Conn, keys: &[KeyRow]) -> StoreResult<()> {
    let earlier: Vec<_> = keys.iter().map(|key| key.link_id).collect();
    let reports = abuse_reports::table.filter(abuse_reports::link_id.eq_any(earlier));
    let reported: Vec<i64> = reports.select(abuse_reports::link_id).load(conn).await?;
    for key in keys.iter().filter(|key| reported.contains(&key.link_id)) {
        let claim = link_keys::table.find((key.domain_id, &key.key));
        let heir: i64 = claim.select(link_keys::link_id).get_result(conn).await?;
        if heir == key.link_id {
            continue;
        }
        let pass = format!(
            "UPDATE abuse_reports SET link_id = {heir} WHERE link_id = {}
             AND reporter NOT IN (SELECT reporter FROM abuse_reports WHERE link_id = {heir})",
            key.link_id
        );
        diesel::sql_query(pass).execute(conn).await?;
        close_reports(conn, LinkId(key.link_id)).await?;
    }
    Ok(())
}

pub async fn anonymous_makers(conn: &mut Conn, limit: u16) -> StoreResult<Vec<AnonymousMaker>> {
    #[derive(diesel::QueryableByName)]
    struct Row {
        #[diesel(sql_type = BigInt)]
        pseudonym: i64,
        #[diesel(sql_type = BigInt)]
        made: i64,
        #[diesel(sql_type = BigInt)]
        last: i64,
    }
    let sql = format!(
        "SELECT -created_by AS pseudonym, count(*) AS made, max(created_at) AS last FROM links
         WHERE created_by < 0 GROUP BY created_by ORDER BY 2 DESC, 3 DESC LIMIT {limit}"
    );
    let maker = |row: Row| AnonymousMaker {
        pseudonym: Pseudonym(row.pseudonym),
        links: row.made,
        last_made_at: from_millis(row.last),
    };
    Ok(raw::load(conn, sql).await?.into_iter().map(maker).collect())
}
