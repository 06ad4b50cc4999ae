//! Storing new links, many in one transaction.
//!
//! The unique indexes decide every clash. A link that loses one leaves nothing behind and does
//! not disturb the others.

use std::sync::Arc;

use foldhash::HashSet;

use super::prelude::*;
use super::raw::{self, Binds};
use crate::link::key::Origin;
use crate::link::route::Address;
use crate::link::site::DomainId;
use crate::link::{Link, LinkId};
use crate::store::rows::{KeyRow, LinkRow, Number};
use crate::store::schema::{link_history, link_keys, link_tags, links};

pub async fn insert_links(conn: &mut Conn, new: Arc<[NewLink]>) -> Outcome<Vec<Inserted>> {
    let ids = dialect::new_link_ids(conn, new.len()).await?;
    let numbered = || ids.iter().copied().zip(new.iter());

    let mut rows: Vec<_> = numbered().map(|(id, new)| LinkRow::new(id, &new.link)).collect();
    rows.sort_by(|a, b| a.url_hash.cmp(&b.url_hash));
    let mut stored = HashSet::default();
    for rows in rows.chunks(CHUNK) {
        stored.extend(dialect::insert_link_rows(conn, rows).await?);
    }
    drop(rows);

    let keys = numbered()
        .filter(|(id, _)| stored.contains(id))
        .flat_map(|(id, new)| new.link.keys.iter().map(move |claim| KeyRow::new(id, claim)));
    let lost = claim_keys(conn, keys.collect()).await?;
    let losers: Vec<i64> = lost.iter().map(|row| row.link_id).collect();
    for losers in losers.chunks(CHUNK) {
        let keys = link_keys::table.filter(link_keys::link_id.eq_any(losers));
        diesel::delete(keys).execute(conn).await?;
        diesel::delete(links::table.filter(links::id.eq_any(losers))).execute(conn).await?;
    }

    let repeated = numbered().filter(|(id, _)| !stored.contains(id));
    let hashes = repeated.filter_map(|(_, new)| Some(new.link.url_hash.clone()?.0)).collect();
    let created: Vec<_> =
        numbered().filter(|(id, _)| stored.contains(id) && !losers.contains(id)).collect();
    add_tags(conn, created.iter().map(|(id, new)| (*id, &new.link)).collect()).await?;
    add_pasts(conn, &created).await?;
    let existing = super::links::links_by_hashes(conn, hashes).await?;

    let outcome = |(id, new): (i64, &NewLink)| {
        if let Some(row) = lost.iter().find(|row| row.link_id == id) {
            Inserted::KeyTaken(Address::new(DomainId(row.domain_id), &row.key))
        } else if stored.contains(&id) {
            Inserted::Created(LinkId(id))
        } else {
            let first = existing.iter().find(|link| link.url_hash == new.link.url_hash);
            first.map_or(Inserted::Again, |link| Inserted::Existing(Box::new(link.clone())))
        }
    };
    Ok(numbered().map(outcome).collect())
}

/// Inserts what it can of `rows`, and returns those that were taken.
pub async fn claim_keys(conn: &mut Conn, mut rows: Vec<KeyRow>) -> Outcome<Vec<KeyRow>> {
    rows.sort();
    let gone = removed_domains(conn, &rows).await?;
    let mut won = HashSet::default();
    for rows in rows.chunks(CHUNK) {
        won.extend(dialect::insert_key_rows(conn, rows).await?);

        // The unique index on folded keys covers custom ones only, since two imported keys may
        // differ by case. A custom key must still keep clear of those.
        let custom: Vec<_> = rows.iter().filter(|row| row.origin() == Origin::Custom).collect();
        if custom.is_empty() {
            continue;
        }
        let domains: HashSet<_> = custom.iter().map(|row| row.domain_id).collect();
        let folds: Vec<_> = custom.iter().filter_map(|row| row.folded.as_ref()).collect();
        let imported: Vec<(i64, Option<String>)> = link_keys::table
            .filter(link_keys::domain_id.eq_any(domains))
            .filter(link_keys::folded.eq_any(folds))
            .filter(link_keys::origin.eq("imported"))
            .select((link_keys::domain_id, link_keys::folded))
            .load(conn)
            .await?;
        for row in custom {
            if imported.contains(&(row.domain_id, row.folded.clone())) {
                won.remove(&(row.link_id, row.domain_id, row.key.clone()));
            }
        }
    }
    won.retain(|(_, domain, _)| !gone.contains(domain));
    if won.len() == rows.len() {
        return Ok(Vec::new());
    }
    rows.retain(|row| !won.contains(&(row.link_id, row.domain_id, row.key.clone())));
    Ok(rows)
}

/// The domains of `rows` that were removed a moment ago. The others stay until the commit.
async fn removed_domains(conn: &mut Conn, rows: &[KeyRow]) -> Outcome<HashSet<i64>> {
    let mut domains: HashSet<_> = rows.iter().map(|row| row.domain_id).collect();
    domains.remove(&DomainId::DEFAULT.0);
    if !domains.is_empty() {
        let (ids, keep) = (raw::list(&domains), dialect::KEEP_ROWS);
        let sql = format!("SELECT id AS n FROM domains WHERE id IN ({ids}) {keep}");
        for present in Binds::default().load::<Number>(conn, sql).await? {
            domains.remove(&present.n);
        }
    }
    Ok(domains)
}

pub async fn add_tags(conn: &mut Conn, tagged: Vec<(i64, &Link)>) -> Outcome<()> {
    let mut rows = Vec::new();
    for (id, link) in tagged {
        let (id, owner) = (link_tags::link_id.eq(id), link_tags::owner_id.eq(link.owner.0));
        rows.extend(link.tags.iter().map(|tag| (link_tags::tag.eq(tag), id, owner)));
    }
    for rows in rows.chunks(CHUNK) {
        diesel::insert_into(link_tags::table).values(rows).execute(conn).await?;
    }
    Ok(())
}

/// The earlier targets and clicks that come with an import.
async fn add_pasts(conn: &mut Conn, created: &[(i64, &NewLink)]) -> Outcome<()> {
    let mut rows = Vec::new();
    let mut clicks = super::backlog::Additions::default();
    for (id, new) in created {
        // Histories are handed around newest first, and stored oldest first.
        for past in new.history.iter().rev() {
            rows.push((
                link_history::link_id.eq(*id),
                link_history::url.eq(&past.url),
                link_history::replaced_at.eq(past.replaced_at.as_millisecond()),
            ));
        }
        for (quarter, counts) in &new.clicks {
            clicks.at(LinkId(*id), new.link.owner, *quarter).add(counts);
        }
    }
    for rows in rows.chunks(CHUNK) {
        diesel::insert_into(link_history::table).values(rows).execute(conn).await?;
    }
    clicks.store(conn).await
}
