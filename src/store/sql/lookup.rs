//! From keys that visitors asked for to links, many at a time.

use std::collections::BTreeSet;
use std::sync::Arc;

use diesel::{JoinOnDsl, SelectableHelper};
use foldhash::HashMap;

use super::prelude::*;
use crate::model::link::address::Address;
use crate::model::link::cached::{CachedLink, Lookup};
use crate::model::link::key;
use crate::model::site::DomainId;
use crate::model::text;
use crate::store::rows::link::CachedLinkRow;
use crate::store::schema::{link_keys, links};

/// The exact key always wins. Only for a miss come its trimmings, and after them the one custom
/// or imported key that differs by case alone.
pub async fn look_up(conn: &mut Conn, addresses: Arc<[Address]>) -> StoreResult<Vec<Lookup>> {
    let mut found = vec![Lookup::Missing; addresses.len()];
    let domains: BTreeSet<DomainId> = addresses.iter().map(|address| address.domain).collect();
    for domain in domains {
        let asked = addresses.iter().zip(&mut found).filter(|(asked, _)| asked.domain == domain);
        let mut asked: Vec<_> = asked.map(|(asked, found)| (asked.key.as_str(), found)).collect();

        let keys = asked.iter().flat_map(|(key, _)| key::trimmings(key)).collect();
        let exact = by_exact_key(conn, domain, keys).await?;
        asked.retain_mut(|(asked, found)| {
            match key::trimmings(asked).find_map(|key| exact.get_key_value(key)) {
                Some((key, link)) if key == asked => **found = Lookup::Exact(Arc::clone(link)),
                Some((key, _)) => **found = Lookup::Near(Address::new(domain, key)),
                None => return true,
            }
            false
        });
        if asked.is_empty() {
            continue;
        }

        let folds = |key| key::trimmings(key).map(text::fold).collect::<Vec<_>>();
        let alike: Vec<(Option<String>, String)> = link_keys::table
            .filter(link_keys::domain_id.eq(domain.0))
            .filter(
                link_keys::folded
                    .eq_any(asked.iter().flat_map(|(key, _)| folds(key)).collect::<Vec<_>>()),
            )
            .select((link_keys::folded, link_keys::key))
            .load(conn)
            .await?;
        for (asked, found) in asked.into_iter().filter(|_| !alike.is_empty()) {
            let matches = |fold: String| -> Vec<_> {
                alike.iter().filter(|(folded, _)| folded.as_ref() == Some(&fold)).collect()
            };
            let nearest = folds(asked).into_iter().map(matches).find(|keys| !keys.is_empty());
            if let Some([(_, key)]) = nearest.as_deref() {
                *found = Lookup::Near(Address::new(domain, key));
            }
        }
    }
    Ok(found)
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
        found.insert(key, Arc::new(row.into_cached(retired)?));
    }
    Ok(found)
}
