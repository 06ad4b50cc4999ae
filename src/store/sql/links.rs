//! Reading whole links: the row, its keys and tags, and totals that include the click backlog.

use std::sync::Arc;

use diesel::TextExpressionMethods;
use foldhash::HashMap;

use super::prelude::*;
use crate::access::Scope;
use crate::model::link::address::{Address, keys_by_domain};
use crate::model::link::{Link, LinkId, Ownership};
use crate::model::owner::OwnerId;
use crate::store::rows::link::{KeyRow, LinkRow};
use crate::store::rows::options::BANNED;
use crate::store::schema::{link_keys, link_tags, links};

pub async fn has_links(conn: &mut Conn) -> StoreResult<bool> {
    Ok(!links::table.select(links::id).limit(1).load::<i64>(conn).await?.is_empty())
}

/// The highest row number so far.
pub async fn last_link(conn: &mut Conn) -> StoreResult<LinkId> {
    let last = links::table.select(diesel::dsl::max(links::id));
    Ok(LinkId(last.get_result::<Option<i64>>(conn).await?.unwrap_or(0)))
}

/// The next `most` row numbers in `scope`.
pub async fn ids_after(
    conn: &mut Conn,
    after: Option<LinkId>,
    scope: Scope,
    most: usize,
) -> StoreResult<Vec<i64>> {
    let mut next = links::table.select(links::id).into_boxed();
    if let Some(after) = after {
        next = next.filter(links::id.gt(after.0));
    }
    if let Scope::Owner(owner) = scope {
        next = next.filter(links::owner_id.eq(owner.0));
    }
    Ok(next.order(links::id).limit(most.try_into().unwrap_or(i64::MAX)).load(conn).await?)
}

/// Those of `ids` that came with a history of clicks, each with its last quarter hour.
pub async fn imported_histories(
    conn: &mut Conn,
    ids: Vec<LinkId>,
) -> StoreResult<Vec<(LinkId, i64)>> {
    let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
    let rows = links::table.filter(links::id.eq_any(ids)).select((links::id, links::history_until));
    let rows: Vec<(i64, Option<i64>)> = rows.load(conn).await?;
    Ok(rows.into_iter().filter_map(|(id, until)| Some((LinkId(id), until?))).collect())
}

pub async fn link_by_id(conn: &mut Conn, id: LinkId) -> StoreResult<Option<Link>> {
    Ok(links_by_ids(conn, vec![id]).await?.pop())
}

pub async fn link_by_key(conn: &mut Conn, address: Address) -> StoreResult<Option<Link>> {
    match holders_of(conn, Arc::new([address])).await?.pop() {
        Some((_, id)) => link_by_id(conn, id).await,
        None => Ok(None),
    }
}

/// Each of `addresses` that a link holds, retired or not, with that link.
pub async fn holders_of(
    conn: &mut Conn,
    addresses: Arc<[Address]>,
) -> StoreResult<Vec<(Address, LinkId)>> {
    let mut holders = Vec::new();
    for (domain, keys) in keys_by_domain(addresses.iter()) {
        for keys in keys.chunks(CHUNK) {
            let rows: Vec<(String, i64)> = link_keys::table
                .filter(link_keys::domain_id.eq(domain.0))
                .filter(link_keys::key.eq_any(keys))
                .select((link_keys::key, link_keys::link_id))
                .load(conn)
                .await?;
            holders.extend(rows.iter().map(|(key, id)| (Address::new(domain, key), LinkId(*id))));
        }
    }
    Ok(holders)
}

/// The id and owner of each of `ids` that exists.
pub async fn owners_of(conn: &mut Conn, ids: &[i64]) -> StoreResult<Vec<(i64, i64)>> {
    let mut owners = Vec::new();
    for ids in ids.chunks(CHUNK) {
        let rows = links::table.filter(links::id.eq_any(ids)).select((links::id, links::owner_id));
        owners.extend(rows.load::<(i64, i64)>(conn).await?);
    }
    Ok(owners)
}

/// For each of `ids` that exists.
pub async fn ownerships(conn: &mut Conn, ids: Vec<LinkId>) -> StoreResult<Vec<Ownership>> {
    let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
    let columns = (links::id, links::owner_id, links::options.like(BANNED));
    let rows = links::table.filter(links::id.eq_any(ids)).select(columns).load(conn).await?;
    let ownership = |(id, owner, is_banned): (i64, i64, Option<bool>)| Ownership {
        id: LinkId(id),
        owner: OwnerId(owner),
        is_banned: is_banned == Some(true),
    };
    Ok(rows.into_iter().map(ownership).collect())
}

pub async fn links_by_hashes(conn: &mut Conn, hashes: Arc<[String]>) -> StoreResult<Vec<Link>> {
    if hashes.is_empty() {
        return Ok(Vec::new());
    }
    let rows = links::table.filter(links::url_hash.eq_any(&*hashes)).load(conn).await?;
    complete(conn, rows).await
}

/// The links that rows without a key gave, and that have been edited or undone since.
pub async fn links_by_row_hashes(conn: &mut Conn, hashes: Arc<[String]>) -> StoreResult<Vec<Link>> {
    let edited = links::table.filter(links::url_hash.is_null());
    let rows = edited.filter(links::row_hash.eq_any(&*hashes)).load(conn).await?;
    complete(conn, rows).await
}

/// Those of `ids` that exist, in the same order.
pub async fn links_by_ids(conn: &mut Conn, ids: Vec<LinkId>) -> StoreResult<Vec<Link>> {
    let mut found = HashMap::default();
    for ids in ids.chunks(CHUNK) {
        let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
        let rows = links::table.filter(links::id.eq_any(ids)).load(conn).await?;
        found.extend(complete(conn, rows).await?.into_iter().map(|link| (link.id, link)));
    }
    Ok(ids.iter().filter_map(|id| found.remove(id)).collect())
}

/// Adds their keys, their tags and their waiting clicks.
async fn complete(conn: &mut Conn, rows: Vec<LinkRow>) -> StoreResult<Vec<Link>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<i64> = rows.iter().map(|row| row.id).collect();
    let place: HashMap<i64, usize> = ids.iter().copied().zip(0..).collect();
    let mut links = rows.into_iter().map(LinkRow::into_link).collect::<Result<Vec<_>, _>>()?;

    let keys = link_keys::table.filter(link_keys::link_id.eq_any(&ids));
    for row in keys.load::<KeyRow>(conn).await? {
        links[place[&row.link_id]].claims.push(row.into_claim());
    }
    let tags = link_tags::table.filter(link_tags::link_id.eq_any(&ids));
    for (tag, id, _owner) in tags.load::<(String, i64, i64)>(conn).await? {
        links[place[&id]].tags.push(tag);
    }
    for link in &mut links {
        link.claims.sort();
        link.tags.sort();
    }
    super::backlog::each_of_links(conn, Some(&ids), |cell, clicks| {
        let link = place.get(&cell.link.0).map(|&place| &mut links[place]);
        match link.filter(|link| !link.is_purged()) {
            Some(link) if clicks.visitor.is_some() => link.totals.clicks += cell.count,
            Some(link) => link.totals.bots += cell.count,
            None => {}
        }
    })
    .await?;
    Ok(links)
}
