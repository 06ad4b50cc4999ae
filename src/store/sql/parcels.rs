//! Reading the parcels of the click backlog in bounded memory.
//!
//! A parcel may take a hundred bytes or, under referrer spam, a megabyte. So parcels are weighed
//! first, and loaded in groups of a bounded size.

use std::collections::BTreeSet;

use diesel::sql_types::Text;

use super::prelude::*;
use crate::model::clicks::shard_of;
use crate::model::link::LinkId;
use crate::store::schema::click_backlog;

/// The most that is loaded at once, unless one parcel alone is larger.
const GROUP_BYTES: i32 = 1 << 20;
const GROUP_PARCELS: u8 = 32;

/// The ids of parcels that may be loaded at once.
pub type Group = Vec<i64>;

#[derive(diesel::Queryable)]
pub struct StoredParcel {
    pub id: i64,
    pub shard: i64,
    pub json: String,
}

#[derive(diesel::Queryable)]
struct Weight {
    id: i64,
    bytes: i32,
}

diesel::define_sql_function! {
    /// Both stores know a text's length without reading the text.
    fn octet_length(text: Text) -> Integer;
}

/// All parcels, or those that may hold clicks on `links`, in the order of their shards.
pub async fn groups(conn: &mut Conn, links: Option<&[i64]>) -> StoreResult<Vec<Group>> {
    let mut weights = click_backlog::table
        .select((click_backlog::id, octet_length(click_backlog::parcel)))
        .order((click_backlog::shard, click_backlog::id))
        .into_boxed();
    if let Some(links) = links {
        let shards: BTreeSet<_> = links.iter().map(|&id| shard_of(LinkId(id))).collect();
        weights = weights.filter(click_backlog::shard.eq_any(shards));
    }
    let weights: Vec<Weight> = weights.load(conn).await?;
    let mut rest = weights.as_slice();
    let mut groups = Vec::new();
    while let Some(group) = first_group(rest) {
        rest = &rest[group.len()..];
        groups.push(group);
    }
    Ok(groups)
}

/// The oldest parcels of `shard`, and then of the shards after it.
pub async fn group_from(conn: &mut Conn, shard: i64) -> StoreResult<Option<Group>> {
    let weights = click_backlog::table
        .select((click_backlog::id, octet_length(click_backlog::parcel)))
        .filter(click_backlog::shard.ge(shard))
        .order((click_backlog::shard, click_backlog::id))
        .limit(GROUP_PARCELS.into());
    Ok(first_group(&weights.load(conn).await?))
}

fn first_group(weights: &[Weight]) -> Option<Group> {
    let (first, others) = weights.split_first()?;
    let mut group = vec![first.id];
    let mut bytes = first.bytes;
    for weight in others {
        bytes += weight.bytes;
        if bytes > GROUP_BYTES || group.len() == usize::from(GROUP_PARCELS) {
            break;
        }
        group.push(weight.id);
    }
    Some(group)
}

pub async fn load(conn: &mut Conn, group: Group) -> StoreResult<Vec<StoredParcel>> {
    let parcels = click_backlog::table.filter(click_backlog::id.eq_any(group));
    Ok(parcels.order((click_backlog::shard, click_backlog::id)).load(conn).await?)
}
