//! Sorting a tally's clicks into the parcels of the backlogs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::tally::Tallied;
use crate::model::clicks::VisitorProfile;
use crate::model::clicks::parcel::{
    Backlog, LinkCell, OwnerCell, Parcel, shard_of, shard_of_owner,
};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::store::records::PackedParcel;

/// How many links of a batch are merged at once. Each costs a few row writes.
const BUSIEST_OF_AN_OWNER: usize = 16;
const BUSIEST: usize = 128;
const OWNER_CELLS_A_PARCEL: usize = 5000;

pub fn pack(Tallied { visitors, cells }: Tallied) -> serde_json::Result<Vec<PackedParcel>> {
    let mut packed = for_owners(&visitors, &cells)?;
    let busiest = busiest_links(&cells);
    let mut parcels = BTreeMap::<_, Parcel<LinkCell>>::new();
    for cell in cells {
        let is_busy = busiest.contains(&cell.link);
        let backlog = if is_busy { Backlog::BusiestLinks } else { Backlog::OtherLinks };
        let parcel = parcels.entry((backlog, shard_of(cell.link))).or_default();
        let visitor = parcel.add_visitor(&visitors, cell.visitor);
        parcel.cells.push(LinkCell { visitor, ..cell });
    }
    for ((backlog, shard), parcel) in parcels {
        packed.push(PackedParcel { backlog, shard, json: serde_json::to_string(&parcel)? });
    }
    Ok(packed)
}

fn for_owners(
    visitors: &[VisitorProfile],
    cells: &[LinkCell],
) -> serde_json::Result<Vec<PackedParcel>> {
    let mut sums = BTreeMap::<_, i64>::new();
    for cell in cells {
        *sums.entry((cell.owner, cell.quarter, cell.visitor)).or_default() += cell.count;
    }
    let sums: Vec<_> = sums.into_iter().collect();
    let shard = |((owner, ..), _): &((OwnerId, i64, usize), i64)| shard_of_owner(*owner);
    let shards = sums.chunk_by(|a, b| shard(a) == shard(b));
    let mut packed = Vec::new();
    for sums in shards.flat_map(|sums| sums.chunks(OWNER_CELLS_A_PARCEL)) {
        let mut parcel = Parcel::default();
        for &((owner, quarter, visitor), count) in sums {
            let visitor = parcel.add_visitor(visitors, visitor);
            parcel.cells.push(OwnerCell { owner, quarter, visitor, count });
        }
        let json = serde_json::to_string(&parcel)?;
        packed.push(PackedParcel { backlog: Backlog::Owners, shard: shard(&sums[0]), json });
    }
    Ok(packed)
}

/// Every owner's best link comes before anyone's second, so that one crowd delays nobody else's.
fn busiest_links(cells: &[LinkCell]) -> HashSet<LinkId> {
    let mut sums = HashMap::<(OwnerId, LinkId), i64>::default();
    for cell in cells {
        *sums.entry((cell.owner, cell.link)).or_default() += cell.count;
    }
    let mut links: Vec<_> = sums.into_iter().collect();
    links.sort_unstable_by_key(|&((owner, _), clicks)| (owner, Reverse(clicks)));
    let mut ranked = Vec::new();
    for own in links.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
        let best = own.iter().zip(0..BUSIEST_OF_AN_OWNER);
        ranked.extend(best.map(|(&((_, link), clicks), rank)| (rank, Reverse(clicks), link)));
    }
    ranked.sort_unstable();
    ranked.into_iter().take(BUSIEST).map(|(.., link)| link).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_on_many_links_leaves_room_for_its_best_and_for_other_owners() {
        let cell = |owner, link, count| LinkCell {
            link: LinkId(link),
            owner: OwnerId(owner),
            quarter: 0,
            visitor: 0,
            count,
            key_and_target: None,
        };
        let crowd = (0..5000).map(|link| cell(link % 20, link, 5));
        let cells: Vec<_> = crowd.chain([cell(3, 4003, 1), cell(99, 7000, 1)]).collect();
        let busiest = busiest_links(&cells);
        assert_eq!(busiest.len(), BUSIEST);
        assert!(busiest.contains(&LinkId(4003)) && busiest.contains(&LinkId(7000)));
    }
}
