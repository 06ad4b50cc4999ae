//! Taking links' clicks out: from their own counts, and from their owners' and the server's.
//!
//! A link may have years of clicks, so this goes in steps. After each, every count adds up.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::counts::{CountRows, rollups_of};
use super::prelude::*;
use crate::model::clicks::{Counts, Parcel, Period, Subject, shard_of};
use crate::model::link::LinkId;
use crate::store::schema::{click_backlog, click_counts, links};

/// Quarter hours of links in one step. With the rows that sum them, that is a few megabytes.
const QUARTERS_A_STEP: u16 = 300;
/// Parcels in memory at once.
const PARCELS: usize = 32;

#[derive(Default)]
pub struct RemovedClicks {
    pub clicks: i64,
    pub bots: i64,
    pub has_more: bool,
}

/// One step of erasing all that a link has counted. Says whether another is needed. What was
/// charged against its cap stays, so that a link which is used up does not open again.
pub async fn erase_clicks(conn: &mut Conn, id: LinkId) -> StoreResult<bool> {
    if take_out_of_link(conn, id, i64::MAX).await? {
        return Ok(true);
    }
    drop_waiting(conn, &[id.0]).await?;
    diesel::update(links::table.find(id.0))
        .set((
            links::clicks.eq(0),
            links::bots.eq(0),
            links::imported_clicks.eq(0),
            links::history_until.eq(None::<i64>),
        ))
        .execute(conn)
        .await?;
    Ok(false)
}

/// One step of taking out a link's merged clicks up to the quarter hour `until`, from its totals
/// too. Says whether another is needed.
pub async fn take_out_of_link(conn: &mut Conn, id: LinkId, until: i64) -> StoreResult<bool> {
    let RemovedClicks { clicks, bots, has_more } = take_out(conn, &[id.0], until).await?;
    diesel::update(links::table.find(id.0).filter(links::purged.eq(false)))
        .set((links::clicks.eq(links::clicks - clicks), links::bots.eq(links::bots - bots)))
        .execute(conn)
        .await?;
    Ok(has_more)
}

/// The same for many links, whose totals are left to the caller.
pub async fn take_out(conn: &mut Conn, ids: &[i64], until: i64) -> StoreResult<RemovedClicks> {
    dialect::lock(conn, AdvisoryLock::ClickMerge).await?;
    let quarters: Vec<(i64, i64, String)> = click_counts::table
        .filter(click_counts::subject.eq_any(ids))
        .filter(click_counts::span.eq(1))
        .filter(click_counts::start.le(until))
        .select((click_counts::subject, click_counts::start, click_counts::counts))
        .order((click_counts::subject, click_counts::span, click_counts::start))
        .limit(QUARTERS_A_STEP.into())
        .load(conn)
        .await?;
    let clicked: BTreeSet<_> = quarters.iter().map(|(id, ..)| LinkId(*id)).collect();
    let owners = super::links::owners_of(conn, clicked.into_iter().collect()).await?;
    let owners: HashMap<_, _> = owners.into_iter().collect();
    let subjects = |id: i64| {
        let rollups = owners.get(&LinkId(id)).into_iter().flat_map(|owner| rollups_of(*owner));
        rollups.chain([Subject::Link(LinkId(id))])
    };

    let mut wanted = Vec::new();
    for (id, quarter, _) in &quarters {
        wanted.extend(subjects(*id).map(|subject| (subject, *quarter)));
    }
    let mut rows = CountRows::read(conn, wanted).await?;
    let mut removed = RemovedClicks {
        has_more: quarters.len() == usize::from(QUARTERS_A_STEP),
        ..RemovedClicks::default()
    };
    for (id, quarter, text) in &quarters {
        let counts: Counts = serde_json::from_str(text)?;
        for subject in subjects(*id) {
            rows.at(subject, Period::Quarter(*quarter)).subtract(&counts);
            rows.at(subject, Period::day_of(*quarter)).subtract_from_day(*quarter, &counts);
        }
        removed.clicks += counts.clicks;
        removed.bots += counts.bots;
    }
    rows.write(conn).await?;
    Ok(removed)
}

/// Removes the clicks on `ids` from the backlog. The caller holds `AdvisoryLock::ClickMerge`.
pub async fn drop_waiting(conn: &mut Conn, ids: &[i64]) -> StoreResult<()> {
    let links: HashSet<_> = ids.iter().copied().map(LinkId).collect();
    let shards: BTreeSet<_> = links.iter().copied().map(shard_of).collect();
    let waiting = click_backlog::table.filter(click_backlog::shard.eq_any(shards));
    let waiting: Vec<i64> = waiting.select(click_backlog::id).load(conn).await?;
    for waiting in waiting.chunks(PARCELS) {
        let parcels = click_backlog::table.filter(click_backlog::id.eq_any(waiting));
        let parcels = parcels.select((click_backlog::id, click_backlog::parcel));
        for (id, text) in parcels.load::<(i64, String)>(conn).await? {
            let mut parcel: Parcel = serde_json::from_str(&text)?;
            let cells = parcel.cells.len();
            parcel.cells.retain(|cell| !links.contains(&cell.link));
            if parcel.cells.len() < cells {
                diesel::update(click_backlog::table.find(id))
                    .set(click_backlog::parcel.eq(serde_json::to_string(&parcel)?))
                    .execute(conn)
                    .await?;
            }
        }
    }
    Ok(())
}
