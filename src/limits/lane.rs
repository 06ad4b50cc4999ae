//! A few slots for one kind of work, shared fairly between the parties that want them.
//!
//! Running work cannot be stopped for someone else's, so the last free slot is kept for a party
//! that has none.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::fair_queue::FairQueue;
use super::party::Party;
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Lane(Arc<Mutex<State>>);

struct State {
    slots: usize,
    /// The party of each slot that is taken.
    running: Vec<Party>,
    waiting: FairQueue<oneshot::Sender<Slot>>,
}

/// The right to run, until it is dropped.
pub struct Slot {
    lane: Lane,
    party: Party,
}

impl Lane {
    pub fn new(slots: usize, most_waiting: usize) -> Self {
        let state = State { slots, running: Vec::new(), waiting: FairQueue::new(most_waiting) };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Fails at once if the queue is full and `party` has most of it.
    pub async fn enter(&self, party: Party, give_up: Instant) -> Result<Slot> {
        let (waiter, slot) = oneshot::channel();
        self.0.lock().waiting.push(party, waiter);
        self.hand_out_slots();
        match timeout_at(give_up, slot).await {
            Ok(Ok(slot)) => Ok(slot),
            Ok(Err(_)) | Err(_) => Err(Error::overloaded()),
        }
    }

    pub fn is_in_use(&self) -> bool {
        !self.0.lock().running.is_empty()
    }

    fn hand_out_slots(&self) {
        loop {
            // The lock is let go first, since a slot that finds no taker frees itself.
            let Some((party, waiter)) = self.0.lock().start_next() else { return };
            let _ = waiter.send(Slot { lane: self.clone(), party });
        }
    }
}

impl State {
    fn start_next(&mut self) -> Option<(Party, oneshot::Sender<Slot>)> {
        let free = self.slots - self.running.len();
        if free == 0 {
            return None;
        }
        loop {
            let may_start = |party| free > 1 || !self.running.contains(&party);
            let (party, waiter) = self.waiting.pop_where(may_start)?;
            if !waiter.is_closed() {
                self.running.push(party);
                return Some((party, waiter));
            }
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut state = self.lane.0.lock();
        if let Some(place) = state.running.iter().position(|party| *party == self.party) {
            state.running.swap_remove(place);
        }
        drop(state);
        self.lane.hand_out_slots();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::model::account::UserId;

    async fn enter(lane: &Lane, user: i64) -> Result<Slot> {
        lane.enter(Party::User(UserId(user)), Instant::now() + Duration::from_secs(1)).await
    }

    #[tokio::test(start_paused = true)]
    async fn the_last_slot_is_kept_for_a_party_that_has_none() {
        let lane = Lane::new(3, 10);
        let _first = enter(&lane, 1).await.unwrap();
        let _second = enter(&lane, 1).await.unwrap();
        assert!(enter(&lane, 1).await.is_err());
        let _last = enter(&lane, 2).await.unwrap();
        assert!(enter(&lane, 3).await.is_err());
    }

    #[tokio::test(start_paused = true)]
    async fn a_freed_slot_passes_over_those_who_gave_up() {
        let lane = Lane::new(1, 10);
        let taken = enter(&lane, 1).await.unwrap();
        assert!(enter(&lane, 2).await.is_err());
        let (next, ()) = tokio::join!(enter(&lane, 3), async { drop(taken) });
        drop(next.unwrap());
        assert!(!lane.is_in_use());
    }
}
