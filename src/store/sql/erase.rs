//! Taking links' clicks out: from their own counts, and from their owners' and the server's.
//!
//! A link may have years of clicks, so this goes in steps. After each, every count adds up.

use super::counts::CountChanges;
use super::credits::Credits;
use super::events;
use super::merge::merge_links;
use super::prelude::*;
use super::quarters::{self, LinkQuarter, StepQuota};
use crate::access::{EditableId, Editor};
use crate::model::clicks::Subject;
use crate::model::event::Event;
use crate::model::link::LinkId;
use crate::store::schema::links;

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
    merge_links(conn, &[id.0]).await?;
    if take_out_of_link(conn, id, i64::MAX).await? {
        return Ok(true);
    }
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
    let mut quota = StepQuota::FULL;
    let (taken, next) = quarters::read_step(conn, ids, i64::MIN..=until, &mut quota).await?;
    let mut clicked: Vec<_> = taken.iter().map(|taken| taken.link.0).collect();
    clicked.dedup();
    let credits = Credits::read(conn, &clicked).await?;

    let mut removed = RemovedClicks { has_more: next.is_some(), ..RemovedClicks::default() };
    let mut changes = CountChanges::default();
    for &LinkQuarter { link, quarter, ref clicks } in &taken {
        changes.subtract(Subject::Link(link), quarter, clicks);
        changes.credit(credits.owner_at(link, quarter), None, quarter, clicks);
        removed.clicks += clicks.counts.clicks;
        removed.bots += clicks.counts.bots;
    }
    changes.write(conn).await?;
    Ok(removed)
}
