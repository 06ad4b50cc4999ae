//! The latest part of the change log, which says whether a stamped value is still good.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::RandomState;

use crate::store::records::{Change, MAX_BULK_KEYS};

/// About 4 MB when it is full, and longer than any one edit.
const ENTRIES: i64 = MAX_BULK_KEYS + 10_000;

/// Subjects are held as hashes, so a long key takes no more room. Two subjects with one hash only
/// make each other look stale.
#[derive(Default)]
pub struct Window {
    /// Every change after this number is in `entries`.
    floor: i64,
    entries: VecDeque<(i64, u64)>,
    latest: HashMap<u64, i64>,
    hasher: RandomState,
}

impl Window {
    /// Whether `subject` is known not to have changed after the entry `stamp`.
    pub fn is_unchanged_since(&self, stamp: i64, subject: &Change) -> bool {
        let changed_at = self.latest.get(&self.hasher.hash_one(subject));
        stamp >= self.floor && changed_at.is_none_or(|&at| at <= stamp)
    }

    /// Notes that entries up to `number` were missed.
    pub fn skip_to(&mut self, number: i64) {
        self.floor = number;
    }

    pub fn push(&mut self, number: i64, change: &Change) {
        let subject = self.hasher.hash_one(change);
        self.floor = self.floor.max(number - ENTRIES);
        self.latest.insert(subject, number);
        self.entries.push_back((number, subject));
        while let Some((number, subject)) = self.entries.pop_front_if(|(n, _)| *n <= self.floor) {
            if self.latest.get(&subject) == Some(&number) {
                self.latest.remove(&subject);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::link::address::Address;
    use crate::model::site::DomainId;

    fn key(name: impl ToString) -> Change {
        Change::Key(Address::new(DomainId::DEFAULT, &name.to_string()))
    }

    #[test]
    fn a_value_is_stale_only_if_its_own_key_changed_later() {
        let mut window = Window::default();
        for (number, name) in [(1, "a"), (2, "b"), (3, "a")] {
            window.push(number, &key(name));
        }
        assert!(!window.is_unchanged_since(2, &key("a")));
        assert!(window.is_unchanged_since(3, &key("a")));
        assert!(window.is_unchanged_since(2, &key("b")));
        assert!(window.is_unchanged_since(0, &key("c")));
    }

    #[test]
    fn a_value_from_before_the_window_or_a_gap_is_stale() {
        let mut window = Window::default();
        (1..=ENTRIES + 5).for_each(|number| window.push(number, &key(number)));
        assert_eq!((window.entries.len(), window.latest.len()), (70_000, 70_000));
        assert!(!window.is_unchanged_since(4, &key("other")));
        assert!(window.is_unchanged_since(5, &key("other")));

        window.skip_to(ENTRIES + 8);
        window.push(ENTRIES + 9, &key("a"));
        assert!(!window.is_unchanged_since(ENTRIES + 5, &key("other")));
    }
}
