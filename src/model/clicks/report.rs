//! Adding up stored rows and waiting clicks for one report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use compact_str::CompactString;
use foldhash::HashMap;

use super::combination::{Combination, KEY, KeyAndTarget, NAMES, TARGET};
use super::counts::Counts;
use super::day::{StoredDay, StoredRow};
use super::filter::{ClickFilter, Facet, Verdict};
use super::{FOLDED, Period, QUARTERS_A_DAY, VisitorProfile, day_start, source};
use crate::model::link::LinkId;
use crate::model::link::key::Key;
use crate::model::site::DomainId;

/// Names of one breakdown that a report holds while it adds up. Far fewer are shown.
const MOST_NAMES: usize = 20_000;

/// Clicks by name. Those without one are left out.
pub type ClicksByName = HashMap<CompactString, i64>;

/// The clicks of a range of quarter hours that match a filter.
pub struct ClickReport {
    quarters: Range<i64>,
    filter: ClickFilter,
    pub clicks: i64,
    /// Nothing is kept of a bot, so under a filter there are none.
    pub bots: i64,
    /// Under a filter: all clicks in the range, and those that are known not to match.
    pub unfiltered: i64,
    differing: i64,
    sums: [ClicksByName; NAMES],
    /// By the first quarter hour of each day.
    days: BTreeMap<i64, Vec<i64>>,
}

/// A link in a report on many.
#[derive(Debug, Clone)]
pub struct ClickedLink {
    pub id: LinkId,
    pub domain: DomainId,
    /// `None` for a reader who is not to know it.
    pub key: Option<Key>,
    pub title: Option<String>,
    pub is_deleted: bool,
    /// Whether it has a password, a cap or a ban, so that a share must not name it.
    pub is_private: bool,
    pub clicks: i64,
}

/// The links with most clicks, in that order.
#[derive(Default)]
pub struct TopLinks {
    pub links: Vec<ClickedLink>,
    /// Whether as many were found as were asked for. A purged one is found, but not listed.
    pub may_be_more: bool,
}

impl ClickReport {
    pub fn new(quarters: Range<i64>, filter: ClickFilter) -> Self {
        Self {
            quarters,
            filter,
            clicks: 0,
            bots: 0,
            unfiltered: 0,
            differing: 0,
            sums: Default::default(),
            days: BTreeMap::new(),
        }
    }

    /// For a report without a filter.
    pub fn add_counts(&mut self, period: Period, counts: &Counts) {
        self.clicks += counts.clicks;
        self.bots += counts.bots;
        for (dimension, names) in counts.breakdowns.iter() {
            names.iter().for_each(|(name, &count)| self.add_name(dimension as usize, name, count));
        }
        match period {
            Period::Quarter(quarter) => self.add_time(quarter, counts.clicks),
            Period::Day(start) => {
                counts.quarters.iter().for_each(|(offset, &n)| self.add_time(start + offset, n));
            }
        }
    }

    /// Without a filter this adds only keys and targets, since `add_counts` has added the rest.
    pub fn add_day(&mut self, start: i64, day: &StoredDay<'_>) {
        let is_filtered = !self.filter.is_empty();
        let mut timeline = [0; 256];
        let mut sums = vec![[0; NAMES]; day.names.len()];
        for (row, verdict) in self.filter.judge_day(day) {
            let mut clicks = 0;
            for (offset, count) in quarters_in_range(row, start, &self.quarters) {
                clicks += count;
                if verdict == Verdict::Matches {
                    timeline[usize::from(offset)] += count;
                }
            }
            match verdict {
                Verdict::Matches => (0..NAMES).for_each(|place| {
                    sums[row.positions[place] as usize][place] += clicks;
                }),
                Verdict::Differs => self.differing += clicks,
                Verdict::Unfilterable => {}
            }
        }
        let places = if is_filtered { 0..NAMES } else { KEY..NAMES };
        for (name, sums) in day.names.iter().zip(sums) {
            places.clone().for_each(|place| self.add_name(place, name, sums[place]));
        }
        if is_filtered {
            for (quarter, count) in (start..start + QUARTERS_A_DAY).zip(timeline) {
                self.clicks += count;
                self.add_time(quarter, count);
            }
        }
    }

