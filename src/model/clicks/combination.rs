//! Combinations: which names came together in one click. Filters are judged by these.

use std::array;

use compact_str::{CompactString, format_compact};
use indexmap::IndexSet;
use siphasher::sip::SipHasher13;
use strum::{EnumCount, VariantArray};

use super::counts::{Breakdown, Counts};
use super::{ByDimension, Dimension, FOLDED, VisitorProfile};
use crate::model::link::target::Target;

/// A combination has a name for each `Dimension`, and then these two. The order is stored.
pub const KEY: usize = Dimension::COUNT;
pub const TARGET: usize = KEY + 1;
pub const NAMES: usize = TARGET + 1;

/// Stands for a target's URL, so that its clicks stay its own when rules change places.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TargetId(u64);

impl TargetId {
    pub const NAME_BYTES: usize = 12;

    pub fn of(target: &Target) -> Self {
        Self(SipHasher13::new().hash(target.as_str().as_bytes()))
    }

    /// 48 bits, which is plenty for the targets of one link and is stored with every day.
    pub fn name(self) -> CompactString {
        format_compact!("{:012x}", self.0 >> 16)
    }
}

/// The way that a click took: the key that was visited, and the name of the target that was chosen.
#[derive(Debug, Clone)]
pub struct KeyAndTarget {
    pub key: CompactString,
    pub target: CompactString,
}

impl KeyAndTarget {
    pub const FOLDED: Self =
        Self { key: CompactString::const_new(FOLDED), target: CompactString::const_new(FOLDED) };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Combination<'a>(pub [&'a str; NAMES]);

impl<'a> Combination<'a> {
    /// `None` for a bot, and for a click of the first release, which has no key or target.
    pub fn of(
        visitor: &'a VisitorProfile,
        key_and_target: Option<&'a KeyAndTarget>,
    ) -> Option<Self> {
        let visitor = visitor.as_ref()?;
        let KeyAndTarget { key, target } = key_and_target?;
        Some(Self(array::from_fn(|place| match place {
            KEY => key.as_str(),
            TARGET => target.as_str(),
            _ => visitor[Dimension::VARIANTS[place]].as_str(),
        })))
    }

    /// With only the names at the places that `is_kept` accepts.
    pub fn keeping(self, is_kept: impl Fn(usize) -> bool) -> Self {
        Self(array::from_fn(|place| if is_kept(place) { self.0[place] } else { FOLDED }))
    }

    /// Folds the names that `sums` had no room for, so that counts and combinations agree.
    pub fn within(self, sums: &ByDimension<Breakdown>) -> Self {
        self.keeping(|place| is_within(sums, place, self.0[place]))
    }

    pub fn only_route(self) -> Self {
        self.keeping(|place| place >= KEY)
    }

    pub fn foldings(self) -> [Self; 4] {
        FOLDINGS.map(|is_kept| self.keeping(is_kept))
    }
}

/// Which places keep their names as a day fills up: all, all but the referrer, only the key and the
/// target, and none.
pub const FOLDINGS: [fn(usize) -> bool; 4] =
    [|_| true, |place| place != Dimension::Referrer as usize, |place| place >= KEY, |_| false];

/// Whether `sums` lists `name` for `place`. Keys and targets have no sums, and always pass.
pub fn is_within(sums: &ByDimension<Breakdown>, place: usize, name: &str) -> bool {
    Dimension::VARIANTS.get(place).is_none_or(|&dimension| sums[dimension].contains_key(name))
}

/// A combination as positions in a list of names.
pub type Positions = [u32; NAMES];

/// Each name once, however many combinations have it.
#[derive(Debug, Clone, Default)]
pub struct NameList(IndexSet<CompactString, foldhash::fast::RandomState>);

impl NameList {
    pub fn insert(&mut self, combination: Combination<'_>) -> Positions {
        combination.0.map(|name| self.insert_name(name))
    }

    pub fn insert_name(&mut self, name: &str) -> u32 {
        let known = self.0.get_index_of(name);
        let position = known.unwrap_or_else(|| self.0.insert_full(name.into()).0);
        u32::try_from(position).unwrap_or(u32::MAX)
    }

    pub fn name(&self, position: u32) -> &str {
        self.0.get_index(position as usize).map_or(FOLDED, |name| name)
    }

    pub fn find(&self, combination: Combination<'_>) -> Option<Positions> {
        let mut positions = Positions::default();
        for (position, name) in positions.iter_mut().zip(combination.0) {
            *position = self.0.get_index_of(name)?.try_into().ok()?;
        }
        Some(positions)
    }

    pub fn get(&self, positions: &Positions) -> Combination<'_> {
        Combination(positions.map(|position| self.name(position)))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(CompactString::as_str)
    }
}

impl<'a> FromIterator<&'a str> for NameList {
    fn from_iter<Names: IntoIterator<Item = &'a str>>(names: Names) -> Self {
        Self(names.into_iter().map(CompactString::from).collect())
    }
}

/// Clicks by combination. The same one may be listed more than once.
#[derive(Debug, Clone, Default)]
pub struct Combinations {
    pub names: NameList,
    pub clicks: Vec<(Positions, i64)>,
}

impl Combinations {
    pub fn push(&mut self, combination: Combination<'_>, count: i64) {
        self.clicks.push((self.names.insert(combination), count));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Combination<'_>, i64)> {
        self.clicks.iter().map(|(positions, count)| (self.names.get(positions), *count))
    }
}

/// The clicks of a quarter hour. Those of the first release are in the counts alone.
#[derive(Debug, Clone, Default)]
pub struct QuarterClicks {
    pub counts: Counts,
    pub combinations: Combinations,
}

impl QuarterClicks {
    pub fn record(
        &mut self,
        visitor: &VisitorProfile,
        key_and_target: Option<&KeyAndTarget>,
        count: i64,
    ) {
        self.counts.record(visitor, count);
        if let Some(combination) = Combination::of(visitor, key_and_target) {
            self.combinations.push(combination, count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_keeps_the_name_that_is_stored_for_it() {
        let target = Target::parse("https://example.com/", &[]).unwrap();
        assert_eq!(TargetId::of(&target).name(), "31725ab95fe1");
    }
}
