//! This node's view of the change log, which decides whether a cached value may be trusted.
//!
//! A value carries the last change number that its node knew before reading it from SQL. It is
//! fresh unless its subject changed after that, or the log no longer reaches back that far. So
//! nothing depends on a delete reaching Redis. A link in memory is judged as it goes in, and is
//! taken out when it changes.
//!
//! The log cannot say what a restore has undone, so once a node has seen one, no value is fresh.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Duration;

use arc_swap::{ArcSwap, Guard};
use parking_lot::{Mutex, RwLock};

use super::memory::MemoryCache;
use super::window::Window;
use crate::error::Result;
use crate::limits::batcher::Batcher;
use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;
use crate::model::site::Site;
use crate::store::Store;
use crate::store::records::{AdminToken, Change, ChangesSince, LogPosition};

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
    /// Locked for writing while `known` moves on and changed links leave `memory`.
    window: RwLock<Window>,
    memory: Option<Arc<MemoryCache>>,
    site: ArcSwap<Site>,
    admin_tokens: ArcSwap<Vec<AdminToken>>,
}

impl Changes {
    pub async fn follow(store: &Store, memory: Option<Arc<MemoryCache>>) -> Result<Arc<Self>> {
        let update = store.changes_since(None).await?;
        let view = Arc::new(View { memory, ..View::default() });
        view.polled.lock().0.clone_from(&update.install_id);
        view.apply(update);
        let store = store.clone();
        let polled = Arc::clone(&view);
        let polls = Batcher::spawn(usize::MAX, move |callers| {
            let store = store.clone();
            let view = Arc::clone(&polled);
            async move {
                view.read_to_end(&store).await?;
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
        (stamp.0 >= self.stamp().0
            || self.view.window.read().is_unchanged_since(stamp.0, &subject()))
            && !self.saw_restore()
    }

    /// Puts `link` into memory, unless it has changed since `stamp`.
    pub fn remember(&self, address: Address, stamp: Stamp, link: &Arc<CachedLink>) {
        let Some(memory) = &self.view.memory else { return };
        // Held to the end, so that no change can come between the check and the insert.
        let window = self.view.window.read();
        let subject = Change::Key(address.clone());
        if window.is_unchanged_since(stamp.0, &subject) && !self.saw_restore() {
            memory.insert(address, link);
        }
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

    /// As of the last poll that SQL answered.
    pub fn admin_tokens(&self) -> Arc<Vec<AdminToken>> {
        self.view.admin_tokens.load_full()
    }

    pub fn site(&self) -> Arc<Site> {
        self.view.site.load_full()
    }
}

impl View {
    async fn read_to_end(&self, store: &Store) -> Result<()> {
        loop {
            let known = self.polled.lock().1;
            let update = store.changes_since(Some(known)).await?;
            let has_more = update.has_more;
            self.apply(update);
            if !has_more {
                return Ok(());
            }
        }
    }

    fn apply(&self, update: ChangesSince) {
        let (install_id, _) =
            std::mem::replace(&mut *self.polled.lock(), (update.install_id.clone(), update.end));
        let is_marked_restored = update.install_id != install_id;
        if is_marked_restored || update.has_lost_commits {
            self.saw_restore.store(true, Ordering::Release);
            self.awaits_restored.store(!is_marked_restored, Ordering::Release);
            self.forget_links();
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
        if let Some(tokens) = update.admin_tokens {
            self.admin_tokens.store(Arc::new(tokens));
        }
        if !update.changes.is_empty() {
            self.learn(&update.changes);
        }
    }

    /// Waits for any link that is on its way into memory.
    fn forget_links(&self) {
        let _window = self.window.write();
        self.memory.iter().for_each(|memory| memory.clear());
    }

    fn learn(&self, changes: &[(i64, Change)]) {
        let mut window = self.window.write();
        let mut known = self.known.load(Ordering::Acquire);
        for (number, change) in changes {
            if *number > known + 1 {
                window.skip_to(number - 1);
                self.memory.iter().for_each(|memory| memory.clear());
            }
            if let (Change::Key(address), Some(memory)) = (change, &self.memory) {
                memory.remove(address);
            }
            window.push(*number, change);
            known = *number;
        }
        self.known.store(known, Ordering::Release);
    }
}
