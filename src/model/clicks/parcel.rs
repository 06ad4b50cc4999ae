//! Parcels: clicks that are safe in SQL, but not yet merged into the counts.

use std::collections::hash_map::Entry;

use compact_str::CompactString;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::VisitorProfile;
use super::combination::KeyAndTarget;
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;

pub const LINKS_A_SHARD: i64 = 1024;
const OWNERS_A_SHARD: i64 = 128;

/// Neighbouring links share a shard, so that merging one touches few pages and is over quickly.
pub fn shard_of(link: LinkId) -> i64 {
    link.0 / LINKS_A_SHARD
}

pub fn shard_of_owner(owner: OwnerId) -> i64 {
    owner.0 / OWNERS_A_SHARD
}

/// Where a parcel waits. A click is in two: one for its owner, and one for its link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backlog {
    /// For the owners' and the server's counts. It names no links, so it is quick to read and to merge.
    Owners,
    /// For each owner's busiest links, which are merged at once.
    BusiestLinks,
    /// For all other links. It grows while thousands of them are visited every second.
    OtherLinks,
    /// What a node of the first release wrote, for links and owners alike.
    FirstRelease,
}

impl Backlog {
    pub const OF_LINKS: [Self; 3] = [Self::BusiestLinks, Self::OtherLinks, Self::FirstRelease];
}

/// `count` clicks on one link in one quarter hour by visitors who look alike.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "StoredCell", into = "StoredCell")]
pub struct LinkCell {
    pub link: LinkId,
    /// As the node that counted it knew it. The link may have moved since.
    pub owner: OwnerId,
    /// Quarter hours since 1970.
    pub quarter: i64,
    /// An index into the parcel's `visitors`.
    pub visitor: usize,
    pub count: i64,
    /// `None` for bots, and in a parcel of the first release.
    pub key_and_target: Option<KeyAndTarget>,
}

#[derive(Serialize, Deserialize)]
struct StoredCell(
    LinkId,
    OwnerId,
    i64,
    usize,
    i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    Option<(CompactString, CompactString)>,
);

impl From<StoredCell> for LinkCell {
    fn from(StoredCell(link, owner, quarter, visitor, count, key_and_target): StoredCell) -> Self {
        let key_and_target = key_and_target.map(|(key, target)| KeyAndTarget { key, target });
        Self { link, owner, quarter, visitor, count, key_and_target }
    }
}

impl From<LinkCell> for StoredCell {
    fn from(LinkCell { link, owner, quarter, visitor, count, key_and_target }: LinkCell) -> Self {
        Self(
            link,
            owner,
            quarter,
            visitor,
            count,
            key_and_target.map(|key_and_target| (key_and_target.key, key_and_target.target)),
        )
    }
}

/// The same for all links of an owner.
#[derive(Debug, Serialize, Deserialize)]
pub struct OwnerCell {
    pub owner: OwnerId,
    pub quarter: i64,
    pub visitor: usize,
    pub count: i64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parcel<Cell> {
    visitors: Vec<VisitorProfile>,
    pub cells: Vec<Cell>,
    /// While it is packed: where each visitor is, by the packer's own number for them.
    #[serde(skip)]
    places: HashMap<usize, usize>,
}

impl<Cell> Default for Parcel<Cell> {
    fn default() -> Self {
        Self { visitors: Vec::new(), cells: Vec::new(), places: HashMap::default() }
    }
}

impl<Cell> Parcel<Cell> {
    /// The index that a cell needs for the visitor at `number` among `all`.
    pub fn add_visitor(&mut self, all: &[VisitorProfile], number: usize) -> usize {
        match self.places.entry(number) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.visitors.push(all[number].clone());
                *new.insert(self.visitors.len() - 1)
            }
        }
    }
}

impl Parcel<LinkCell> {
    pub fn iter(&self) -> impl Iterator<Item = (&LinkCell, &VisitorProfile)> {
        self.cells.iter().filter_map(|cell| Some((cell, self.visitors.get(cell.visitor)?)))
    }
}

impl Parcel<OwnerCell> {
    pub fn iter(&self) -> impl Iterator<Item = (&OwnerCell, &VisitorProfile)> {
        self.cells.iter().filter_map(|cell| Some((cell, self.visitors.get(cell.visitor)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parcel_of_the_first_release_is_written_back_as_it_reads_them() {
        let json = r#"{"visitors":[null],"cells":[[1,2,3,0,5]]}"#;
        let parcel: Parcel<LinkCell> = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&parcel).unwrap(), json);
    }
}
