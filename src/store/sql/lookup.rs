//! From keys that visitors asked for to links, many at a time.

use std::collections::BTreeSet;
use std::sync::Arc;

use diesel::{JoinOnDsl, SelectableHelper};
use foldhash::HashMap;

use super::prelude::*;
use super::{beneath, skeletons};
use crate::model::link::address::Address;
use crate::model::link::cached::{CachedLink, Lookup};
use crate::model::link::near_miss::{self, Candidate};
use crate::model::link::{LinkId, spelling};
use crate::model::site::DomainId;
use crate::model::text;
use crate::store::rows::link::CachedLinkRow;
use crate::store::schema::{link_keys, links};

/// The exact key always wins. A miss takes one more query, for the keys that it may mean.
pub async fn look_up(conn: &mut Conn, addresses: Arc<[Address]>) -> StoreResult<Vec<Lookup>> {
    let mut found = vec![Lookup::Missing; addresses.len()];
    let domains: BTreeSet<DomainId> = addresses.iter().map(|address| address.domain).collect();
    for domain in domains {
        let asked = addresses.iter().zip(&mut found).filter(|(asked, _)| asked.domain == domain);
        let mut asked: Vec<_> = asked.map(|(asked, found)| (asked.key.as_str(), found)).collect();

        let keys = asked.iter().flat_map(|(key, _)| near_miss::first_spellings(key)).collect();
        let exact = by_exact_key(conn, domain, keys).await?;
        asked.retain_mut(|(asked, found)| {
            match near_miss::first_spellings(asked).find_map(|key| exact.get_key_value(key)) {
                Some((key, link)) if key == asked => **found = Lookup::Exact(Arc::clone(link)),
                Some((key, _)) => **found = Lookup::Near(Address::new(domain, key)),
                None => return true,
            }
            false
        });
        if asked.is_empty() {
            continue;
        }

        let candidates =
            candidates(conn, domain, asked.iter().map(|(key, _)| *key).collect()).await?;
        for (asked, found) in asked {
            let alike = candidates.get(&spelling::skeleton(asked));
            if let Some(key) = alike.and_then(|alike| near_miss::nearest(asked, alike)) {
                *found = Lookup::Near(Address::new(domain, key));
            }
        }
    }
    Ok(found)
}

/// The stored keys that any of `missed` may mean, by skeleton.
async fn candidates(
    conn: &mut Conn,
    domain: DomainId,
    missed: Vec<&str>,
) -> StoreResult<HashMap<String, Vec<Candidate>>> {
    let mut skeletons = Vec::new();
    let mut untried = Vec::new();
    for key in missed {
        skeletons.push(spelling::skeleton(key));
        // These find a key by its `folded` column, however many skeletons are yet to be filled in.
        skeletons.extend(near_miss::first_spellings(key).map(text::fold));
        untried.extend(near_miss::further_spellings(key).into_iter().filter(|other| other != key));
    }
    skeletons.dedup();
    let mut candidates = HashMap::<_, Vec<_>>::default();
    for row in skeletons::keys_like(conn, domain, &skeletons, &untried).await? {
        let alike = candidates.entry(spelling::skeleton(&row.key)).or_default();
        alike.push(Candidate::new(LinkId(row.link_id), row.into_claim()));
    }
    Ok(candidates)
}

async fn by_exact_key(
    conn: &mut Conn,
    domain: DomainId,
    keys: Vec<&str>,
) -> StoreResult<HashMap<String, Arc<CachedLink>>> {
    let rows: Vec<(String, bool, CachedLinkRow)> = link_keys::table
        .inner_join(links::table.on(links::id.eq(link_keys::link_id)))
        .filter(link_keys::domain_id.eq(domain.0))
        .filter(link_keys::key.eq_any(keys))
        .select((link_keys::key, link_keys::retired, CachedLinkRow::as_select()))
        .load(conn)
        .await?;
    let mut found = HashMap::default();
    for (key, retired, row) in rows {
        let mut link = row.into_cached(retired)?;
        if link.options().forward_path {
            link.set_beneath(beneath::list(conn, &Address::new(domain, &key)).await?);
        }
        found.insert(key, Arc::new(link));
    }
    Ok(found)
}
