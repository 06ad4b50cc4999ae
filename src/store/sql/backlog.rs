//! Writing clicks: appended cheaply to a backlog, and later merged into the counts.
//!
//! At every commit a click is in exactly one of the two, so a reader that adds both in one
//! snapshot is exact.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use super::counts::{CountRows, rollups_of};
use super::moves::Credits;
use super::parcels;
use super::prelude::*;
use super::raw::{self, Binds};
use crate::model::clicks::{Cell, Counts, Parcel, Subject, VisitorProfile};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::store::rows::Pair;
use crate::store::schema::{click_backlog, click_writers, links};

/// With so many rows of links to write, a merge commits at the end of a shard, to let other writers in.
const MERGE_ROWS: usize = 500;
/// Having read so much, it commits anywhere, since it holds every referrer that it has read.
const MERGE_BYTES: usize = 2 << 20;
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
    for group in parcels::groups(conn, ids).await? {
        for stored in parcels::load(conn, group).await? {
            let parcel: Parcel = serde_json::from_str(&stored.json)?;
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
    let mut bytes = 0;
    let mut next = None;
    while next.is_none()
        && let Some(group) = parcels::group_from(conn, shard).await?
    {
        let mut merged = Vec::new();
        for stored in parcels::load(conn, group).await? {
            if stored.shard > shard && additions.counts.len() >= MERGE_ROWS {
                next = Some(stored.shard);
                break;
            }
            let parcel: Parcel = serde_json::from_str(&stored.json)?;
            for (cell, visitor) in parcel.iter() {
                additions.at(cell.link, cell.owner, cell.quarter).record(visitor, cell.count);
            }
            shard = stored.shard;
            bytes += stored.json.len();
            merged.push(stored.id);
        }
        let merged = click_backlog::table.filter(click_backlog::id.eq_any(merged));
        diesel::delete(merged).execute(conn).await?;
        if bytes >= MERGE_BYTES {
            next = next.or(Some(shard));
        }
    }
    additions.add_to_totals(conn).await?;
    additions.store(conn).await?;
    Ok(next)
}

/// New clicks by link and quarter hour.
#[derive(Default)]
pub struct Additions {
    counts: HashMap<(LinkId, OwnerId, i64), Counts>,
    /// Their clicks still count for the owner, but nothing is kept for the link itself.
    purged: BTreeSet<LinkId>,
}

impl Additions {
    pub fn at(&mut self, link: LinkId, owner: OwnerId, quarter: i64) -> &mut Counts {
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
             FROM new WHERE id = link AND NOT purged RETURNING id, owner_id AS n",
            raw::list(values)
        );
        self.purged = totals.into_keys().collect();
        let mut owners = Vec::new();
        for updated in Binds::default().load::<Pair>(conn, sql).await? {
            self.purged.remove(&LinkId(updated.id));
            owners.push((updated.id, updated.n));
        }
        owners.extend(self.purged_by_hand(conn).await?);
        self.credit(&Credits::with_owners(conn, owners).await?);
        Ok(())
    }

    /// The id and owner of each purged link that was not undone. An undone one still names its
    /// import, or has lost its row to one that was imported in its place.
    async fn purged_by_hand(&self, conn: &mut Conn) -> StoreResult<Vec<(i64, i64)>> {
        let ids: Vec<_> = self.purged.iter().map(|link| link.0).collect();
        let mut owners = Vec::new();
        for ids in ids.chunks(CHUNK) {
            let by_hand =
                links::table.filter(links::id.eq_any(ids)).filter(links::import_id.is_null());
            owners.extend(
                by_hand.select((links::id, links::owner_id)).load::<(i64, i64)>(conn).await?,
            );
        }
        Ok(owners)
    }

    /// A click counts for whoever has its link's other clicks, which may not be the owner that its
    /// node knew. One that was on its way while an import was undone counts for nobody.
    fn credit(&mut self, credits: &Credits) {
        let is_misplaced =
            |&(link, owner, quarter): &_, _: &mut Counts| credits.of(link, quarter) != Some(owner);
        let misplaced: Vec<_> = self.counts.extract_if(is_misplaced).collect();
        for ((link, _, quarter), counts) in misplaced {
            if let Some(owner) = credits.of(link, quarter) {
                self.at(link, owner, quarter).add(&counts);
            }
        }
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
        for ((subject, quarter), counts) in new {
            rows.add(subject, quarter, counts);
        }
        rows.write(conn).await
    }
}
