//! How far the feed can be read without passing an event that has yet to commit.
//!
//! On PostgreSQL an event gets its id before its commit, so a lower id may appear later. Making
//! writers take turns would slow every create. So readers wait instead: they note the last id and
//! who is writing events, and read up to that id once those have finished.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use crate::error::Result;
use crate::limits::batcher::Batcher;
use crate::machinery::Machinery;
use crate::model::event::EventId;
use crate::store::Store;
use crate::store::records::FeedMark;

/// How long a reader waits for writers. It then gets what was safe before, and the rest later.
const PATIENCE: Duration = Duration::from_millis(300);
const PAUSE: Duration = Duration::from_millis(10);

/// Readers who ask at the same time share one query.
pub struct Horizon(Batcher<(), Settled>);

#[derive(Clone, Copy)]
pub struct Settled {
    /// The last event before which no other can still appear.
    pub through: EventId,
    /// Whether that covers all that was committed before the call. A slow writer holds it back.
    pub is_current: bool,
}

struct State {
    settled: EventId,
    /// The mark whose writers have yet to finish. It is kept between calls, so that slow writers
    /// who overlap cannot hold the feed for good.
    awaited: Option<FeedMark>,
}

impl Horizon {
    pub fn new(machinery: &Machinery) -> Self {
        let store = machinery.store.clone();
        let state = Arc::new(Mutex::new(State { settled: EventId(0), awaited: None }));
        Self(Batcher::spawn(usize::MAX, move |readers: Vec<()>| {
            let store = store.clone();
            let state = Arc::clone(&state);
            async move { Ok(vec![state.lock().await.advance(&store).await?; readers.len()]) }
        }))
    }

    pub async fn find(&self) -> Result<Settled> {
        self.0.submit(()).await
    }
}

impl State {
    async fn advance(&mut self, store: &Store) -> Result<Settled> {
        let give_up = Instant::now() + PATIENCE;
        let mut mark = store.feed_mark().await?;
        let wanted = mark.last;
        loop {
            self.note(mark);
            let is_current = self.settled >= wanted;
            if is_current || Instant::now() >= give_up {
                return Ok(Settled { through: self.settled, is_current });
            }
            sleep(PAUSE).await;
            mark = store.feed_mark().await?;
        }
    }

    fn note(&mut self, mark: FeedMark) {
        let has_ended =
            |awaited: &mut FeedMark| !awaited.writers.iter().any(|one| mark.writers.contains(one));
        if let Some(ended) = self.awaited.take_if(has_ended) {
            self.settled = ended.last;
        }
        if mark.writers.is_empty() {
            self.settled = mark.last;
        } else {
            self.awaited.get_or_insert(mark);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_horizon_waits_for_earlier_writers_and_for_no_later_one() {
        let mut state = State { settled: EventId(0), awaited: None };
        let looks: [(i64, &[&str]); 5] =
            [(3, &[]), (5, &["a"]), (8, &["a", "b"]), (9, &["b", "c"]), (12, &["d"])];
        let settled = looks.map(|(last, writers)| {
            let writers = writers.iter().map(ToString::to_string).collect();
            state.note(FeedMark { last: EventId(last), writers });
            state.settled.0
        });
        assert_eq!(settled, [3, 3, 3, 5, 9]);
    }
}
