//! The sums that a report without a filter reads.
//!
//! In any `Counts`, each breakdown adds up to `clicks`: a name may fold into "other", but its
//! count is never lost.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{
    ByDimension, DIRECT, Dimension, FOLDED, OTHER, QUARTERS_A_DAY, Subject, VisitorProfile,
};
use crate::model::link::options::MAX_CLICKS;

/// Clicks by name.
pub type Breakdown = BTreeMap<CompactString, i64>;

impl Subject {
    /// Distinct names kept for one day. Real clicks reach the limit only with referrers, but an
    /// import may bring any names.
    fn room(self, dimension: Dimension) -> usize {
        match (self, dimension) {
            (Self::Link(_), Dimension::Referrer) => 100,
            _ => 300,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub clicks: i64,
    pub bots: i64,
    pub breakdowns: ByDimension<Breakdown>,
    /// A day's clicks by quarter hour, so that a chart in any zone needs only the days' rows.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub quarters: BTreeMap<i64, i64>,
}

impl Counts {
    pub fn record(&mut self, visitor: &VisitorProfile, count: i64) {
        let Some(names) = visitor else {
            self.bots += count;
            return;
        };
        self.clicks += count;
        for (dimension, name) in names.iter() {
            let name = if name == FOLDED { OTHER } else { name };
            bump(&mut self.breakdowns[dimension], name, count);
        }
    }

    /// Adds all but `quarters`, which only make sense within their own day.
    pub fn add(&mut self, other: &Self) {
        self.clicks += other.clicks;
        self.bots += other.bots;
        for (dimension, breakdown) in other.breakdowns.iter() {
            for (name, &count) in breakdown {
                bump(&mut self.breakdowns[dimension], name, count);
            }
        }
    }

    /// Adds one quarter's `new` clicks to this day. Names that the day has no room for are folded
    /// in `new` too, which is then fit to be added to the quarter's own row.
    pub fn add_to_day(&mut self, subject: Subject, quarter: i64, new: &mut Self) {
        for &dimension in Dimension::VARIANTS {
            let names = &mut new.breakdowns[dimension];
            fold_newcomers(names, &self.breakdowns[dimension], subject.room(dimension));
        }
        self.add(new);
        if new.clicks > 0 {
            *self.quarters.entry(quarter.rem_euclid(QUARTERS_A_DAY)).or_default() += new.clicks;
        }
    }

    /// Takes out `part`, which was added before.
    pub fn subtract(&mut self, part: &Self) {
        self.clicks = (self.clicks - part.clicks).max(0);
        self.bots = (self.bots - part.bots).max(0);
        for (dimension, names) in part.breakdowns.iter() {
            subtract_names(&mut self.breakdowns[dimension], names);
        }
    }

    /// Undoes `add_to_day`.
    pub fn subtract_from_day(&mut self, quarter: i64, part: &Self) {
        self.subtract(part);
        let offset = quarter.rem_euclid(QUARTERS_A_DAY);
        let left = self.quarters.remove(&offset).unwrap_or(0) - part.clicks;
        if left > 0 {
            self.quarters.insert(offset, left);
        }
    }

    /// Folds the rarer half of any breakdown that has more than `most` names.
    pub fn fold_rarest(&mut self, most: usize) {
        for &dimension in Dimension::VARIANTS {
            let names = &mut self.breakdowns[dimension];
            if names.len() > most {
                fold_newcomers(names, &Breakdown::new(), most / 2);
            }
        }
    }

    /// For an import: whether each breakdown adds up to `clicks`, and every number is in range.
    pub fn adds_up(&self) -> bool {
        let is_in_range = |count: i64| (0..=MAX_CLICKS).contains(&count);
        let total = |breakdown: &Breakdown| {
            let add =
                |sum: i64, &count: &i64| sum.checked_add(count).filter(|_| is_in_range(count));
            breakdown.values().try_fold(0, add)
        };
        is_in_range(self.clicks)
            && is_in_range(self.bots)
            && self.breakdowns.iter().all(|(_, breakdown)| total(breakdown) == Some(self.clicks))
    }
}

/// Keeps the commonest of `names` that are not `known`, until there are `room` in all.
fn fold_newcomers(names: &mut Breakdown, known: &Breakdown, room: usize) {
    if known.len() + names.len() <= room {
        return;
    }
    let is_never_folded = |name: &str| name == OTHER || name == DIRECT;
    let room = room.saturating_sub(known.keys().filter(|name| !is_never_folded(name)).count());
    let mut newcomers: Vec<_> = names
        .iter()
        .filter(|(name, _)| !is_never_folded(name) && !known.contains_key(*name))
        .map(|(name, &count)| (std::cmp::Reverse(count), name.clone()))
        .collect();
    newcomers.sort();
    for (count, name) in newcomers.into_iter().skip(room) {
        names.remove(&name);
        bump(names, OTHER, count.0);
    }
}

/// `whole` and `part` may have folded different names. Clicks that `whole` lacks under their name
/// are taken from its "other". Any that are still left were folded only in `part`, and are taken
/// from the rarest names that `part` does not list.
fn subtract_names(whole: &mut Breakdown, part: &Breakdown) {
    let lacking = part.iter().map(|(name, &count)| lower(whole, name, count)).sum();
    let mut lacking = lower(whole, OTHER, lacking);
    if lacking == 0 {
        return;
    }
    let rank =
        |(name, &count): (&CompactString, &i64)| (part.contains_key(name), count, name.clone());
    let mut likeliest: Vec<_> = whole.iter().map(rank).collect();
    likeliest.sort();
    for (.., name) in likeliest {
        lacking = lower(whole, &name, lacking);
    }
}

/// Returns the part of `count` that `name` did not have.
fn lower(breakdown: &mut Breakdown, name: &str, count: i64) -> i64 {
    let left = breakdown.remove(name).unwrap_or(0) - count;
    if left > 0 {
        breakdown.insert(name.into(), left);
    }
    (-left).max(0)
}

fn bump(breakdown: &mut Breakdown, name: &str, count: i64) {
    match breakdown.get_mut(name) {
        Some(sum) => *sum += count,
        None => {
            breakdown.insert(name.into(), count);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::link::LinkId;

    fn person(referrer: &str) -> VisitorProfile {
        Some(ByDimension([referrer, "NP", "Firefox", "Linux", "desktop"].map(CompactString::from)))
    }

    #[test]
    fn referrers_past_the_cap_fold_and_keep_their_count() {
        let mut day = Counts::default();
        for quarter in 0..3 {
            let mut new = Counts::default();
            new.record(&person("popular.example"), 50);
            (0..80).for_each(|n| new.record(&person(&format!("{quarter}-{n}.example")), 1));
            day.add_to_day(Subject::Link(LinkId(1)), quarter, &mut new);
            assert!(new.adds_up());
        }
        assert!(day.adds_up());
        assert_eq!(day.clicks, 390);
        assert_eq!(day.breakdowns[Dimension::Referrer].len(), 101);
        assert_eq!(day.breakdowns[Dimension::Referrer]["popular.example"], 150);
        assert_eq!(day.breakdowns[Dimension::Referrer][OTHER], 141);
        assert_eq!(day.quarters.values().sum::<i64>(), 390);
    }

    fn counts(referrers: &[(&str, i64)]) -> Counts {
        let mut counts = Counts::default();
        referrers.iter().for_each(|(name, count)| counts.record(&person(name), *count));
        counts
    }

    #[test]
    fn names_that_were_folded_differently_settle_in_other() {
        let mut rollup = counts(&[("a", 5), ("b", 2), (OTHER, 4)]);
        rollup.subtract(&counts(&[("a", 1), ("folded", 3)]));
        assert_eq!(rollup, counts(&[("a", 4), ("b", 2), (OTHER, 1)]));
        rollup.subtract(&counts(&[("a", 1), (OTHER, 3)]));
        assert_eq!(rollup, counts(&[("a", 3)]));
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_day_adds_up_as_its_links_are_taken_out_and_ends_empty(
            links in prop::collection::vec((0..3i64, 0..400usize, 1..250usize), 1..5)
        ) {
            let mut day = Counts::default();
            let mut parts = Vec::new();
            for (quarter, first, names) in links {
                let mut part = Counts::default();
                (first..first + names).for_each(|n| part.record(&person(&n.to_string()), 2));
                day.add_to_day(Subject::Everyone, quarter, &mut part.clone());
                Counts::default().add_to_day(Subject::Link(LinkId(1)), quarter, &mut part);
                parts.push((quarter, part));
            }
            for (quarter, part) in parts {
                day.subtract_from_day(quarter, &part);
                prop_assert!(day.adds_up());
                prop_assert_eq!(day.quarters.values().sum::<i64>(), day.clicks);
            }
            prop_assert_eq!(day, Counts::default());
        }
    }

    #[test]
    fn no_dimension_grows_without_bound() {
        let mut day = Counts::default();
        let mut new = Counts::default();
        (0..5000)
            .for_each(|n| new.record(&Some(ByDimension::from_fn(|_| n.to_string().into())), 1));
        day.add_to_day(Subject::Everyone, 0, &mut new);
        assert!(day.adds_up() && day.clicks == 5000);
        assert!(day.breakdowns.iter().all(|(_, names)| names.len() == 301));
    }
}
