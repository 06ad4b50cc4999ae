//! Merging the backlogs into the counts, under `AdvisoryLock::ClickMerge`.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::counts::{CountChanges, OwnerAdditions};
use super::credits::Credits;
use super::digests;
use super::parcels::{self, Shards};
use super::prelude::*;
use super::raw;
use crate::model::clicks::combination::QuarterClicks;
use crate::model::clicks::parcel::{Backlog, LinkCell, Parcel};
use crate::model::clicks::{Subject, VisitorProfile};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::store::schema::links;

/// With so many rows to write, a merge commits at the end of a shard, to let other writers in.
const MERGE_ROWS: usize = 500;
/// Having read so much, it commits anywhere, since it holds every referrer that it has read.
const MERGE_BYTES: usize = 2 << 20;

/// Moves the parcels of a few shards, from `shard` on, into the counts and the links' totals.
/// Returns the shard to go on with, or `None` at the end of the backlog.
pub async fn merge_backlog(
    conn: &mut Conn,
    backlog: Backlog,
    mut shard: i64,
) -> StoreResult<Option<i64>> {
    // Edits need this lock too, and must not queue behind every node's merge.
    if !dialect::try_lock(conn, AdvisoryLock::ClickMerge).await? {
        return Ok(Some(shard));
    }
    let mut of_links = LinkAdditions::default();
    let mut of_owners = OwnerAdditions::default();
    let mut bytes = 0;
    let mut next = None;
    while next.is_none()
        && let Some(group) = parcels::group_from(conn, backlog, shard).await?
    {
        let mut merged = Vec::new();
        for stored in parcels::load(conn, backlog, &group).await? {
            if stored.shard > shard && of_links.0.len() + of_owners.rows() >= MERGE_ROWS {
                next = Some(stored.shard);
                break;
            }
            if backlog == Backlog::Owners {
                of_owners.record(&serde_json::from_str(&stored.parcel)?);
            } else {
                let parcel: Parcel<LinkCell> = serde_json::from_str(&stored.parcel)?;
                parcel.iter().for_each(|(cell, visitor)| of_links.record(backlog, cell, visitor));
            }
            shard = stored.shard;
            bytes += stored.parcel.len();
            merged.push(stored.id);
        }
        parcels::remove(conn, backlog, &merged).await?;
        if bytes >= MERGE_BYTES {
            next = next.or(Some(shard));
        }
    }
    of_owners.store(conn).await?;
    of_links.store(conn).await?;
    Ok(next)
}

/// Merges the waiting clicks of the links `ids`, and leaves those of their neighbours. The caller
/// holds the lock.
pub async fn merge_links(conn: &mut Conn, ids: &[i64]) -> StoreResult<()> {
    let links: HashSet<_> = ids.iter().copied().map(LinkId).collect();
    let mut additions = LinkAdditions::default();
    let mut bytes = 0;
    for backlog in Backlog::OF_LINKS {
        for group in parcels::groups(conn, backlog, Shards::of_links(ids)).await? {
            for stored in parcels::load(conn, backlog, &group).await? {
                let mut parcel: Parcel<LinkCell> = serde_json::from_str(&stored.parcel)?;
                let cells = parcel.cells.len();
                let own = parcel.iter().filter(|(cell, _)| links.contains(&cell.link));
                own.for_each(|(cell, visitor)| additions.record(backlog, cell, visitor));
                parcel.cells.retain(|cell| !links.contains(&cell.link));
                if parcel.cells.len() < cells {
                    bytes += stored.parcel.len();
                    let rest = serde_json::to_string(&parcel)?;
                    parcels::replace(conn, backlog, stored.id, rest).await?;
                }
            }
            if bytes >= MERGE_BYTES {
                std::mem::take(&mut additions).store(conn).await?;
                bytes = 0;
            }
        }
    }
    additions.store(conn).await
}

/// New clicks by link, by the owner whom their batch has credited, and by quarter hour.
#[derive(Default)]
struct LinkAdditions(HashMap<(LinkId, Option<OwnerId>, i64), QuarterClicks>);

impl LinkAdditions {
    fn record(&mut self, backlog: Backlog, cell: &LinkCell, visitor: &VisitorProfile) {
        let credited = (backlog != Backlog::FirstRelease).then_some(cell.owner);
        let clicks = self.0.entry((cell.link, credited, cell.quarter)).or_default();
        clicks.record(visitor, cell.key_and_target.as_ref(), cell.count);
    }

    /// A click goes to the rollup that holds its link's other clicks, which after a move is not that of
    /// the owner whom its node knew. A click on a link of an undone import goes to no rollup. One on
    /// another purged link still goes to its owner's, but nothing is kept for the link itself.
    async fn store(self, conn: &mut Conn) -> StoreResult<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let totals = self.totals();
        let mut owners = add_to_totals(conn, &totals).await?;
        let mut purged: BTreeSet<_> = self.0.keys().map(|(link, ..)| link.0).collect();
        for (link, _) in &owners {
            purged.remove(link);
        }
        owners.extend(purged_by_hand(conn, purged.iter().copied().collect()).await?);
        let with_clicks = |&(link, owner): &(i64, i64)| {
            (OwnerId(owner), LinkId(link), totals[&LinkId(link)].clicks)
        };
        digests::add_unreported_clicks(conn, owners.iter().map(with_clicks).collect()).await?;
        let credits = Credits::with_owners(conn, owners).await?;

        let mut changes = CountChanges::default();
        for (&(link, credited, quarter), clicks) in &self.0 {
            changes.credit(credited, credits.owner_at(link, quarter), quarter, clicks);
            if !purged.contains(&link.0) {
                changes.add(Subject::Link(link), quarter, clicks);
            }
        }
        changes.write(conn).await
    }

    fn totals(&self) -> Totals {
        let mut totals = Totals::new();
        for ((link, ..), QuarterClicks { counts, .. }) in &self.0 {
            let gain = totals.entry(*link).or_default();
            gain.clicks += counts.clicks;
            gain.bots += counts.bots;
        }
        totals
    }
}

/// What one link's totals gain.
#[derive(Default)]
struct Gain {
    clicks: i64,
    bots: i64,
}

type Totals = BTreeMap<LinkId, Gain>;

/// Returns the id and owner of each link that is not purged.
async fn add_to_totals(conn: &mut Conn, totals: &Totals) -> StoreResult<Vec<(i64, i64)>> {
    let values =
        totals.iter().map(|(link, Gain { clicks, bots })| format!("({link}, {clicks}, {bots})"));
    let sql = format!(
        "WITH new (link, people, others) AS (VALUES {})
             UPDATE links SET clicks = clicks + people, bots = bots + others
             FROM new WHERE id = link AND NOT purged RETURNING id, owner_id AS n",
        raw::list(values)
    );
    raw::pairs(conn, sql).await
}

/// The id and owner of each of the `purged` links that was not undone. An undone one still names its
/// import, or has lost its row to one that was imported in its place.
async fn purged_by_hand(conn: &mut Conn, purged: Vec<i64>) -> StoreResult<Vec<(i64, i64)>> {
    let mut owners = Vec::new();
    for ids in purged.chunks(CHUNK) {
        let by_hand = links::table.filter(links::id.eq_any(ids)).filter(links::import_id.is_null());
        owners.extend(by_hand.select((links::id, links::owner_id)).load::<(i64, i64)>(conn).await?);
    }
    Ok(owners)
}
