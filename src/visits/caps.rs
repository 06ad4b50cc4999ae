//! Click caps. SQL decides each visit, and a crowd's visits share its transactions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

use crate::cache::changes::Changes;
use crate::error::{Error, Result};
use crate::limits::batcher::Batcher;
use crate::limits::party::Party;
use crate::machinery::Machinery;
use crate::model::link::LinkId;
use crate::model::link::cached::CachedLink;
use crate::store::records::{CappedVisit, ClickUse};

const VISITS_A_BATCH: usize = 500;
/// How long a visit may wait for its link's row. The visitor waits half a second more, which
/// leaves time for the commit.
const PATIENCE: Duration = Duration::from_secs(2);
/// Links that are remembered as used up.
const REMEMBERED: usize = 4096;

pub struct Caps {
    changes: Arc<Changes>,
    charges: Batcher<CappedVisit, ClickUse>,
    counts: Batcher<LinkId, i64>,
    /// How many clicks a link had used when it was found used up. That number never goes down, so
    /// the link stays used up until an edit raises its cap.
    used: Cache<LinkId, i64>,
}

impl Caps {
    pub fn new(machinery: &Machinery) -> Self {
        let store = machinery.store.clone();
        let charges = Batcher::spawn(VISITS_A_BATCH, move |visits: Vec<CappedVisit>| {
            let store = store.clone();
            async move { store.use_clicks(visits.into()).await }
        });
        let store = machinery.store.clone();
        let counts = Batcher::spawn(VISITS_A_BATCH, move |links| {
            let store = store.clone();
            async move { store.clicks_used(links).await }
        });
        let changes = Arc::clone(&machinery.changes);
        Self { changes, charges, counts, used: Cache::new(REMEMBERED) }
    }

    /// Says whether the link had a click left to use.
    pub async fn use_click(&self, link: &CachedLink) -> Result<bool> {
        if self.is_known_used_up(link) {
            return Ok(false);
        }
        let visit = CappedVisit { link: link.id, deadline: Instant::now() + PATIENCE };
        match Party::Link(link.id).scope(self.charges.submit(visit)).await? {
            ClickUse::Granted => Ok(true),
            ClickUse::UsedUp(used) => {
                self.used.insert(link.id, used);
                Ok(false)
            }
            ClickUse::TooLate => Err(Error::database_late()),
        }
    }

    pub async fn is_used_up(&self, link: &CachedLink) -> Result<bool> {
        let Some(most) = link.options().max_clicks else { return Ok(false) };
        if self.is_known_used_up(link) {
            return Ok(true);
        }
        let used = Party::Link(link.id).scope(self.counts.submit(link.id)).await?;
        if used >= most {
            self.used.insert(link.id, used);
        }
        Ok(used >= most)
    }

    fn is_known_used_up(&self, link: &CachedLink) -> bool {
        let known = self.used.get(&link.id).zip(link.options().max_clicks);
        known.is_some_and(|(used, most)| used >= most) && !self.changes.saw_restore()
    }
}
