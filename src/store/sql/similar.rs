//! The keys among which to look for what a user has mistyped.

use super::filter::owned_by;
use super::prelude::*;
use super::raw::{self, Binds};
use crate::access::Scope;
use crate::model::link::address::Address;
use crate::model::link::key::Key;
use crate::model::owner::OwnerId;
use crate::model::text;

/// Of each owner.
const NEWEST_LINKS: usize = 1000;
/// On each side of the key in the alphabet, whoever owns them.
const NEIGHBOURS: usize = 200;
const MOST_KEYS: usize = 5000;

/// The live keys of `owners` that are near `asked` in the alphabet, or belong to their newest links.
/// No index finds a key by a typo, and reading all would cost too much. `owners` must not be empty.
pub async fn keys_to_compare(
    conn: &mut Conn,
    owners: Vec<OwnerId>,
    asked: Address,
) -> StoreResult<Vec<Key>> {
    let domain = asked.domain.0;
    let mut binds = Binds::default();
    let folded = binds.text(text::fold(&asked.key));
    let neighbours = [(">=", "ASC"), ("<", "DESC")].map(|(side, order)| {
        format!(
            "SELECT k.key AS text FROM (
                 SELECT key FROM link_keys WHERE domain_id = {domain} AND folded {side} {folded}
                 ORDER BY folded {order} LIMIT {NEIGHBOURS}) near
             CROSS JOIN link_keys k CROSS JOIN links
             WHERE k.domain_id = {domain} AND k.key = near.key AND links.id = k.link_id
             AND NOT retired AND deleted_at IS NULL AND owner_id + 0 IN ({})",
            raw::list(owners.iter().map(|owner| owner.0))
        )
    });
    let newest = owners.iter().map(|&owner| {
        format!(
            "SELECT k.key FROM (
                 SELECT id, deleted_at FROM links WHERE {}
                 ORDER BY created_at DESC LIMIT {NEWEST_LINKS}) newest
             CROSS JOIN link_keys k
             WHERE k.link_id = newest.id AND k.domain_id + 0 = {domain}
             AND NOT retired AND deleted_at IS NULL",
            owned_by(Scope::Owner(owner))
        )
    });
    let queries: Vec<_> = neighbours.into_iter().chain(newest).collect();
    let sql = format!("{} LIMIT {MOST_KEYS}", queries.join(" UNION ALL "));
    Ok(binds.texts(conn, sql).await?.into_iter().map(Key::from_stored).collect())
}
