//! Clicks in memory, between the redirect and the next write.
//!
//! It is bounded in three steps: first referrers fold, then all detail does, and only when there is
//! no room for a link's bare count is a click dropped.

use compact_str::CompactString;
use foldhash::HashMap;
use indexmap::IndexSet;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;

use crate::model::clicks::combination::{KeyAndTarget, TargetId};
use crate::model::clicks::parcel::LinkCell;
use crate::model::clicks::{ByDimension, Dimension, FOLDED, VisitorProfile};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::per_thread::{PerThread, request_threads};

/// Kinds of visitor, and cells, over all threads.
const VISITORS: usize = 20_000;
const CELLS: usize = 800_000;
/// A long key takes the room of several cells.
const CELL_BYTES: usize = 80;
/// A tally that an outage has filled says nothing about the next one.
const MOST_RESERVED_CELLS: usize = 25_000;

pub struct Tally {
    threads: PerThread<Mutex<ThreadTally>>,
    /// For each of them.
    limits: Limits,
    dropped: Counter,
}

pub struct TalliedClick {
    pub link: LinkId,
    pub owner: OwnerId,
    pub quarter: i64,
    /// A hash of all that the visitor's profile is made from.
    pub visitor_hash: u64,
    pub key: CompactString,
    pub target: TargetId,
}

/// All that was counted. Each cell's `visitor` is an index into `visitors`.
#[derive(Default)]
pub struct Tallied {
    pub visitors: Vec<VisitorProfile>,
    pub cells: Vec<LinkCell>,
}

#[derive(Clone, Copy)]
struct Limits {
    visitors: usize,
    cells: usize,
}

#[derive(Default)]
struct ThreadTally {
    visitors: IndexSet<VisitorProfile, foldhash::fast::RandomState>,
    /// Indexes in `visitors` by `visitor_hash`, so that a profile is made only for its first click.
    visitor_indexes: HashMap<u64, usize>,
    cells: HashMap<Cell, (OwnerId, i64)>,
    /// In cells.
    size: usize,
    clicks: i64,
}

#[derive(PartialEq, Eq, Hash)]
struct Cell {
    link: LinkId,
    quarter: i64,
    visitor: usize,
    /// `None` for a bot, and once all detail folds.
    key_and_target: Option<(CompactString, TargetId)>,
}

impl Tally {
    pub fn new(dropped: Counter) -> Self {
        let threads = request_threads();
        let limits = Limits { visitors: VISITORS / threads, cells: CELLS / threads };
        Self { threads: PerThread::new(Mutex::default), limits, dropped }
    }

    pub fn add(&self, click: TalliedClick, profile: impl FnOnce() -> VisitorProfile) {
        if !self.threads.mine().lock().add(self.limits, click, profile) {
            self.dropped.inc();
        }
    }

    pub fn len(&self) -> i64 {
        self.threads.iter().map(|tally| tally.lock().clicks).sum()
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.get()
    }

    /// Empties the tally.
    pub fn take(&self) -> Tallied {
        let mut all = Tallied::default();
        for tally in self.threads.iter() {
            // The next second is much like the last, and growing a table is work for a redirect.
            let room = tally.lock().cells.len().min(MOST_RESERVED_CELLS);
            let cells = HashMap::with_capacity_and_hasher(room, Default::default());
            let empty = ThreadTally { cells, ..ThreadTally::default() };
            let tally = std::mem::replace(&mut *tally.lock(), empty);
            let first_visitor = all.visitors.len();
            all.visitors.extend(tally.visitors);
            for (Cell { link, quarter, visitor, key_and_target }, (owner, count)) in tally.cells {
                let visitor = first_visitor + visitor;
                let key_and_target =
                    key_and_target.map_or(KeyAndTarget::FOLDED, |(key, target)| KeyAndTarget {
                        key,
                        target: target.name(),
                    });
                let key_and_target = all.visitors[visitor].is_some().then_some(key_and_target);
                all.cells.push(LinkCell { link, owner, quarter, visitor, count, key_and_target });
            }
        }
        all
    }
}

impl ThreadTally {
    fn add(
        &mut self,
        limits: Limits,
        click: TalliedClick,
        profile: impl FnOnce() -> VisitorProfile,
    ) -> bool {
        let TalliedClick { link, owner, quarter, visitor_hash, key, target } = click;
        let is_crowded = self.size >= limits.cells / 2;
        let remembered = self.visitor_indexes.get(&visitor_hash).copied().filter(|_| !is_crowded);
        let visitor = remembered.unwrap_or_else(|| self.add_visitor(limits, profile(), is_crowded));
        if remembered.is_none() && self.visitor_indexes.len() < limits.visitors {
            self.visitor_indexes.insert(visitor_hash, visitor);
        }
        let key_and_target =
            (self.visitors[visitor].is_some() && !is_crowded).then_some((key, target));
        let size = 1 + key_and_target.as_ref().map_or(0, |(key, _)| key.len() / CELL_BYTES);
        let cell = Cell { link, quarter, visitor, key_and_target };
        match self.cells.get_mut(&cell) {
            Some((_, count)) => *count += 1,
            None if self.size < limits.cells => {
                self.cells.insert(cell, (owner, 1));
                self.size += size;
            }
            None => return false,
        }
        self.clicks += 1;
        true
    }

    /// Gives its index in `visitors`.
    fn add_visitor(
        &mut self,
        limits: Limits,
        mut visitor: VisitorProfile,
        is_crowded: bool,
    ) -> usize {
        let folded = || CompactString::const_new(FOLDED);
        let count = self.visitors.len();
        if let Some(index) = self.visitors.get_index_of(&visitor).filter(|_| !is_crowded) {
            return index;
        }
        match &mut visitor {
            Some(names) if is_crowded || count >= limits.visitors => {
                *names = ByDimension::from_fn(|_| folded())
            }
            Some(names) if count >= limits.visitors / 2 => names[Dimension::Referrer] = folded(),
            _ => {}
        }
        self.visitors.insert_full(visitor).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::link::target::Target;

    #[test]
    fn detail_folds_before_any_click_is_dropped() {
        let limits = Limits { visitors: 10, cells: 100 };
        let mut tally = ThreadTally::default();
        let target = TargetId::of(&Target::from_stored("https://example.com/".into()));
        let mut add = |link, number: u64| {
            let click = TalliedClick {
                link: LinkId(link),
                owner: OwnerId(0),
                quarter: 0,
                visitor_hash: number,
                key: "key".into(),
                target,
            };
            tally.add(limits, click, || Some(ByDimension::from_fn(|_| number.to_string().into())))
        };
        assert!((0..10_000).all(|n| add(1, n)));
        assert_eq!((2..1000).filter(|&link| add(link, 0)).count(), 89);
        assert!(add(90, 0), "a link that has a folded cell is still counted");
        assert_eq!(
            (tally.visitors.len(), tally.visitor_indexes.len(), tally.cells.len()),
            (11, 10, 100)
        );
        assert_eq!(tally.cells.values().map(|(_, count)| count).sum::<i64>(), 10_090);
    }
}
