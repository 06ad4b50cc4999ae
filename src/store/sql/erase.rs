//! Taking links' clicks out: from their own counts, and from their owners' and the server's.
//!
//! A link may have years of clicks, so this goes in steps. After each, every count adds up.

use foldhash::HashSet;

use super::counts::{CountRows, QUARTERS_A_STEP, rollups_of};
use super::events;
use super::moves::Credits;
use super::parcels;
use super::prelude::*;
use crate::access::{EditableId, Editor};
use crate::model::clicks::{Counts, Parcel, Subject};
use crate::model::event::Event;
use crate::model::link::LinkId;
use crate::store::schema::{click_backlog, click_counts, links};

#[derive(Default)]
pub struct RemovedClicks {
    pub clicks: i64,
    pub bots: i64,
    pub has_more: bool,
}

/// One step of erasing all that a link has counted. Says whether another is needed. What was
/// charged against its cap stays, so that a link which is used up does not open again.
/// The first step brings the `event` to record.
pub async fn erase_clicks(
    conn: &mut Conn,
    proof: EditableId,
    editor: Editor,
    event: Option<Event>,
) -> StoreResult<bool> {
    let id = proof.id();
    // Every edit holds this lock too.
    dialect::lock(conn, AdvisoryLock::ClickMerge).await?;
    let Some(link) = super::links::link_by_id(conn, id).await? else { return Ok(false) };
    editor.require_still_editable(&link, proof)?;
    events::record_all(conn, event.into_iter().collect()).await?;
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
    let mut clicked: Vec<_> = quarters.iter().map(|(id, ..)| *id).collect();
    clicked.dedup();
    let credits = Credits::read(conn, &clicked).await?;
    let subjects = |id: i64, quarter: i64| {
        let rollups = credits.of(LinkId(id), quarter).into_iter().flat_map(rollups_of);
        rollups.chain([Subject::Link(LinkId(id))])
    };
    let mut wanted = Vec::new();
    for (id, quarter, _) in &quarters {
        wanted.extend(subjects(*id, *quarter).map(|subject| (subject, *quarter)));
    }
    let mut rows = CountRows::read(conn, wanted).await?;
    let mut removed = RemovedClicks {
        has_more: quarters.len() == usize::from(QUARTERS_A_STEP),
        ..RemovedClicks::default()
    };
    for (id, quarter, text) in &quarters {
        let counts: Counts = serde_json::from_str(text)?;
        for subject in subjects(*id, *quarter) {
            rows.subtract(subject, *quarter, &counts);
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
    for group in parcels::groups(conn, Some(ids)).await? {
        for stored in parcels::load(conn, group).await? {
            let mut parcel: Parcel = serde_json::from_str(&stored.json)?;
            let cells = parcel.cells.len();
            parcel.cells.retain(|cell| !links.contains(&cell.link));
            if parcel.cells.len() < cells {
                diesel::update(click_backlog::table.find(stored.id))
                    .set(click_backlog::parcel.eq(serde_json::to_string(&parcel)?))
                    .execute(conn)
                    .await?;
            }
        }
    }
    Ok(())
}
