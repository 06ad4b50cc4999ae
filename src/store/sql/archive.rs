//! Links in bulk: read a stretch at a time for an export, and stored for an import.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::prelude::*;
use crate::access::Scope;
use crate::model::clicks::Counts;
use crate::model::link::draft::{NewLink, Past};
use crate::model::link::{Link, LinkId};
use crate::store::rows::link::LinkRow;
use crate::store::schema::{click_counts, links};

const STRETCH: i64 = 1000;
/// With their past, a stretch ends at the link that brings it to so many clicks, each of which may
/// have a row of its own.
const STRETCH_CLICKS: i64 = 5000;
const STRETCH_WITH_PAST: i64 = 200;

/// The usual insert, with the longer deadline that a link's years of clicks may need.
pub async fn import_links(conn: &mut Conn, new: Arc<[NewLink]>) -> StoreResult<Vec<Inserted>> {
    dialect::expect_many_links(conn).await?;
    super::insert::insert_links(conn, new).await
}

/// The next links by row number; with `with_past`, also their earlier targets and clicks.
pub async fn links_after(
    conn: &mut Conn,
    after: Option<LinkId>,
    scope: Scope,
    with_past: bool,
) -> StoreResult<Vec<(Link, Past)>> {
    let stretch = if with_past { STRETCH_WITH_PAST } else { STRETCH };
    let mut next = links::table.into_boxed();
    if let Some(after) = after {
        next = next.filter(links::id.gt(after.0));
    }
    if let Scope::Owner(owner) = scope {
        next = next.filter(links::owner_id.eq(owner.0));
    }
    let mut rows: Vec<LinkRow> = next.order(links::id).limit(stretch).load(conn).await?;
    let mut clicks = 0;
    rows.retain(|row| {
        let has_room = !with_past || clicks < STRETCH_CLICKS;
        clicks += row.clicks - row.imported_clicks + row.bots;
        has_room
    });
    let links = super::links::complete(conn, rows).await?;
    let mut links: BTreeMap<i64, (Link, Past)> =
        links.into_iter().map(|link| (link.id.0, (link, Past::default()))).collect();
    if !with_past {
        return Ok(links.into_values().collect());
    }

    let ids: Vec<i64> = links.keys().copied().collect();
    for (id, target) in super::links::histories(conn, &ids).await? {
        links.entry(id).and_modify(|(_, past)| past.targets.push(target));
    }
    let rows: Vec<(i64, i64, String)> = click_counts::table
        .filter(click_counts::subject.eq_any(&ids))
        .filter(click_counts::span.eq(1))
        .select((click_counts::subject, click_counts::start, click_counts::counts))
        .load(conn)
        .await?;
    let mut clicks = BTreeMap::<(i64, i64), Counts>::new();
    for (id, quarter, counts) in rows {
        clicks.insert((id, quarter), serde_json::from_str(&counts)?);
    }
    super::backlog::each_waiting(conn, Some(&ids), |cell, visitor| {
        if links.get(&cell.link.0).is_some_and(|(link, _)| !link.is_purged()) {
            clicks.entry((cell.link.0, cell.quarter)).or_default().record(visitor, cell.count);
        }
    })
    .await?;
    for ((id, quarter), counts) in clicks {
        links.entry(id).and_modify(|(_, past)| past.clicks.push((quarter, counts)));
    }
    Ok(links.into_values().collect())
}
