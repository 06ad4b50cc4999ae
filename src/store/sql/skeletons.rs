//! Finding keys by their skeleton, and filling it in where an earlier release left it out.

use std::sync::Arc;

use diesel::CombineDsl;

use super::prelude::*;
use super::raw::Binds;
use crate::model::link::address::Address;
use crate::model::link::spelling;
use crate::model::site::DomainId;
use crate::store::rows::link::KeyRow;
use crate::store::schema::{keys_without_skeleton, link_keys};

/// The keys on `domain` that have one of `skeletons`, and those that are one of `exact`, which is
/// the only way to find a generated key. If there are none, it takes one statement.
pub async fn keys_like(
    conn: &mut Conn,
    domain: DomainId,
    skeletons: &[String],
    exact: &[String],
) -> StoreResult<Vec<KeyRow>> {
    let here = link_keys::table.filter(link_keys::domain_id.eq(domain.0));
    let unfilled =
        keys_without_skeleton::table.filter(keys_without_skeleton::domain_id.eq(domain.0));
    // Only the keys are selected, since the indexes hold them. Asked for whole rows, SQLite would
    // rather read all keys of the domain.
    let mut keys: Vec<String> = here
        .filter(link_keys::folded.eq_any(skeletons))
        .select(link_keys::key)
        .union_all(here.filter(link_keys::skeleton.eq_any(skeletons)).select(link_keys::key))
        .union_all(here.filter(link_keys::key.eq_any(exact)).select(link_keys::key))
        .union_all(unfilled.select(keys_without_skeleton::key))
        .load(conn)
        .await?;
    keys.sort();
    keys.dedup();
    keys.retain(|key| skeletons.contains(&spelling::skeleton(key)) || exact.contains(key));

    let mut rows = Vec::new();
    for keys in keys.chunks(CHUNK) {
        rows.extend(here.filter(link_keys::key.eq_any(keys)).load::<KeyRow>(conn).await?);
    }
    Ok(rows)
}

/// The next stretch of keys that need a skeleton and have none.
pub async fn keys_lacking_skeleton(conn: &mut Conn) -> StoreResult<Vec<Address>> {
    let rows: Vec<KeyRow> = keys_without_skeleton::table.load(conn).await?;
    Ok(rows.iter().map(|row| Address::new(DomainId(row.domain_id), &row.key)).collect())
}

/// Takes one stretch from `keys_lacking_skeleton`, which must not be empty.
pub async fn fill_skeletons(conn: &mut Conn, addresses: Arc<[Address]>) -> StoreResult<()> {
    let mut binds = Binds::default();
    let mut values = Vec::new();
    for address in addresses.iter() {
        let key = binds.text(address.key.as_str());
        let skeleton = binds.text(spelling::skeleton(&address.key));
        values.push(format!("({}, {key}, {skeleton})", address.domain.0));
    }
    let sql = format!(
        "UPDATE link_keys SET skeleton = filled.column3 FROM (VALUES {}) AS filled
         WHERE domain_id = filled.column1 AND key = filled.column2",
        values.join(", ")
    );
    binds.execute(conn, sql).await
}
