//! Passing the keys of an undone import to the links that their owner imports in its place.
//!
//! The keys are deleted and inserted again within one transaction, so no other ever sees them free.

use foldhash::{HashMap, HashSet};

use super::prelude::*;
use super::{abuse, changes, raw};
use crate::model::link::address::{Address, keys_by_domain};
use crate::model::link::claim::Origin;
use crate::model::link::draft::NewLink;
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::store::rows::link::KeyRow;
use crate::store::schema::link_keys;

/// Deletes the keys that `new` may take back. The caller has to `settle` them before it commits.
pub async fn release_keys(conn: &mut Conn, new: &[NewLink]) -> StoreResult<Vec<KeyRow>> {
    let mut wanted = HashMap::<Address, OwnerId>::default();
    for NewLink { draft, .. } in new.iter().filter(|new| new.takes_keys_back) {
        wanted.extend(draft.claims.iter().map(|claim| (claim.address(), draft.owner)));
    }
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    changes::begin(conn).await?;
    let held = super::links::holders_of(conn, wanted.keys().cloned().collect()).await?;
    let ids: HashSet<_> = held.iter().map(|(_, id)| *id).collect();
    let holders = super::links::links_by_ids(conn, ids.into_iter().collect()).await?;
    let holders: HashMap<_, _> = holders.into_iter().map(|link| (link.id, link)).collect();

    let given_back = held.iter().filter(|(address, id)| {
        holders.get(id).is_some_and(|link| link.gives_keys_back_to(wanted[address]))
    });
    let keys = keys_by_domain(given_back.map(|(address, _)| address));
    let mut released = Vec::new();
    for (domain, keys) in keys {
        for keys in keys.chunks(CHUNK) {
            let here = link_keys::table.filter(link_keys::domain_id.eq(domain.0));
            let deleted = diesel::delete(here.filter(link_keys::key.eq_any(keys)));
            released.extend(deleted.returning(link_keys::all_columns).load::<KeyRow>(conn).await?);
        }
    }
    Ok(released)
}

/// Puts back the `released` keys that no new link has taken, and tidies the links that lost one.
pub async fn settle(conn: &mut Conn, mut released: Vec<KeyRow>) -> StoreResult<()> {
    if released.is_empty() {
        return Ok(());
    }
    // A new custom key may now differ from one of these only by case, and the index of custom keys
    // would then turn it away.
    for row in released.iter_mut().filter(|row| row.origin() == Origin::Custom) {
        row.origin = <&str>::from(Origin::Imported).into();
    }
    for rows in released.chunks(CHUNK) {
        dialect::insert_key_rows(conn, rows).await?;
    }
    for rows in released.chunks(CHUNK) {
        abuse::pass_reports_on(conn, rows).await?;
        tidy_holders(conn, raw::list(rows.iter().map(|row| row.link_id))).await?;
    }
    let key = |row: &KeyRow| Change::Key(Address::new(DomainId(row.domain_id), &row.key));
    changes::record(conn, &released.iter().map(key).collect::<Vec<_>>()).await
}

/// Deletes those of the links `ids` that have no key left, and shows the others under one they have.
async fn tidy_holders(conn: &mut Conn, ids: String) -> StoreResult<()> {
    const OWN_KEYS: &str = "SELECT k.domain_id, k.key FROM link_keys k WHERE k.link_id = links.id";
    let delete = format!("DELETE FROM links WHERE id IN ({ids}) AND NOT EXISTS ({OWN_KEYS})");
    diesel::sql_query(delete).execute(conn).await?;
    let rename = format!(
        "UPDATE links SET (domain_id, key) = ({OWN_KEYS} ORDER BY 1, 2 LIMIT 1), row_hash = NULL
         WHERE id IN ({ids})"
    );
    diesel::sql_query(rename).execute(conn).await?;
    Ok(())
}
