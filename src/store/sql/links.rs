//! Reading whole links: the row, its keys and tags, and totals that include the click backlog.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::prelude::*;
use crate::model::link::address::Address;
use crate::model::link::target::Target;
use crate::model::link::{Link, LinkId, PastTarget};
use crate::model::time::from_millis;
use crate::store::rows::link::{KeyRow, LinkRow};
use crate::store::schema::{link_history, link_keys, link_tags, links};

pub async fn has_links(conn: &mut Conn) -> StoreResult<bool> {
    Ok(!links::table.select(links::id).limit(1).load::<i64>(conn).await?.is_empty())
}

pub async fn link_by_id(conn: &mut Conn, id: LinkId) -> StoreResult<Option<Link>> {
    Ok(links_by_ids(conn, vec![id]).await?.pop())
}

pub async fn link_by_key(conn: &mut Conn, address: Address) -> StoreResult<Option<Link>> {
    Ok(links_by_keys(conn, Arc::new([address])).await?.pop())
}

/// The links that hold any of `addresses`, retired or not.
pub async fn links_by_keys(conn: &mut Conn, addresses: Arc<[Address]>) -> StoreResult<Vec<Link>> {
    let domains: HashSet<_> = addresses.iter().map(|address| address.domain).collect();
    let mut ids = Vec::new();
    for domain in domains {
        let here = addresses.iter().filter(|address| address.domain == domain);
        let keys: Vec<_> = here.map(|address| address.key.as_str()).collect();
        for keys in keys.chunks(CHUNK) {
            let holders = link_keys::table
                .filter(link_keys::domain_id.eq(domain.0))
                .filter(link_keys::key.eq_any(keys))
                .select(link_keys::link_id);
            ids.extend(holders.load::<i64>(conn).await?.into_iter().map(LinkId));
        }
    }
    links_by_ids(conn, ids).await
}

pub async fn links_by_hashes(conn: &mut Conn, hashes: Arc<[String]>) -> StoreResult<Vec<Link>> {
    if hashes.is_empty() {
        return Ok(Vec::new());
    }
    let rows = links::table.filter(links::url_hash.eq_any(&*hashes)).load(conn).await?;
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

pub async fn complete(conn: &mut Conn, rows: Vec<LinkRow>) -> StoreResult<Vec<Link>> {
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
    super::backlog::each_waiting(conn, Some(&ids), |cell, visitor| {
        let link = place.get(&cell.link.0).map(|&place| &mut links[place]);
        match link.filter(|link| !link.is_purged()) {
            Some(link) if visitor.is_some() => link.totals.clicks += cell.count,
            Some(link) => link.totals.bots += cell.count,
            None => {}
        }
    })
    .await?;
    Ok(links)
}

/// Earlier targets, newest first.
pub async fn history(conn: &mut Conn, id: LinkId) -> StoreResult<Vec<PastTarget>> {
    Ok(histories(conn, &[id.0]).await?.into_iter().map(|(_, past)| past).collect())
}

pub async fn histories(conn: &mut Conn, ids: &[i64]) -> StoreResult<Vec<(i64, PastTarget)>> {
    let rows: Vec<(i64, i64, String, i64)> = link_history::table
        .filter(link_history::link_id.eq_any(ids))
        .order(link_history::id.desc())
        .load(conn)
        .await?;
    let past = |(_, id, url, at)| {
        (id, PastTarget { target: Target::from_stored(url), replaced_at: from_millis(at) })
    };
    Ok(rows.into_iter().map(past).collect())
}

/// How many clicks have been charged against a link's cap.
pub async fn clicks_used(conn: &mut Conn, id: LinkId) -> StoreResult<i64> {
    Ok(links::table.find(id.0).select(links::uses).get_result(conn).await?)
}
