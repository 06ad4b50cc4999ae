//! Whose rollup holds a link's clicks. That is its owner's, except for a moment after a move.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::links;
use super::prelude::*;
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::store::schema::click_moves;

#[derive(Default)]
pub struct Credits {
    owners: HashMap<LinkId, OwnerId>,
    /// The earlier owners who still hold clicks, by link and first quarter hour.
    earlier: BTreeMap<(LinkId, i64), OwnerId>,
}

impl Credits {
    pub async fn read(conn: &mut Conn, ids: &[i64]) -> StoreResult<Self> {
        let owners = links::owners_of(conn, ids).await?;
        Self::with_owners(conn, owners).await
    }

    /// For a caller that has read the links' ids and owners already.
    pub async fn with_owners(conn: &mut Conn, owners: Vec<(i64, i64)>) -> StoreResult<Self> {
        let mut credits = Self::default();
        if has_click_moves(conn).await? {
            for owners in owners.chunks(CHUNK) {
                let ids: Vec<_> = owners.iter().map(|(link, _)| *link).collect();
                let rows = click_moves::table.filter(click_moves::link_id.eq_any(ids));
                for (link, start, owner) in rows.load(conn).await? {
                    credits.earlier.insert((LinkId(link), start), OwnerId(owner));
                }
            }
        }
        for (link, owner) in owners {
            credits.owners.insert(LinkId(link), OwnerId(owner));
        }
        Ok(credits)
    }

    /// Whose rollup holds the link's clicks of `quarter`. `None` for a link that has lost its row.
    pub fn owner_at(&self, link: LinkId, quarter: i64) -> Option<OwnerId> {
        let earlier = self.earlier.range((link, i64::MIN)..=(link, quarter)).next_back();
        earlier.map(|(_, owner)| owner).or(self.owners.get(&link)).copied()
    }

    pub fn present_owner(&self, link: LinkId) -> Option<OwnerId> {
        self.owners.get(&link).copied()
    }

    /// The first quarter hour that an earlier owner may still have.
    pub fn first_unmoved(&self, link: LinkId) -> i64 {
        self.earlier.range((link, i64::MIN)..).next().map_or(0, |((_, start), _)| *start)
    }
}

pub async fn has_click_moves(conn: &mut Conn) -> StoreResult<bool> {
    let any = click_moves::table.select(click_moves::link_id).limit(1);
    Ok(!any.load::<i64>(conn).await?.is_empty())
}
