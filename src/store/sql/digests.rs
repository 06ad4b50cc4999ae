//! Click events. A merge sets aside the clicks that someone has asked for, and a digest turns each
//! link's into one event. Both are transactions, so every click is in exactly one.

use foldhash::{HashMap, HashSet};

use super::events;
use super::prelude::*;
use super::raw;
use crate::access::Scope;
use crate::model::event::{Author, EventKind};
use crate::model::feed::EventType;
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::store::rows::webhook::{EVERYONE, scope_number};
use crate::store::schema::click_feeds;

pub async fn has_click_feed(conn: &mut Conn, scope: Scope) -> StoreResult<bool> {
    Ok(click_feeds::table.find(scope_number(scope)).count().get_result::<i64>(conn).await? > 0)
}

pub async fn set_click_feed(conn: &mut Conn, scope: Scope, is_on: bool) -> StoreResult<()> {
    let scope = click_feeds::scope.eq(scope_number(scope));
    if is_on {
        diesel::insert_into(click_feeds::table)
            .values(scope)
            .on_conflict_do_nothing()
            .execute(conn)
            .await?;
    } else {
        diesel::delete(click_feeds::table.filter(scope)).execute(conn).await?;
    }
    Ok(())
}

/// Takes each link's owner, id and new clicks, and keeps those for which someone wants click events.
pub async fn add_unreported_clicks(
    conn: &mut Conn,
    mut new: Vec<(OwnerId, LinkId, i64)>,
) -> StoreResult<()> {
    let subscribed =
        subscribed_scopes(conn, new.iter().map(|(owner, ..)| owner.0).collect()).await?;
    new.retain(|(owner, _, clicks)| {
        *clicks > 0 && (subscribed.contains(&owner.0) || subscribed.contains(&EVERYONE))
    });
    if new.is_empty() {
        return Ok(());
    }
    let now = now_millis();
    let rows =
        new.iter().map(|(owner, link, clicks)| format!("({}, {link}, {clicks}, {now})", owner.0));
    let sql = format!(
        "INSERT INTO unreported_clicks (owner_id, link_id, clicks, since) VALUES {}
         ON CONFLICT (owner_id, link_id) DO UPDATE SET clicks = unreported_clicks.clicks + excluded.clicks",
        raw::list(rows)
    );
    diesel::sql_query(sql).execute(conn).await?;
    Ok(())
}

/// The scopes that want click events, as far as they cover any of `owners`.
async fn subscribed_scopes(conn: &mut Conn, owners: HashSet<i64>) -> StoreResult<HashSet<i64>> {
    let scopes = raw::list(owners.into_iter().chain([EVERYONE]));
    let sql = format!(
        "SELECT scope AS n FROM click_feeds WHERE scope IN ({scopes})
         UNION ALL SELECT scope FROM webhooks WHERE scope IN ({scopes}) AND types LIKE '%{}%'",
        EventType::Clicked
    );
    Ok(raw::numbers(conn, sql).await?.into_iter().collect())
}

/// It steps from owner to owner through the index, since one may have a million rows.
pub async fn owners_with_unreported_clicks(conn: &mut Conn) -> StoreResult<Vec<OwnerId>> {
    let sql = "WITH RECURSIVE owners (n) AS (
            SELECT min(owner_id) FROM unreported_clicks UNION ALL
            SELECT (SELECT min(owner_id) FROM unreported_clicks WHERE owner_id > n)
            FROM owners WHERE n IS NOT NULL)
        SELECT n FROM owners WHERE n IS NOT NULL";
    Ok(raw::numbers(conn, sql.into()).await?.into_iter().map(OwnerId).collect())
}

/// Writes a digest for the `most` links of each of `owners` whose clicks have waited longest.
pub async fn write_digests(conn: &mut Conn, owners: Vec<OwnerId>, most: usize) -> StoreResult<()> {
    let mut digests = Vec::new();
    for owner in owners {
        // Rows that a merge has locked are passed over, since waiting for them could deadlock.
        let sql = format!(
            "DELETE FROM unreported_clicks WHERE owner_id = {0} AND link_id IN
             (SELECT link_id FROM unreported_clicks WHERE owner_id = {0} ORDER BY since LIMIT {most} {1})
             RETURNING link_id AS id, clicks AS n",
            owner.0,
            dialect::LOCK_FREE_ROWS
        );
        let clicks: HashMap<_, _> = raw::pairs(conn, sql).await?.into_iter().collect();
        let ids: Vec<_> = clicks.keys().copied().collect();
        for (id, _, link) in events::feed_links(conn, &ids).await? {
            digests.push((owner, link.with_clicks(clicks[&id])));
        }
    }
    events::record_for_feed(conn, EventKind::LinksClicked, &Author::Anonymous, digests).await
}
