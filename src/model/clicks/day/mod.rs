//! The combinations of one link, owner or server in one UTC day, each with its quarter hours.
//!
//! Their number is bounded. Past the bound a new combination has some names folded, but no click is
//! lost and none gets a name that it did not have.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::combination::{Combination, Combinations, FOLDINGS, NAMES, NameList, Positions};
use super::{FOLDED, QUARTERS_A_DAY, Subject};

/// How many combinations a link's day may have before a newcomer loses its referrer, then the rest
/// of its visitor, and then its key and target. An owner's and the server's have twice the room.
const ROOM: [usize; 3] = [3000, 5000, 5500];
pub const MOST_OF_A_LINK: usize = ROOM[2];

/// Clicks by quarter hour of the day.
type Quarters = SmallVec<[(u8, i64); 1]>;

#[derive(Default)]
pub struct DayCombinations {
    names: NameList,
    rows: IndexMap<Positions, Quarters, foldhash::fast::RandomState>,
}

/// A day as it is stored, in the format of the `postcard` crate. A report reads it in place.
#[derive(Serialize, Deserialize)]
pub struct StoredDay<'a> {
    #[serde(borrow)]
    pub names: Vec<&'a str>,
    pub rows: Vec<StoredRow<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredRow<'a> {
    pub positions: Positions,
    /// Pairs of a quarter hour of the day and its clicks, to be read only if the row is wanted.
    quarters: &'a [u8],
}

impl<'a> StoredDay<'a> {
    pub fn parse(bytes: &'a [u8]) -> postcard::Result<Self> {
        let day: Self = postcard::from_bytes(bytes)?;
        let mut positions = day.rows.iter().flat_map(|row| row.positions);
        if positions.any(|position| position as usize >= day.names.len()) {
            return Err(postcard::Error::DeserializeBadEncoding);
        }
        Ok(day)
    }
}

impl StoredRow<'_> {
    pub fn quarters(&self) -> impl Iterator<Item = (u8, i64)> {
        let mut reader = postcard::Deserializer::from_bytes(self.quarters);
        std::iter::from_fn(move || Deserialize::deserialize(&mut reader).ok())
    }
}

impl DayCombinations {
    pub fn parse(bytes: &[u8]) -> postcard::Result<Self> {
        let StoredDay { names, rows } = StoredDay::parse(bytes)?;
        let rows = rows.iter().map(|row| (row.positions, row.quarters().collect()));
        Ok(Self { names: names.into_iter().collect(), rows: rows.collect() })
    }

    pub fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        let mut quarters = Vec::new();
        let mut ends = vec![0];
        for row in self.rows.values() {
            quarters = row.iter().try_fold(quarters, |bytes, n| postcard::to_extend(n, bytes))?;
            ends.push(quarters.len());
        }
        let rows = self.rows.keys().zip(ends.windows(2)).map(|(&positions, ends)| StoredRow {
            positions,
            quarters: &quarters[ends[0]..ends[1]],
        });
        let names = self.names.iter().collect();
        postcard::to_allocvec(&StoredDay { names, rows: rows.collect() })
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether new combinations are being folded, which may leave names that no row has.
    pub fn is_crowded(&self) -> bool {
        self.rows.len() >= MOST_OF_A_LINK
    }

    /// For an export, which reads the backlog one click at a time. Merges use `add_all`.
    pub fn add(&mut self, subject: Subject, quarter: i64, mut new: Combination<'_>, count: i64) {
        // Referrers are countless, so one that gets no row must not get into the list of names.
        if self.rows.len() >= room(subject)[0] && self.row_number(new).is_none() {
            new = new.foldings()[1];
        }
        let positions = self.names.insert(new);
        self.admit(subject, offset_of(quarter), positions, count);
    }

    /// Adds `new`, and folds each name that `is_kept` refuses at its place. An import may bring
    /// millions, so each name is looked at once.
    pub fn add_all(
        &mut self,
        subject: Subject,
        quarter: i64,
        new: &Combinations,
        is_kept: impl Fn(usize, &str) -> bool,
    ) {
        // By a name's position in `new` and its place: its position in this day.
        let mut translated = vec![[None; NAMES]; new.names.iter().len()];
        for (new_positions, count) in &new.clicks {
            let positions = std::array::from_fn(|place| {
                *translated[new_positions[place] as usize][place].get_or_insert_with(|| {
                    let name = new.names.name(new_positions[place]);
                    self.names.insert_name(if is_kept(place, name) { name } else { FOLDED })
                })
            });
            self.admit(subject, offset_of(quarter), positions, *count);
        }
    }

