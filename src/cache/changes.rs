//! This node's view of the change log, which decides whether a cached value may be trusted.
//!
//! A value carries the last change number that its node knew before reading it from SQL. It is
//! fresh unless its subject changed after that, or the log no longer reaches back that far. So
//! nothing depends on a delete reaching a cache.
//!
//! A database that is restored under a running node gives the same numbers to other changes. From
//! then on, no value is fresh.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Duration;

use arc_swap::{ArcSwap, Guard};
use foldhash::HashMap;
use parking_lot::RwLock;

use crate::error::Result;
use crate::link::site::Site;
use crate::runtime::Batcher;
use crate::store::{CHANGE_WINDOW, Change, News, Store};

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
    install_id: String,
    restored: AtomicBool,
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
        let news = store.news(None).await?;
        let view = Arc::new(View { install_id: news.install_id.clone(), ..View::default() });
        view.learn(news);
        let (store, polled) = (store.clone(), Arc::clone(&view));
        let polls = Batcher::spawn(usize::MAX, move |callers| {
            let (store, view) = (store.clone(), Arc::clone(&polled));
            async move {
                view.learn(store.news(Some(view.known.load(Ordering::Acquire))).await?);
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
        self.view.restored.load(Ordering::Acquire)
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
    fn learn(&self, news: News) {
        let is_restored = news.rolled_back_to.is_some() || news.install_id != self.install_id;
        if is_restored && !self.restored.swap(true, Ordering::AcqRel) {
            tracing::error!(
                "the database was restored or lost commits, so this node no longer uses its caches; \
                 run `snowlink restored` if that is not done yet, and then restart every node"
            );
        }
        if let Some(last) = news.rolled_back_to {
            *self.window.write() = Window::default();
            self.known.store(last, Ordering::Release);
        }
        if let Some(site) = news.site {
            self.site.store(Arc::new(site));
        }
        if let Some(&(last, _)) = news.changes.last() {
            self.window.write().extend(self.known.load(Ordering::Acquire), news.changes);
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
    use crate::link::route::Address;
    use crate::link::site::DomainId;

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
