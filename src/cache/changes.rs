//! This node's view of the change log, which decides whether a cached value may be trusted.
//!
//! A value carries the last change number that its node knew before reading it from SQL. It is
//! fresh unless its subject changed after that, or the log no longer reaches back that far. So
//! nothing depends on a delete reaching a cache.
//!
//! The log cannot say what a restore has undone, so once a node has seen one, no value is fresh.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Duration;

use arc_swap::{ArcSwap, Guard};
use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use crate::error::Result;
use crate::limits::batcher::Batcher;
use crate::model::site::Site;
use crate::store::Store;
use crate::store::records::{CHANGE_WINDOW, Change, ChangesSince, LogPosition};

const POLL_EVERY: Duration = Duration::from_millis(200);

/// The last change number known before a value was read.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Stamp(i64);

pub struct Changes {
    view: Arc<View>,
    polls: Batcher<(), ()>,
}

#[derive(Default)]
struct View {
    saw_restore: AtomicBool,
    /// From the loss of commits until `snowlink restored` renews the install ID.
    awaits_restored: AtomicBool,
    /// The install ID and the end of the log, as of the last poll.
    polled: Mutex<(String, LogPosition)>,
    known: AtomicI64,
    window: RwLock<Window>,
    site: ArcSwap<Site>,
}

#[derive(Default)]
struct Window {
    /// Every change after this number is in `entries`.
    floor: i64,
    entries: VecDeque<(i64, Change)>,
    latest: HashMap<Change, i64>,
}

impl Changes {
    pub async fn follow(store: &Store) -> Result<Arc<Self>> {
        let update = store.changes_since(None).await?;
        let view = Arc::new(View::default());
        view.polled.lock().0.clone_from(&update.install_id);
        view.apply(update);
        let store = store.clone();
        let polled = Arc::clone(&view);
        let polls = Batcher::spawn(usize::MAX, move |callers| {
            let store = store.clone();
            let view = Arc::clone(&polled);
            async move {
                let known = view.polled.lock().1;
                view.apply(store.changes_since(Some(known)).await?);
                Ok(callers)
            }
        });
        let changes = Arc::new(Self { view, polls });
        let following = Arc::downgrade(&changes);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(POLL_EVERY).await;
                let Some(changes) = following.upgrade() else { break };
                // The store logs the outage, and until it ends the caches are all there is.
                let _ = changes.catch_up().await;
            }
        });
        Ok(changes)
    }

    /// Returns once this node knows of every change committed before the call.
    pub async fn catch_up(&self) -> Result<()> {
        self.polls.submit(()).await
    }

    /// Runs a `write` to the log and returns once it holds on this node.
    pub async fn after<T>(&self, write: impl Future<Output = Result<T>>) -> Result<T> {
        let written = write.await?;
        self.catch_up().await?;
        Ok(written)
    }

    pub fn stamp(&self) -> Stamp {
        Stamp(self.view.known.load(Ordering::Acquire))
    }

    pub fn is_fresh(&self, stamp: Stamp, subject: impl FnOnce() -> Change) -> bool {
        (stamp.0 >= self.stamp().0 || self.view.window.read().is_fresh(stamp, &subject()))
            && !self.saw_restore()
    }

    /// Whether the database has lost commits, or been marked as restored, since this node started.
    pub fn saw_restore(&self) -> bool {
        self.view.saw_restore.load(Ordering::Acquire)
    }

    /// Whether the ID counters may have gone back, so that new IDs could repeat lost ones.
    pub fn awaits_restored(&self) -> bool {
        self.view.awaits_restored.load(Ordering::Acquire)
    }

    /// For a look within one synchronous step.
    pub fn peek_site(&self) -> Guard<Arc<Site>> {
        self.view.site.load()
    }

    pub fn site(&self) -> Arc<Site> {
        self.view.site.load_full()
    }
}

impl View {
    fn apply(&self, update: ChangesSince) {
        let (install_id, _) =
            std::mem::replace(&mut *self.polled.lock(), (update.install_id.clone(), update.end));
        let is_marked_restored = update.install_id != install_id;
        if is_marked_restored || update.has_lost_commits {
            self.saw_restore.store(true, Ordering::Release);
            self.awaits_restored.store(!is_marked_restored, Ordering::Release);
            let advice = if is_marked_restored { "" } else { "run `snowlink restored`, and then " };
            tracing::error!(
                "the database was restored or lost commits: {advice}restart every node"
            );
        }
        if update.has_lost_commits {
            *self.window.write() = Window::default();
            self.known.store(0, Ordering::Release);
        }
        if let Some(site) = update.site {
            self.site.store(Arc::new(site));
        }
        if let Some(&(last, _)) = update.changes.last() {
            self.window.write().extend(self.known.load(Ordering::Acquire), update.changes);
            self.known.store(last, Ordering::Release);
        }
    }
}

impl Window {
    fn is_fresh(&self, stamp: Stamp, subject: &Change) -> bool {
        stamp.0 >= self.floor && self.latest.get(subject).is_none_or(|&at| at <= stamp.0)
    }

    fn extend(&mut self, known: i64, changes: Vec<(i64, Change)>) {
        if let Some(&(first, _)) = changes.first().filter(|(first, _)| *first > known + 1) {
            self.floor = first - 1;
        }
        for (number, change) in changes {
            self.floor = self.floor.max(number - CHANGE_WINDOW);
            self.latest.insert(change.clone(), number);
            self.entries.push_back((number, change));
        }
        while let Some((number, change)) = self.entries.pop_front_if(|(n, _)| *n <= self.floor) {
            if self.latest.get(&change) == Some(&number) {
                self.latest.remove(&change);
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
        window.extend(0, vec![(1, key("a")), (2, key("b")), (3, key("a"))]);
        assert!(!window.is_fresh(Stamp(2), &key("a")));
        assert!(window.is_fresh(Stamp(3), &key("a")));
        assert!(window.is_fresh(Stamp(2), &key("b")));
        assert!(window.is_fresh(Stamp(0), &key("c")));
    }

    #[test]
    fn a_value_from_before_the_window_or_a_gap_is_stale() {
        let mut window = Window::default();
        window.extend(0, (1..=CHANGE_WINDOW + 5).map(|n| (n, key(n))).collect());
        assert_eq!((window.entries.len(), window.latest.len()), (10_000, 10_000));
        assert!(!window.is_fresh(Stamp(4), &key("other")));
        assert!(window.is_fresh(Stamp(5), &key("other")));

        window.extend(CHANGE_WINDOW + 5, vec![(CHANGE_WINDOW + 9, key("a"))]);
        assert!(!window.is_fresh(Stamp(CHANGE_WINDOW + 5), &key("other")));
    }
}
