//! Finding links by the IDs that their owners' programs gave them.

use foldhash::{HashMap, HashSet};

use super::prelude::*;
use super::raw::{self, Binds};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;

/// The condition of the index `links_by_external_id`.
pub const INDEXED: &str = "external_id IS NOT NULL AND NOT purged";

#[derive(diesel::QueryableByName)]
#[diesel(table_name = crate::store::schema::links)]
struct Holder {
    id: i64,
    owner_id: i64,
    external_id: Option<String>,
}

/// The link that has each of `wanted`, where one does.
pub async fn holders_of_external_ids(
    conn: &mut Conn,
    wanted: Vec<OwnedExternalId>,
) -> StoreResult<HashMap<OwnedExternalId, LinkId>> {
    let mut holders = HashMap::default();
    for wanted in wanted.chunks(CHUNK) {
        let mut binds = Binds::default();
        let ids = raw::list(wanted.iter().map(|(_, id)| binds.text(id)));
        let owners = raw::list(wanted.iter().map(|(owner, _)| owner.0).collect::<HashSet<_>>());
        let sql = format!(
            "SELECT id, owner_id, external_id FROM links
             WHERE external_id IN ({ids}) AND owner_id IN ({owners}) AND {INDEXED}"
        );
        for Holder { id, owner_id, external_id } in binds.load(conn, sql).await? {
            holders.insert((OwnerId(owner_id), external_id.unwrap_or_default()), LinkId(id));
        }
    }
    Ok(holders)
}
