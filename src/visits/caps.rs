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
use crate::model::repeat::{REPEATS_FOR, ReceiptId};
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
    used: Cache<LinkId, UsedUp>,
}

#[derive(Clone, Copy)]
struct UsedUp {
    /// This number never goes down, so the link stays used up until an edit raises its cap.
    clicks: i64,
    since: Instant,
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

    /// Never `TooLate`, which is an error.
    pub async fn use_click(
        &self,
        link: &CachedLink,
        receipt: Option<&ReceiptId>,
    ) -> Result<ClickUse> {
        // The form that got the last click may still come again.
        let may_repeat = |known: &UsedUp| receipt.is_some() && known.since.elapsed() < REPEATS_FOR;
        if let Some(known) = self.known_used_up(link).filter(|known| !may_repeat(known)) {
            return Ok(ClickUse::UsedUp(known.clicks));
        }
        let deadline = Instant::now() + PATIENCE;
        let visit = CappedVisit { link: link.id, receipt: receipt.cloned(), deadline };
        let outcome = Party::Link(link.id).scope(self.charges.submit(visit)).await?;
        match outcome {
            ClickUse::UsedUp(clicks) => self.remember(link, clicks),
            ClickUse::TooLate => return Err(Error::database_late()),
            ClickUse::Granted | ClickUse::Repeated => {}
        }
        Ok(outcome)
    }

    pub async fn is_used_up(&self, link: &CachedLink) -> Result<bool> {
        let Some(most) = link.options().max_clicks else { return Ok(false) };
        if self.known_used_up(link).is_some() {
            return Ok(true);
        }
        let used = Party::Link(link.id).scope(self.counts.submit(link.id)).await?;
        if used >= most {
            self.remember(link, used);
        }
        Ok(used >= most)
    }

    fn remember(&self, link: &CachedLink, clicks: i64) {
        if self.known_used_up(link).is_none() {
            self.used.insert(link.id, UsedUp { clicks, since: Instant::now() });
        }
    }

    fn known_used_up(&self, link: &CachedLink) -> Option<UsedUp> {
        let most = link.options().max_clicks?;
        self.used.get(&link.id).filter(|known| known.clicks >= most && !self.changes.saw_restore())
    }
}
