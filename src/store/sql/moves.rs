//! Moving a link's clicks from one owner's rollup to another's.
//!
//! The link changes hands at once. It may have years of clicks, so those follow in steps, and
//! `click_moves` says meanwhile whose rollup has which. All of it happens under
//! `AdvisoryLock::ClickMerge`, and after each commit every click is in just one owner's rollup.

use diesel::upsert::excluded;

use super::counts::CountChanges;
use super::credits::Credits;
use super::merge::merge_links;
use super::prelude::*;
use super::quarters::{self, LinkQuarter, QUARTERS_A_STEP, StepQuota};
use crate::model::link::{Link, LinkId};
use crate::model::owner::OwnerId;
use crate::store::schema::{click_moves, moved_links};

/// Part of the edit that gives `link` to the owner `to`.
pub async fn begin_move(conn: &mut Conn, link: &Link, to: OwnerId) -> StoreResult<()> {
    diesel::insert_into(moved_links::table)
        .values((
            moved_links::link_id.eq(link.id.0),
            moved_links::owner_id.eq(to.0),
            moved_links::moved_at.eq(now_millis()),
        ))
        .on_conflict(moved_links::link_id)
        .do_update()
        .set((
            moved_links::owner_id.eq(excluded(moved_links::owner_id)),
            moved_links::moved_at.eq(excluded(moved_links::moved_at)),
        ))
        .execute(conn)
        .await?;
    // If an earlier move has not begun to move clicks, its row for quarter hour 0 is there and stays.
    if link.totals.clicks > 0 || link.totals.bots > 0 {
        credit_from(conn, link.id, 0, link.owner).await?;
    }
    Ok(())
}

async fn credit_from(conn: &mut Conn, link: LinkId, start: i64, owner: OwnerId) -> StoreResult<()> {
    diesel::insert_into(click_moves::table)
        .values((
            click_moves::link_id.eq(link.0),
            click_moves::start.eq(start),
            click_moves::owner_id.eq(owner.0),
        ))
        .on_conflict_do_nothing()
        .execute(conn)
        .await?;
    Ok(())
}

/// One step of bringing the clicks of moved links, or `only` of some, to their present owners.
/// Says whether there were any.
pub async fn move_clicks(conn: &mut Conn, only: Option<Vec<LinkId>>) -> StoreResult<bool> {
    dialect::lock(conn, AdvisoryLock::ClickMerge).await?;
    let mut waiting =
        click_moves::table.select(click_moves::link_id).order(click_moves::link_id).into_boxed();
    if let Some(only) = only {
        waiting = waiting.filter(click_moves::link_id.eq_any(only.into_iter().map(|id| id.0)));
    }
    let mut ids: Vec<i64> = waiting.limit(QUARTERS_A_STEP.into()).load(conn).await?;
    if ids.is_empty() {
        return Ok(false);
    }
    ids.dedup();
    merge_links(conn, &ids).await?;
    let credits = Credits::read(conn, &ids).await?;

    let mut moved = Vec::new();
    let mut quota = StepQuota::FULL;
    for link in ids.into_iter().map(LinkId) {
        if quota.is_used_up() {
            break;
        }
        moved.extend(take_quarters(conn, &credits, link, &mut quota).await?);
    }
    let mut changes = CountChanges::default();
    for &LinkQuarter { link, quarter, ref clicks } in &moved {
        changes.credit(
            credits.owner_at(link, quarter),
            credits.present_owner(link),
            quarter,
            clicks,
        );
    }
    changes.write(conn).await?;
    Ok(true)
}

/// The link's next unmoved quarter hours, which are marked as moved.
async fn take_quarters(
    conn: &mut Conn,
    credits: &Credits,
    link: LinkId,
    quota: &mut StepQuota,
) -> StoreResult<Vec<LinkQuarter>> {
    let unmoved = credits.first_unmoved(link)..=i64::MAX;
    let (taken, next) = quarters::read_step(conn, &[link.0], unmoved, quota).await?;

    let rows = click_moves::table.filter(click_moves::link_id.eq(link.0));
    let done = rows.filter(click_moves::start.lt(next.unwrap_or(i64::MAX)));
    diesel::delete(done).execute(conn).await?;
    if let Some(next) = next
        && let Some(owner) = credits.owner_at(link, next)
    {
        credit_from(conn, link, next, owner).await?;
    }
    Ok(taken)
}
