//! Moving a link's clicks from one owner's rollup to another's.
//!
//! The link changes hands at once. It may have years of clicks, so those follow in steps, and
//! `click_moves` says meanwhile whose rollup has which. All of it happens under
//! `AdvisoryLock::ClickMerge`, and after each commit every click is in just one owner's rollup.

use std::collections::BTreeMap;

use diesel::upsert::excluded;
use foldhash::HashMap;

use super::counts::{CountRows, QUARTERS_A_STEP, owner_rollup};
use super::prelude::*;
use super::raw::Binds;
use crate::model::clicks::{Counts, LINKS_A_SHARD};
use crate::model::link::{Link, LinkId};
use crate::model::owner::OwnerId;
use crate::model::time;
use crate::store::rows::Pair;
use crate::store::schema::{click_counts, click_moves, links, moved_links};

/// Whose rollup holds a link's clicks of a quarter hour.
#[derive(Default)]
pub struct Credits {
    owners: HashMap<LinkId, OwnerId>,
    /// By link and first quarter hour.
    earlier: BTreeMap<(LinkId, i64), OwnerId>,
}

impl Credits {
    pub async fn read(conn: &mut Conn, ids: &[i64]) -> StoreResult<Self> {
        let owners =
            links::table.filter(links::id.eq_any(ids)).select((links::id, links::owner_id));
        let owners = owners.load(conn).await?;
        Self::with_owners(conn, owners).await
    }

    /// For a caller that has read the links' ids and owners already.
    pub async fn with_owners(conn: &mut Conn, owners: Vec<(i64, i64)>) -> StoreResult<Self> {
        let mut credits = Self::default();
        // There are none, except for a moment after a move.
        if has_click_moves(conn).await? {
            for owners in owners.chunks(CHUNK) {
                let ids: Vec<_> = owners.iter().map(|(link, _)| *link).collect();
                let rows = click_moves::table.filter(click_moves::link_id.eq_any(ids));
                for (link, start, owner) in rows.load(conn).await? {
                    credits.earlier.insert((LinkId(link), start), OwnerId(owner));
                }
            }
        }
        credits
            .owners
            .extend(owners.into_iter().map(|(link, owner)| (LinkId(link), OwnerId(owner))));
        Ok(credits)
    }

    /// `None` for a link that has lost its row.
    pub fn of(&self, link: LinkId, quarter: i64) -> Option<OwnerId> {
        let earlier = self.earlier.range((link, i64::MIN)..=(link, quarter)).next_back();
        earlier.map(|(_, owner)| owner).or(self.owners.get(&link)).copied()
    }

    /// The first quarter hour that an earlier owner may still have.
    fn first_unmoved(&self, link: LinkId) -> i64 {
        self.earlier.range((link, i64::MIN)..).next().map_or(0, |((_, start), _)| *start)
    }
}

/// Part of the edit that gives `link` to the owner `to`.
pub async fn begin_move(conn: &mut Conn, link: &Link, to: OwnerId) -> StoreResult<()> {
    diesel::insert_into(moved_links::table)
        .values((
            moved_links::link_id.eq(link.id.0),
            moved_links::owner_id.eq(to.0),
            moved_links::moved_at.eq(time::now().as_millisecond()),
        ))
        .on_conflict(moved_links::link_id)
        .do_update()
        .set((
            moved_links::owner_id.eq(excluded(moved_links::owner_id)),
            moved_links::moved_at.eq(excluded(moved_links::moved_at)),
        ))
        .execute(conn)
        .await?;
    // With a row from the start already, an earlier move has given this owner nothing so far.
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

pub async fn has_click_moves(conn: &mut Conn) -> StoreResult<bool> {
    let any = click_moves::table.select(click_moves::link_id).limit(1);
    Ok(!any.load::<i64>(conn).await?.is_empty())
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
    let credits = Credits::read(conn, &ids).await?;

    let mut moved = Vec::new();
    for link in ids.into_iter().map(LinkId) {
        let room = usize::from(QUARTERS_A_STEP) - moved.len();
        if room == 0 {
            break;
        }
        let quarters = take_quarters(conn, &credits, link, room).await?;
        moved.extend(quarters.into_iter().map(|(quarter, counts)| (link, quarter, counts)));
    }

    let ends = |link: LinkId, quarter: i64| {
        [credits.of(link, quarter), credits.owners.get(&link).copied()]
            .map(|owner| owner.and_then(owner_rollup))
    };
    let mut wanted = Vec::new();
    for (link, quarter, _) in &moved {
        wanted.extend(ends(*link, *quarter).into_iter().flatten().map(|rollup| (rollup, *quarter)));
    }
    let mut rows = CountRows::read(conn, wanted).await?;
    for (link, quarter, text) in moved {
        let counts: Counts = serde_json::from_str(&text)?;
        let [from, to] = ends(link, quarter);
        if let Some(from) = from {
            rows.subtract(from, quarter, &counts);
        }
        if let Some(to) = to {
            rows.add(to, quarter, counts);
        }
    }
    rows.write(conn).await?;
    Ok(true)
}

/// The link's next unmoved quarter hours with their counts, which are marked as moved.
async fn take_quarters(
    conn: &mut Conn,
    credits: &Credits,
    link: LinkId,
    most: usize,
) -> StoreResult<Vec<(i64, String)>> {
    let mut quarters: Vec<(i64, String)> = click_counts::table
        .filter(click_counts::subject.eq(link.0))
        .filter(click_counts::span.eq(1))
        .filter(click_counts::start.ge(credits.first_unmoved(link)))
        .select((click_counts::start, click_counts::counts))
        .order(click_counts::start)
        .limit(i64::try_from(most).unwrap_or_default() + 1)
        .load(conn)
        .await?;
    let next = quarters.get(most).map(|(quarter, _)| *quarter);
    quarters.truncate(most);

    let rows = click_moves::table.filter(click_moves::link_id.eq(link.0));
    let done = rows.filter(click_moves::start.lt(next.unwrap_or(i64::MAX)));
    diesel::delete(done).execute(conn).await?;
    if let Some(next) = next
        && let Some(owner) = credits.of(link, next)
    {
        credit_from(conn, link, next, owner).await?;
    }
    Ok(quarters)
}

/// The owner of each link that has just moved, and may have clicks in the backlog.
pub async fn moved_in_backlog(conn: &mut Conn) -> StoreResult<HashMap<LinkId, OwnerId>> {
    let sql = format!(
        "SELECT link_id AS id, owner_id AS n
         FROM (SELECT DISTINCT shard FROM click_backlog) waiting CROSS JOIN moved_links
         WHERE link_id >= shard * {LINKS_A_SHARD} AND link_id < (shard + 1) * {LINKS_A_SHARD}"
    );
    let moved: Vec<Pair> = Binds::default().load(conn, sql).await?;
    Ok(moved.into_iter().map(|link| (LinkId(link.id), OwnerId(link.n))).collect())
}
