//! Reading the clicks that are not merged yet.
//!
//! At every commit a click is either in its link's counts or in a backlog of links, and likewise for
//! its owner. So a reader that adds both in one snapshot is exact.

use foldhash::{HashMap, HashSet};

use super::parcels::{self, Shards};
use super::prelude::*;
use super::raw;
use crate::access::Scope;
use crate::model::clicks::combination::KeyAndTarget;
use crate::model::clicks::parcel::{Backlog, LINKS_A_SHARD, LinkCell, OwnerCell, Parcel};
use crate::model::clicks::report::WaitingClicks;
use crate::model::owner::OwnerId;

/// Tells who owns the link of a waiting click. The click names the owner that its node knew, but the
/// link may have moved since.
pub struct CurrentOwners {
    scope: Scope,
    /// The owner of each link that has just moved, and may have clicks in a backlog.
    moved: HashMap<i64, OwnerId>,
}

impl CurrentOwners {
    pub async fn read(conn: &mut Conn, scope: Scope) -> StoreResult<Self> {
        let mut moved = HashMap::default();
        if scope != Scope::Everyone {
            let any = "WHERE EXISTS (SELECT 1 FROM moved_links)";
            let sql = format!(
                "SELECT link_id AS id, owner_id AS n
                 FROM (SELECT shard FROM click_parcels {any} UNION SELECT shard FROM click_backlog {any}) waiting
                 CROSS JOIN moved_links
                 WHERE link_id >= shard * {LINKS_A_SHARD} AND link_id < (shard + 1) * {LINKS_A_SHARD}"
            );
            for (link, owner) in raw::pairs(conn, sql).await? {
                moved.insert(link, OwnerId(owner));
            }
        }
        Ok(Self { scope, moved })
    }

    pub fn is_in_scope(&self, cell: &LinkCell) -> bool {
        self.scope.covers(*self.moved.get(&cell.link.0).unwrap_or(&cell.owner))
    }
}

/// Shows `see` the clicks in a parcel for links.
pub fn read_parcel(
    json: &str,
    see: &mut impl FnMut(&LinkCell, WaitingClicks<'_>),
) -> StoreResult<()> {
    let parcel: Parcel<LinkCell> = serde_json::from_str(json)?;
    for (cell, visitor) in parcel.iter() {
        let LinkCell { quarter, count, ref key_and_target, .. } = *cell;
        see(
            cell,
            WaitingClicks { quarter, visitor, key_and_target: key_and_target.as_ref(), count },
        );
    }
    Ok(())
}

/// The clicks on all links, or on the links `ids`.
pub async fn each_of_links(
    conn: &mut Conn,
    ids: Option<&[i64]>,
    mut see: impl FnMut(&LinkCell, WaitingClicks<'_>) + Send,
) -> StoreResult<()> {
    let wanted: Option<HashSet<_>> = ids.map(|ids| ids.iter().collect());
    let mut see_wanted = |cell: &LinkCell, clicks: WaitingClicks<'_>| {
        if wanted.as_ref().is_none_or(|wanted| wanted.contains(&cell.link.0)) {
            see(cell, clicks);
        }
    };
    let shards = ids.map_or(Shards::All, Shards::of_links);
    parcels::each(conn, &Backlog::OF_LINKS, shards, |json| read_parcel(json, &mut see_wanted)).await
}

/// The clicks that the counts of the owners in `scope` lack. Clicks that were credited to `scope`, but
/// whose link has moved out of it, come with a negative count.
pub async fn each_of_owners(
    conn: &mut Conn,
    scope: Scope,
    mut see: impl FnMut(WaitingClicks<'_>) + Send,
) -> StoreResult<()> {
    let read = |json: &str| {
        let parcel: Parcel<OwnerCell> = serde_json::from_str(json)?;
        for (&OwnerCell { owner, quarter, count, .. }, visitor) in parcel.iter() {
            if scope.covers(owner) {
                see(WaitingClicks {
                    quarter,
                    visitor,
                    key_and_target: Some(&KeyAndTarget::FOLDED),
                    count,
                });
            }
        }
        Ok(())
    };
    let shards = match scope {
        Scope::Everyone => Shards::All,
        Scope::Owner(owner) => Shards::of_owners([owner]),
    };
    parcels::each(conn, &[Backlog::Owners], shards, read).await?;

    let owners = CurrentOwners::read(conn, scope).await?;
    let mut see_own = |cell: &LinkCell, clicks: WaitingClicks<'_>| {
        if owners.is_in_scope(cell) {
            see(clicks);
        }
    };
    parcels::each(conn, &[Backlog::FirstRelease], Shards::All, |json| {
        read_parcel(json, &mut see_own)
    })
    .await?;

    if owners.moved.is_empty() {
        return Ok(());
    }
    let mut correct = |cell: &LinkCell, clicks: WaitingClicks<'_>| {
        let was_credited = scope.covers(cell.owner);
        if owners.is_in_scope(cell) != was_credited {
            let count = if was_credited { -clicks.count } else { clicks.count };
            see(WaitingClicks { count, ..clicks });
        }
    };
    let moved: Vec<_> = owners.moved.keys().copied().collect();
    let backlogs = [Backlog::BusiestLinks, Backlog::OtherLinks];
    parcels::each(conn, &backlogs, Shards::of_links(&moved), |json| read_parcel(json, &mut correct))
        .await
}