    /// Takes out `part`, which was added before, though it and this day may have folded other names.
    pub fn subtract<'a>(
        &mut self,
        quarter: i64,
        part: impl Iterator<Item = (Combination<'a>, i64)>,
    ) {
        let offset = offset_of(quarter);
        let mut by_folds = BTreeMap::<[bool; NAMES], Vec<_>>::new();
        for (combination, count) in part {
            let folds = combination.0.map(|name| name == FOLDED);
            by_folds.entry(folds).or_default().push((combination, count));
        }
        let mut lacking = 0;
        for (folds, alike) in by_folds {
            // This day may still have names that `part` has folded. Every row that could hold its
            // clicks is folded alike, which leaves fewer to filter but none with a wrong name.
            self.fold(offset, folds, |folded| alike.iter().any(|(other, _)| *other == folded));
            for (combination, count) in alike {
                let mut left = count;
                for folding in combination.foldings() {
                    left = self.take(folding, offset, left);
                }
                lacking += left;
            }
        }
        if lacking > 0 {
            self.fold(offset, [true; NAMES], |_| true);
            self.take(Combination([FOLDED; NAMES]), offset, lacking);
        }
    }

    /// Drops the rows that have no clicks left, and the names that no row has.
    pub fn compact(&mut self) {
        let Self { names, rows } = std::mem::take(self);
        for (positions, quarters) in rows.into_iter().filter(|(_, quarters)| !quarters.is_empty()) {
            self.rows.insert(self.names.insert(names.get(&positions)), quarters);
        }
    }

    /// The same clicks by key and target alone.
    pub fn routes(&self) -> Self {
        let mut sums = BTreeMap::<_, [i64; 256]>::new();
        for (positions, quarters) in &self.rows {
            let sums = sums.entry(self.names.get(positions).only_route()).or_insert([0; 256]);
            quarters.iter().for_each(|&(offset, count)| sums[usize::from(offset)] += count);
        }
        let mut routes = Self::default();
        for (key_and_target, sums) in sums {
            let quarters = (0..=u8::MAX).zip(sums).filter(|(_, count)| *count > 0);
            routes.rows.insert(routes.names.insert(key_and_target), quarters.collect());
        }
        routes
    }

    pub fn of_quarter(&self, quarter: i64) -> Combinations {
        let mut combinations = Combinations::default();
        for (positions, quarters) in &self.rows {
            if let Ok(place) = place_of(quarters, offset_of(quarter)) {
                combinations.push(self.names.get(positions), quarters[place].1);
            }
        }
        combinations
    }

    fn row_number(&self, combination: Combination<'_>) -> Option<usize> {
        self.rows.get_index_of(&self.names.find(combination)?)
    }

    /// Folds a newcomer until it fits.
    fn admit(&mut self, subject: Subject, offset: u8, mut positions: Positions, count: i64) {
        for (room, is_kept) in room(subject).into_iter().zip(&FOLDINGS[1..]) {
            if self.rows.len() < room || self.rows.contains_key(&positions) {
                break;
            }
            let folded = self.names.insert_name(FOLDED);
            positions =
                std::array::from_fn(|place| if is_kept(place) { positions[place] } else { folded });
        }
        self.put(positions, offset, count);
    }

    fn put(&mut self, positions: Positions, offset: u8, count: i64) {
        let quarters = self.rows.entry(positions).or_default();
        match place_of(quarters, offset) {
            Ok(place) => quarters[place].1 += count,
            Err(place) => quarters.insert(place, (offset, count)),
        }
    }

    /// Returns the part of `count` that the combination did not have.
    fn take(&mut self, combination: Combination<'_>, offset: u8, count: i64) -> i64 {
        let Some(row) = self.row_number(combination) else { return count };
        let quarters = &mut self.rows[row];
        let Ok(place) = place_of(quarters, offset) else { return count };
        let left = quarters[place].1 - count;
        if left > 0 {
            quarters[place].1 = left;
        } else {
            quarters.remove(place);
        }
        (-left).max(0)
    }

    /// Folds the names at `folds` in those clicks of a quarter hour that are then `is_wanted`.
    fn fold(&mut self, offset: u8, folds: [bool; NAMES], is_wanted: impl Fn(Combination) -> bool) {
        let mut moved = Combinations::default();
        for (positions, quarters) in &mut self.rows {
            let Ok(place) = place_of(quarters, offset) else { continue };
            let combination = self.names.get(positions);
            let folded = combination.keeping(|place| !folds[place]);
            if folded != combination && is_wanted(folded) {
                moved.push(folded, quarters.remove(place).1);
            }
        }
        for (combination, count) in moved.iter() {
            let positions = self.names.insert(combination);
            self.put(positions, offset, count);
        }
    }
}

fn room(subject: Subject) -> [usize; 3] {
    if matches!(subject, Subject::Link(_)) { ROOM } else { ROOM.map(|room| 2 * room) }
}

fn offset_of(quarter: i64) -> u8 {
    u8::try_from(quarter.rem_euclid(QUARTERS_A_DAY)).unwrap_or_default()
}

fn place_of(quarters: &Quarters, offset: u8) -> Result<usize, usize> {
    quarters.binary_search_by_key(&offset, |(offset, _)| *offset)
}

#[cfg(test)]
mod tests;
