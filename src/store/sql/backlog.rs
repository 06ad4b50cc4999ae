//! Writing clicks: appended cheaply to a backlog, and later merged into the counts.
//!
//! At every commit a click is in exactly one of the two, so a reader that adds both in one
//! snapshot is exact.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use super::counts::{CountRows, rollups_of};
use super::prelude::*;
use super::raw::{self, Binds};
use crate::model::account::UserId;
use crate::model::clicks::{Cell, Counts, Parcel, Period, Subject, VisitorProfile, shard_of};
use crate::model::link::LinkId;
use crate::store::rows::Number;
use crate::store::schema::{click_backlog, click_writers, links};

/// Parcels in memory at once, for a merge or a reader.
const PARCELS: u16 = 32;
/// A merge commits at the end of a shard once it has so many rows of links to write, or anywhere
/// once it has read so many cells, to let other writers in.
const MERGE_ROWS: usize = 500;
const MERGE_CELLS: usize = 200_000;
/// How long a silent process's last batch number is kept.
const WRITER_MILLIS: i64 = 90 * 86_400_000;

/// Stores a batch, unless an earlier try with an unknown outcome did.
pub async fn append_clicks(conn: &mut Conn, batch: Arc<ClickBatch>) -> StoreResult<()> {
    let now = Timestamp::now().as_millisecond();
    let writer = click_writers::table.find(&batch.writer);
    let registered = diesel::insert_into(click_writers::table)
        .values((
            click_writers::writer.eq(&batch.writer),
            click_writers::last_batch.eq(0),
            click_writers::written_at.eq(now),
        ))
        .on_conflict_do_nothing();
    if registered.execute(conn).await? == 1 {
        let gone = click_writers::table.filter(click_writers::written_at.lt(now - WRITER_MILLIS));
        diesel::delete(gone).execute(conn).await?;
    }
    let is_new = diesel::update(writer.filter(click_writers::last_batch.lt(batch.number)))
        .set((click_writers::last_batch.eq(batch.number), click_writers::written_at.eq(now)));
    if is_new.execute(conn).await? == 0 {
        return Ok(());
    }
    for parcels in batch.parcels.chunks(CHUNK) {
        let rows: Vec<_> = parcels
            .iter()
            .map(|(shard, text)| (click_backlog::shard.eq(shard), click_backlog::parcel.eq(text)))
            .collect();
        diesel::insert_into(click_backlog::table).values(rows).execute(conn).await?;
    }
    Ok(())
}

/// Shows `see` the unmerged clicks, shard by shard: all of them, or at least those on the links
/// `ids`.
pub async fn each_waiting(
    conn: &mut Conn,
    ids: Option<&[i64]>,
    mut see: impl FnMut(&Cell, &VisitorProfile) + Send,
) -> StoreResult<()> {
    let in_order = click_backlog::table.order(click_backlog::shard);
    let mut waiting = in_order.select(click_backlog::id).into_boxed();
    if let Some(ids) = ids {
        let shards: BTreeSet<_> = ids.iter().map(|&id| shard_of(LinkId(id))).collect();
        waiting = waiting.filter(click_backlog::shard.eq_any(shards));
    }
    let waiting: Vec<i64> = waiting.load(conn).await?;
    for waiting in waiting.chunks(PARCELS.into()) {
        let parcels = in_order.filter(click_backlog::id.eq_any(waiting));
        for text in parcels.select(click_backlog::parcel).load::<String>(conn).await? {
            let parcel: Parcel = serde_json::from_str(&text)?;
            parcel.iter().for_each(|(cell, visitor)| see(cell, visitor));
        }
    }
    Ok(())
}

pub async fn has_backlog(conn: &mut Conn) -> StoreResult<bool> {
    let any = click_backlog::table.select(click_backlog::id).limit(1);
    Ok(!any.load::<i64>(conn).await?.is_empty())
}

