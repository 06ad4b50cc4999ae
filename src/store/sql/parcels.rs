//! The rows of the backlogs: appending, reading and removing parcels, in bounded memory.
//!
//! A parcel may take a hundred bytes or, under referrer spam, a megabyte. So a reader sees one at a
//! time, and a writer weighs them first and loads them in groups of a bounded size.

use std::collections::BTreeSet;
use std::sync::Arc;

use diesel::sql_types::{BigInt, Text};

use super::prelude::*;
use super::raw::{self, Binds};
use crate::model::clicks::parcel::{Backlog, shard_of, shard_of_owner};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::store::rows::Line;
use crate::store::rows::clicks::backlog_number;
use crate::store::schema::{click_parcels, click_writers};

/// The most that is loaded at once, unless one parcel alone is larger.
const GROUP_BYTES: usize = 1 << 20;
const GROUP_PARCELS: usize = 32;
/// The most that one statement stores, unless one parcel alone is larger. Each connection to
/// Postgres keeps two buffers of its longest statement's size.
const INSERT_BYTES: usize = 128 << 10;
/// How long a silent process's last batch number is kept.
const WRITER_MILLIS: i64 = 90 * 86_400_000;

#[derive(diesel::QueryableByName)]
pub struct StoredParcel {
    #[diesel(sql_type = BigInt)]
    pub id: i64,
    #[diesel(sql_type = BigInt)]
    pub shard: i64,
    #[diesel(sql_type = Text)]
    pub parcel: String,
}

/// Stores a batch, unless an earlier try with an unknown outcome did.
pub async fn append_clicks(conn: &mut Conn, batch: Arc<ClickBatch>) -> StoreResult<()> {
    let now = now_millis();
    let writer = click_writers::table.find(&batch.writer);
    let register = diesel::insert_into(click_writers::table)
        .values((
            click_writers::writer.eq(&batch.writer),
            click_writers::last_batch.eq(0),
            click_writers::written_at.eq(now),
        ))
        .on_conflict_do_nothing();
    if register.execute(conn).await? == 1 {
        let gone = click_writers::table.filter(click_writers::written_at.lt(now - WRITER_MILLIS));
        diesel::delete(gone).execute(conn).await?;
    }
    let advance = diesel::update(writer.filter(click_writers::last_batch.lt(batch.number)))
        .set((click_writers::last_batch.eq(batch.number), click_writers::written_at.eq(now)));
    if advance.execute(conn).await? == 0 {
        return Ok(());
    }
    let mut rest = batch.parcels.as_slice();
    while !rest.is_empty() {
        let sizes = rest.iter().take(CHUNK).map(|parcel| parcel.json.len());
        let (parcels, later) = rest.split_at(how_many_fit(sizes, INSERT_BYTES));
        rest = later;
        let mut rows = Vec::new();
        for PackedParcel { backlog, shard, json } in parcels {
            rows.push((
                click_parcels::backlog.eq(backlog_number(*backlog)),
                click_parcels::shard.eq(shard),
                click_parcels::parcel.eq(json),
            ));
        }
        diesel::insert_into(click_parcels::table).values(rows).execute(conn).await?;
    }
    Ok(())
}

fn table(backlog: Backlog) -> &'static str {
    if backlog == Backlog::FirstRelease { "click_backlog" } else { "click_parcels" }
}

/// The `FROM` and `WHERE` of a query for the parcels of `backlog`. More conditions may follow.
fn from_where(backlog: Backlog) -> String {
    match backlog {
        Backlog::FirstRelease => "FROM click_backlog WHERE TRUE".into(),
        _ => format!("FROM click_parcels WHERE backlog = {}", backlog_number(backlog)),
    }
}

/// Which parcels of a backlog are wanted.
pub enum Shards {
    All,
    Only(BTreeSet<i64>),
}

impl Shards {
    pub fn of_links(ids: &[i64]) -> Self {
        Self::Only(ids.iter().map(|&id| shard_of(LinkId(id))).collect())
    }

    pub fn of_owners(owners: impl IntoIterator<Item = OwnerId>) -> Self {
        Self::Only(owners.into_iter().map(shard_of_owner).collect())
    }

    fn condition(&self) -> String {
        match self {
            Self::All => "TRUE".into(),
            Self::Only(shards) if shards.is_empty() => "FALSE".into(),
            Self::Only(shards) => format!("shard IN ({})", raw::list(shards)),
        }
    }
}

pub async fn has_backlog(conn: &mut Conn, backlog: Backlog) -> StoreResult<bool> {
    let sql = format!("SELECT id AS n {} LIMIT 1", from_where(backlog));
    raw::exists(conn, sql).await
}

