//! A bounded queue in which parties take turns, however much one of them sends.
//!
//! An item is placed one round further back for each item of its party that waits already. So a
//! newcomer is served in the next round, and a full queue drops an item of the party with most.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::party::Party;

pub struct FairQueue<T> {
    capacity: usize,
    items: BTreeMap<Place, (Party, T)>,
    waiting: HashMap<Party, u64>,
    /// The latest round that an item was taken from.
    round: u64,
    arrivals: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    round: u64,
    arrival: u64,
}

impl<T> FairQueue<T> {
    pub fn new(capacity: usize) -> Self {
        let waiting = HashMap::default();
        Self { capacity, items: BTreeMap::new(), waiting, round: 0, arrivals: 0 }
    }

    /// In a full queue the last item is dropped, which may be this one.
    pub fn push(&mut self, party: Party, item: T) {
        let waiting = self.waiting.entry(party).or_default();
        *waiting += 1;
        self.arrivals += 1;
        let place = Place { round: self.round + *waiting, arrival: self.arrivals };
        self.items.insert(place, (party, item));
        if self.items.len() > self.capacity
            && let Some((_, (party, _))) = self.items.pop_last()
        {
            self.count_out(party);
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        self.pop_where(|_| true).map(|(_, item)| item)
    }

    /// Takes the first item whose party `may_start`.
    pub fn pop_where(&mut self, may_start: impl Fn(Party) -> bool) -> Option<(Party, T)> {
        let (&place, _) = self.items.iter().find(|(_, (party, _))| may_start(*party))?;
        let (party, item) = self.items.remove(&place)?;
        self.round = self.round.max(place.round);
        self.count_out(party);
        Some((party, item))
    }

    fn count_out(&mut self, party: Party) {
        if let Entry::Occupied(mut waiting) = self.waiting.entry(party) {
            *waiting.get_mut() -= 1;
            if *waiting.get() == 0 {
                waiting.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::account::UserId;

    const CROWD: Party = Party::User(UserId(1));
    const BYSTANDER: Party = Party::User(UserId(2));

    fn drain<T>(queue: &mut FairQueue<T>) -> Vec<T> {
        std::iter::from_fn(|| queue.pop()).collect()
    }

    #[test]
    fn a_newcomer_waits_for_one_item_of_a_crowd_and_the_crowd_pays_for_the_room() {
        let mut queue = FairQueue::new(4);
        (0..10).for_each(|number| queue.push(CROWD, number));
        queue.push(BYSTANDER, 100);
        assert_eq!(drain(&mut queue), [0, 100, 1, 2]);
        assert!(queue.waiting.is_empty());
    }

    #[test]
    fn a_crowd_is_not_starved_by_a_steady_bystander() {
        let mut queue = FairQueue::new(100);
        (0..3).for_each(|number| queue.push(CROWD, number));
        queue.push(BYSTANDER, 100);
        let mut served = Vec::new();
        while served.len() < 6 {
            let item = queue.pop().unwrap();
            if item == 100 {
                queue.push(BYSTANDER, 100);
            }
            served.push(item);
        }
        assert_eq!(served, [0, 100, 1, 100, 2, 100]);
    }
}