/// Moves the parcels of a few shards, from `shard` on, into the counts and the links' totals.
/// Returns the shard to go on with, or `None` at the end of the backlog.
pub async fn merge_backlog(conn: &mut Conn, mut shard: i64) -> StoreResult<Option<i64>> {
    // Edits need this lock too, and must not queue behind every node's merge.
    if !dialect::try_lock(conn, AdvisoryLock::ClickMerge).await? {
        return Ok(Some(shard));
    }
    let mut additions = Additions::default();
    let mut cells = 0;
    let mut next = None;
    while next.is_none() {
        let rows: Vec<(i64, i64, String)> = click_backlog::table
            .filter(click_backlog::shard.ge(shard))
            .order((click_backlog::shard, click_backlog::id))
            .limit(PARCELS.into())
            .load(conn)
            .await?;
        let mut merged = Vec::new();
        for (id, own_shard, text) in &rows {
            if cells >= MERGE_CELLS || *own_shard > shard && additions.counts.len() >= MERGE_ROWS {
                next = Some(*own_shard);
                break;
            }
            let parcel: Parcel = serde_json::from_str(text)?;
            for (cell, visitor) in parcel.iter() {
                additions.at(cell.link, cell.owner, cell.quarter).record(visitor, cell.count);
            }
            shard = *own_shard;
            cells += parcel.cells.len();
            merged.push(*id);
        }
        let merged = click_backlog::table.filter(click_backlog::id.eq_any(merged));
        diesel::delete(merged).execute(conn).await?;
        if rows.len() < usize::from(PARCELS) {
            break;
        }
    }
    additions.add_to_totals(conn).await?;
    additions.store(conn).await?;
    Ok(next)
}

/// New clicks by link and quarter hour.
#[derive(Default)]
pub struct Additions {
    counts: HashMap<(LinkId, UserId, i64), Counts>,
    /// Their clicks still count for the owner, but nothing is kept for the link itself.
    purged: BTreeSet<LinkId>,
}

impl Additions {
    pub fn at(&mut self, link: LinkId, owner: UserId, quarter: i64) -> &mut Counts {
        self.counts.entry((link, owner, quarter)).or_default()
    }

    async fn add_to_totals(&mut self, conn: &mut Conn) -> StoreResult<()> {
        let mut totals = BTreeMap::<LinkId, (i64, i64)>::new();
        for ((link, ..), counts) in &self.counts {
            let (clicks, bots) = totals.entry(*link).or_default();
            *clicks += counts.clicks;
            *bots += counts.bots;
        }
        if totals.is_empty() {
            return Ok(());
        }
        let values =
            totals.iter().map(|(link, (clicks, bots))| format!("({link}, {clicks}, {bots})"));
        let sql = format!(
            "WITH new (link, people, others) AS (VALUES {})
             UPDATE links SET clicks = clicks + people, bots = bots + others
             FROM new WHERE id = link AND NOT purged RETURNING id AS n",
            raw::list(values)
        );
        self.purged = totals.into_keys().collect();
        for updated in Binds::default().load::<Number>(conn, sql).await? {
            self.purged.remove(&LinkId(updated.n));
        }
        self.drop_undone(conn).await
    }

    /// Clicks that were on their way while an import was undone count for nobody. Such a link still
    /// names its import, or has lost its row to one that was imported in its place.
    async fn drop_undone(&mut self, conn: &mut Conn) -> StoreResult<()> {
        let ids: Vec<_> = self.purged.iter().map(|link| link.0).collect();
        let mut undone = self.purged.clone();
        for ids in ids.chunks(CHUNK) {
            let by_hand =
                links::table.filter(links::id.eq_any(ids)).filter(links::import_id.is_null());
            for id in by_hand.select(links::id).load(conn).await? {
                undone.remove(&LinkId(id));
            }
        }
        self.counts.retain(|(link, ..), _| !undone.contains(link));
        Ok(())
    }

    /// Adds to the quarter-hour and day rows of each link, of its owner and of everyone.
    pub async fn store(self, conn: &mut Conn) -> StoreResult<()> {
        if self.counts.is_empty() {
            return Ok(());
        }
        dialect::lock(conn, AdvisoryLock::ClickMerge).await?;
        let mut new = BTreeMap::<(Subject, i64), Counts>::new();
        for ((link, owner, quarter), counts) in self.counts {
            for rollup in rollups_of(owner) {
                new.entry((rollup, quarter)).or_default().add(&counts);
            }
            if !self.purged.contains(&link) {
                new.insert((Subject::Link(link), quarter), counts);
            }
        }

        let mut rows = CountRows::read(conn, new.keys().copied().collect()).await?;
        for ((subject, quarter), mut counts) in new {
            rows.at(subject, Period::day_of(quarter)).add_to_day(subject, quarter, &mut counts);
            rows.at(subject, Period::Quarter(quarter)).add(&counts);
        }
        rows.write(conn).await
    }
}