pub async fn each(
    conn: &mut Conn,
    backlogs: &[Backlog],
    shards: Shards,
    mut see: impl FnMut(&str) -> StoreResult<()> + Send,
) -> StoreResult<()> {
    let condition = shards.condition();
    let select =
        |&backlog| format!("SELECT parcel AS text {} AND {condition}", from_where(backlog));
    let sql = backlogs.iter().map(select).collect::<Vec<_>>().join(" UNION ALL ");
    Binds::default().each_row(conn, sql, |row: Line| see(&row.text)).await
}

/// Shows `see` up to `most` parcels of a backlog, and says whether those were all.
pub async fn each_of_first(
    conn: &mut Conn,
    backlog: Backlog,
    most: usize,
    mut see: impl FnMut(&str) -> StoreResult<()> + Send,
) -> StoreResult<bool> {
    let sql = format!("SELECT parcel AS text {} LIMIT {most}", from_where(backlog));
    let mut seen = 0;
    let count_and_see = |row: Line| {
        seen += 1;
        see(&row.text)
    };
    Binds::default().each_row(conn, sql, count_and_see).await?;
    Ok(seen < most)
}

/// The ids of the parcels in `shards`, in groups that may be loaded at once.
pub async fn groups(
    conn: &mut Conn,
    backlog: Backlog,
    shards: Shards,
) -> StoreResult<Vec<Vec<i64>>> {
    let weights = weigh(conn, backlog, &shards.condition()).await?;
    let mut rest = weights.as_slice();
    let mut groups = Vec::new();
    while let Some(group) = first_group(rest) {
        rest = &rest[group.len()..];
        groups.push(group);
    }
    Ok(groups)
}

/// The oldest parcels of `shard`, and then of the shards after it.
pub async fn group_from(
    conn: &mut Conn,
    backlog: Backlog,
    shard: i64,
) -> StoreResult<Option<Vec<i64>>> {
    let next = format!("shard >= {shard} ORDER BY shard, id LIMIT {GROUP_PARCELS}");
    Ok(first_group(&weigh(conn, backlog, &next).await?))
}

/// The id and bytes of each parcel. Both stores know a text's length without reading the text.
async fn weigh(conn: &mut Conn, backlog: Backlog, condition: &str) -> StoreResult<Vec<(i64, i64)>> {
    let columns = "id, CAST(octet_length(parcel) AS BIGINT) AS n";
    raw::pairs(conn, format!("SELECT {columns} {} AND {condition}", from_where(backlog))).await
}

fn first_group(weights: &[(i64, i64)]) -> Option<Vec<i64>> {
    let size = |&(_, bytes): &(i64, i64)| usize::try_from(bytes).unwrap_or(0);
    let count = how_many_fit(weights.iter().take(GROUP_PARCELS).map(size), GROUP_BYTES);
    (count > 0).then(|| weights[..count].iter().map(|&(id, _)| id).collect())
}

/// Counts from the first parcel, which always fits.
fn how_many_fit(sizes: impl Iterator<Item = usize>, most_bytes: usize) -> usize {
    let mut count = 0;
    let mut bytes = 0;
    for size in sizes {
        bytes += size;
        if bytes > most_bytes && count > 0 {
            break;
        }
        count += 1;
    }
    count
}

pub async fn load(
    conn: &mut Conn,
    backlog: Backlog,
    ids: &[i64],
) -> StoreResult<Vec<StoredParcel>> {
    let sql = format!(
        "SELECT id, shard, parcel FROM {} WHERE id IN ({}) ORDER BY shard, id",
        table(backlog),
        raw::list(ids)
    );
    raw::load(conn, sql).await
}

pub async fn replace(conn: &mut Conn, backlog: Backlog, id: i64, json: String) -> StoreResult<()> {
    let mut binds = Binds::default();
    let sql =
        format!("UPDATE {} SET parcel = {} WHERE id = {id}", table(backlog), binds.text(json));
    binds.execute(conn, sql).await
}

pub async fn remove(conn: &mut Conn, backlog: Backlog, ids: &[i64]) -> StoreResult<()> {
    if !ids.is_empty() {
        let sql = format!("DELETE FROM {} WHERE id IN ({})", table(backlog), raw::list(ids));
        diesel::sql_query(sql).execute(conn).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parcels_fit_up_to_the_limit_and_a_larger_one_goes_alone() {
        let fit = |sizes: &[usize]| how_many_fit(sizes.iter().copied(), 10);
        assert_eq!([fit(&[]), fit(&[4, 6, 1]), fit(&[4, 7, 1]), fit(&[11, 1])], [0, 2, 1, 1]);
    }
}
