//! The feed that programs pull events from, and the click events in it.

pub mod horizon;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use self::horizon::{Horizon, Settled};
use crate::access::Actor;
use crate::error::{Error, Result};
use crate::machinery::Machinery;
use crate::model::feed::cursor::Start;
use crate::store::Store;
use crate::store::records::FeedPage;

const DEFAULT_PAGE: u16 = 100;
const LARGEST_PAGE: u16 = 1000;

/// These two bound what a crowd's click events cost the server and their receiver. With more links
/// than that, each waits longer for its turn, and its event has more clicks.
const DIGEST_EVERY: Duration = Duration::from_secs(2);
const LINKS_A_DIGEST: usize = 250;
const OWNERS_A_COMMIT: usize = 10;

pub struct Feed {
    store: Store,
    horizon: Arc<Horizon>,
}

impl Feed {
    pub fn new(machinery: &Machinery, horizon: Arc<Horizon>) -> Self {
        Self { store: machinery.store.clone(), horizon }
    }

    /// The events of the links that `actor` lists, oldest first.
    pub async fn read(&self, actor: &Actor, start: Start, limit: Option<u16>) -> Result<FeedPage> {
        let scope = actor.scope()?;
        let limit = limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=LARGEST_PAGE).contains(&limit) {
            return Err(Error::invalid("limit", format!("A page has 1 to {LARGEST_PAGE} events.")));
        }
        let Settled { through, is_current } = self.horizon.find().await?;
        if start == Start::Now && !is_current {
            return Err(Error::unavailable(
                "An earlier change is still being stored. Try again in a few seconds.",
            ));
        }
        self.store.read_feed(scope, start, through, limit).await
    }

    /// Whether `actor`'s links have click events even without a webhook that lists them.
    pub async fn has_clicks(&self, actor: &Actor) -> Result<bool> {
        self.store.has_click_feed(actor.scope()?).await
    }

    pub async fn set_clicks(&self, actor: &Actor, is_on: bool) -> Result<()> {
        self.store.set_click_feed(actor.scope_to_edit()?, is_on).await
    }

    pub fn start(&self) {
        let store = self.store.clone();
        tokio::spawn(async move {
            loop {
                sleep(DIGEST_EVERY).await;
                // The store logs an outage, and the clicks wait for the next round.
                let _ = write_digests(&store).await;
            }
        });
    }
}

async fn write_digests(store: &Store) -> Result<()> {
    for owners in store.owners_with_unreported_clicks().await?.chunks(OWNERS_A_COMMIT) {
        let start = Instant::now();
        store.write_digests(owners.into(), LINKS_A_DIGEST).await?;
        sleep(start.elapsed()).await;
    }
    Ok(())
}
