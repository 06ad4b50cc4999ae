//! Clicks in memory, between the redirect and the next write.
//!
//! It is bounded in three steps: first referrers fold into "other", then all detail does, and
//! only when there is no room for a link's bare count is a click dropped.

use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashMap;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;

use crate::model::clicks::{ByDimension, Cell, Dimension, OTHER, Parcel, VisitorProfile, shard_of};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::per_thread::PerThread;

/// Kinds of visitor, and cells of about 50 bytes, over all threads.
const VISITORS: usize = 20_000;
const CELLS: usize = 800_000;

pub struct Tally {
    threads: PerThread<(Limits, Mutex<ThreadTally>)>,
    dropped: Counter,
}

#[derive(Clone, Copy)]
struct Limits {
    visitors: usize,
    cells: usize,
}

#[derive(Default)]
struct ThreadTally {
    visitors: HashMap<VisitorProfile, usize>,
    cells: HashMap<(LinkId, i64, usize), (OwnerId, i64)>,
    clicks: i64,
}

impl Tally {
    pub fn new(dropped: Counter) -> Self {
        let limits = |threads| Limits { visitors: VISITORS / threads, cells: CELLS / threads };
        Self { threads: PerThread::new(|threads| (limits(threads), Mutex::default())), dropped }
    }

    pub fn add(&self, link: LinkId, owner: OwnerId, quarter: i64, visitor: VisitorProfile) {
        let (limits, tally) = self.threads.mine();
        if !tally.lock().add(*limits, link, owner, quarter, visitor) {
            self.dropped.inc();
        }
    }

    pub fn len(&self) -> i64 {
        self.threads.iter().map(|(_, tally)| tally.lock().clicks).sum()
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.get()
    }

    /// Empties the tally into one parcel for each shard.
    pub fn take(&self) -> BTreeMap<i64, Parcel> {
        let mut parcels = BTreeMap::<i64, Parcel>::new();
        for (_, tally) in self.threads.iter() {
            let tally = std::mem::take(&mut *tally.lock());
            let visitors: HashMap<usize, VisitorProfile> =
                tally.visitors.into_iter().map(|(visitor, number)| (number, visitor)).collect();
            let mut places = HashMap::default();
            for ((link, quarter, number), (owner, count)) in tally.cells {
                let parcel = parcels.entry(shard_of(link)).or_default();
                let visitor = *places.entry((shard_of(link), number)).or_insert_with(|| {
                    parcel.visitors.push(visitors[&number].clone());
                    parcel.visitors.len() - 1
                });
                parcel.cells.push(Cell { link, owner, quarter, visitor, count });
            }
        }
        parcels
    }
}

impl ThreadTally {
    fn add(
        &mut self,
        limits: Limits,
        link: LinkId,
        owner: OwnerId,
        quarter: i64,
        visitor: VisitorProfile,
    ) -> bool {
        let visitor = self.number(limits, visitor);
        let has_room = self.cells.len() < limits.cells;
        match self.cells.get_mut(&(link, quarter, visitor)) {
            Some((_, count)) => *count += 1,
            None if has_room => {
                self.cells.insert((link, quarter, visitor), (owner, 1));
            }
            None => return false,
        }
        self.clicks += 1;
        true
    }

    fn number(&mut self, limits: Limits, mut visitor: VisitorProfile) -> usize {
        let other = || CompactString::const_new(OTHER);
        let known = self.visitors.len();
        let crowded = self.cells.len() >= limits.cells / 2;
        if let Some(&number) = self.visitors.get(&visitor).filter(|_| !crowded) {
            return number;
        }
        match &mut visitor {
            Some(names) if crowded || known >= limits.visitors => {
                *names = ByDimension::from_fn(|_| other())
            }
            Some(names) if known >= limits.visitors / 2 => names[Dimension::Referrer] = other(),
            _ => {}
        }
        *self.visitors.entry(visitor).or_insert(known)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detail_folds_before_any_click_is_dropped() {
        let limits = Limits { visitors: 10, cells: 100 };
        let mut tally = ThreadTally::default();
        let mut add = |link, n: i32| {
            let visitor = Some(ByDimension::from_fn(|_| n.to_string().into()));
            tally.add(limits, LinkId(link), OwnerId(0), 0, visitor)
        };
        assert!((0..10_000).all(|n| add(1, n)));
        assert_eq!((2..1000).filter(|&link| add(link, 0)).count(), 89);
        assert!(add(1, 0), "a link that has a cell is still counted");
        assert_eq!((tally.visitors.len(), tally.cells.len()), (11, 100));
        assert_eq!(tally.cells.values().map(|(_, count)| count).sum::<i64>(), 10_090);
    }
}
