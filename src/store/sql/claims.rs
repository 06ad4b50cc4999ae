//! Claiming keys. A create, an edit and an import all do it here, inside their own transaction.
//!
//! The unique indexes decide what is taken, and `HeldKeys` what looks too much like another key.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::prelude::*;
use super::raw;
use super::{links, skeletons};
use crate::model::link::LinkId;
use crate::model::link::claim::{Claim, Origin};
use crate::model::link::lookalike::{HeldKey, HeldKeys, KeyCheck};
use crate::model::link::spelling;
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::store::rows::link::KeyRow;

/// The keys that one link is to gain.
pub struct WantedKeys<'a> {
    pub link: LinkId,
    pub owner: OwnerId,
    pub claims: &'a [Claim],
    pub check: KeyCheck,
}

impl WantedKeys<'_> {
    fn checked(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| self.check.covers(claim))
    }

    fn row(&self, claim: &Claim) -> KeyRow {
        KeyRow::new(self.link.0, claim, self.check)
    }
}

/// Inserts what it can of `wanted`, and returns at least one lost key for each link that did not
/// get all of its own. The caller removes what such a link did get.
pub async fn claim_keys(conn: &mut Conn, wanted: &[WantedKeys<'_>]) -> StoreResult<Vec<KeyRow>> {
    let checked: Vec<&Claim> = wanted.iter().flat_map(WantedKeys::checked).collect();
    let mut held = HeldKeys::default();
    if !checked.is_empty() {
        // No unique index keeps two nodes from claiming a pair of look-alikes at once.
        dialect::lock(conn, AdvisoryLock::Lookalikes).await?;
        held = load_held_keys(conn, checked).await?;
    }

    let mut rows = Vec::new();
    let mut lost = Vec::new();
    for keys in wanted {
        if let Some(claim) = keys.checked().find(|claim| held.forbid(keys.link, keys.owner, claim))
        {
            lost.push(keys.row(claim));
            continue;
        }
        rows.extend(keys.claims.iter().map(|claim| keys.row(claim)));
        // The links that follow in this transaction have to keep clear of these keys too.
        for claim in keys.checked().cloned() {
            held.add(HeldKey { link: keys.link, owner: keys.owner, claim, is_drawn: false });
        }
    }
    lost.extend(insert_rows(conn, rows).await?);
    Ok(lost)
}

/// The stored keys that may look like one of `wanted`.
pub async fn held_keys_like(conn: &mut Conn, wanted: Arc<[Claim]>) -> StoreResult<HeldKeys> {
    load_held_keys(conn, wanted.iter().collect()).await
}

async fn load_held_keys(conn: &mut Conn, wanted: Vec<&Claim>) -> StoreResult<HeldKeys> {
    // Look-alikes of each other are asked for together, so that their rows are read once.
    let mut stems = BTreeMap::<DomainId, BTreeMap<String, BTreeSet<String>>>::new();
    for claim in wanted {
        let by_skeleton = stems.entry(claim.domain).or_default();
        let alike = by_skeleton.entry(spelling::skeleton(&claim.key)).or_default();
        alike.insert(spelling::stem(&claim.key));
    }
    let mut rows = BTreeSet::new();
    for (domain, by_skeleton) in stems {
        let (skeletons, stems): (Vec<_>, Vec<_>) = by_skeleton.into_iter().unzip();
        let stems: Vec<_> = stems.into_iter().flatten().collect();
        // There are at least as many stems as skeletons.
        let mut skeletons = skeletons.chunks(CHUNK);
        for stems in stems.chunks(CHUNK) {
            let skeletons = skeletons.next().unwrap_or_default();
            rows.extend(skeletons::keys_like(conn, domain, skeletons, stems).await?);
        }
    }

    let ids: Vec<i64> = rows.iter().map(|row| row.link_id).collect();
    let owners: HashMap<_, _> = links::owners_of(conn, &ids).await?.into_iter().collect();
    let mut held = HeldKeys::default();
    for row in rows {
        let Some(&owner) = owners.get(&row.link_id) else { continue };
        held.add(HeldKey {
            link: LinkId(row.link_id),
            owner: OwnerId(owner),
            is_drawn: row.origin() == Origin::Generated && row.skeleton.is_none(),
            claim: row.into_claim(),
        });
    }
    Ok(held)
}

/// Inserts what it can of `rows`, and returns the others.
async fn insert_rows(conn: &mut Conn, mut rows: Vec<KeyRow>) -> StoreResult<Vec<KeyRow>> {
    rows.sort();
    let gone = removed_domains(conn, &rows).await?;
    let mut won = HashSet::default();
    for rows in rows.chunks(CHUNK) {
        won.extend(dialect::insert_key_rows(conn, rows).await?);
    }
    won.retain(|(_, domain, _)| !gone.contains(domain));
    if won.len() == rows.len() {
        return Ok(Vec::new());
    }
    rows.retain(|row| !won.contains(&(row.link_id, row.domain_id, row.key.clone())));
    Ok(rows)
}

/// The domains of `rows` that were removed a moment ago. The others stay until the commit.
async fn removed_domains(conn: &mut Conn, rows: &[KeyRow]) -> StoreResult<HashSet<i64>> {
    let mut domains: HashSet<_> = rows.iter().map(|row| row.domain_id).collect();
    domains.remove(&DomainId::DEFAULT.0);
    if !domains.is_empty() {
        let ids = raw::list(&domains);
        let sql = format!("SELECT id AS n FROM domains WHERE id IN ({ids}) {}", dialect::KEEP_ROWS);
        for present in raw::numbers(conn, sql).await? {
            domains.remove(&present);
        }
    }
    Ok(domains)
}