    pub fn add_waiting(&mut self, waiting: WaitingClicks<'_>) {
        let WaitingClicks { quarter, visitor, key_and_target, count } = waiting;
        if !self.quarters.contains(&quarter) {
            return;
        }
        let Some(names) = visitor else {
            if self.filter.is_empty() {
                self.bots += count;
            }
            return;
        };
        self.unfiltered += count;
        match waiting.verdict(&self.filter) {
            Verdict::Matches => self.clicks += count,
            Verdict::Differs => {
                self.differing += count;
                return;
            }
            Verdict::Unfilterable => return,
        }
        self.add_time(quarter, count);
        names.iter().for_each(|(dimension, name)| self.add_name(dimension as usize, name, count));
        if let Some(KeyAndTarget { key, target }) = key_and_target {
            self.add_name(KEY, key, count);
            self.add_name(TARGET, target, count);
        }
    }

    /// The clicks in the range that the filter cannot judge.
    pub fn unfilterable(&self) -> i64 {
        if self.filter.is_empty() {
            return 0;
        }
        (self.unfiltered - self.clicks - self.differing).max(0)
    }

    pub fn sums(&self, facet: Facet) -> ClicksByName {
        let mut sums = ClicksByName::default();
        for (name, &count) in self.sums[facet.place()].iter().filter(|(_, count)| **count > 0) {
            let name = if facet == Facet::Source { source::of(name) } else { name };
            *sums.entry(name.into()).or_default() += count;
        }
        sums
    }

    /// Each quarter hour that has clicks, in order.
    pub fn timeline(&self) -> impl Iterator<Item = (i64, i64)> {
        let all = self.days.iter().flat_map(|(&start, day)| (start..).zip(day.iter().copied()));
        all.filter(|(_, clicks)| *clicks != 0)
    }

    fn add_time(&mut self, quarter: i64, count: i64) {
        if count != 0 {
            let start = day_start(quarter);
            let day =
                self.days.entry(start).or_insert_with(|| (0..QUARTERS_A_DAY).map(|_| 0).collect());
            day[usize::try_from(quarter - start).unwrap_or_default()] += count;
        }
    }

    fn add_name(&mut self, place: usize, name: &str, count: i64) {
        if count == 0 || name == FOLDED {
            return;
        }
        let sums = &mut self.sums[place];
        if let Some(sum) = sums.get_mut(name) {
            *sum += count;
            return;
        }
        if sums.len() >= MOST_NAMES {
            let mut commonest: Vec<_> = sums.drain().collect();
            commonest.sort_unstable_by_key(|(_, count)| Reverse(*count));
            sums.extend(commonest.into_iter().take(MOST_NAMES / 2));
        }
        sums.insert(name.into(), count);
    }
}

/// Clicks in the backlog.
#[derive(Clone, Copy)]
pub struct WaitingClicks<'a> {
    pub quarter: i64,
    pub visitor: &'a VisitorProfile,
    pub key_and_target: Option<&'a KeyAndTarget>,
    pub count: i64,
}

impl WaitingClicks<'_> {
    fn verdict(self, filter: &ClickFilter) -> Verdict {
        if filter.is_empty() {
            return Verdict::Matches;
        }
        let combination = Combination::of(self.visitor, self.key_and_target);
        combination.map_or(Verdict::Unfilterable, |combination| filter.judge(combination))
    }

    /// How many of them are people's, within `quarters`, and match.
    pub fn matching(self, quarters: &Range<i64>, filter: &ClickFilter) -> i64 {
        let is_counted = self.visitor.is_some()
            && quarters.contains(&self.quarter)
            && self.verdict(filter) == Verdict::Matches;
        if is_counted { self.count } else { 0 }
    }
}

/// The matching clicks within `quarters`, of a stored day that begins at the quarter hour `start`.
pub fn matching(
    start: i64,
    day: &StoredDay<'_>,
    quarters: &Range<i64>,
    filter: &ClickFilter,
) -> i64 {
    let rows = filter.judge_day(day).filter(|(_, verdict)| *verdict == Verdict::Matches);
    rows.flat_map(|(row, _)| quarters_in_range(row, start, quarters)).map(|(_, count)| count).sum()
}

fn quarters_in_range(
    row: &StoredRow<'_>,
    start: i64,
    quarters: &Range<i64>,
) -> impl Iterator<Item = (u8, i64)> {
    let offsets = quarters.start - start..quarters.end.saturating_sub(start);
    row.quarters().filter(move |(offset, _)| offsets.contains(&i64::from(*offset)))
}
