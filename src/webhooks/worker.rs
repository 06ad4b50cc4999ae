//! The one worker, among all nodes, that delivers webhooks. It holds a lease while it has work.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout, timeout_at};

use super::sender::Sender;
use crate::error::Result;
use crate::limits::party::Party;
use crate::model::webhook::WebhookId;
use crate::secret;
use crate::store::Store;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// After a crash, deliveries wait this long for another node to take over.
const LEASE: Duration = Duration::from_secs(6);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// How long a stopping node waits for the tries under way. Any that are left are made again.
const LAST_TURNS: Duration = Duration::from_secs(3);

pub struct Worker {
    store: Store,
    sender: Arc<Sender>,
    name: String,
    leased_at: Option<Instant>,
    turns: HashMap<WebhookId, JoinHandle<Result<()>>>,
}

impl Worker {
    pub fn new(store: Store, sender: Arc<Sender>) -> Self {
        Self { store, sender, name: secret::random(), leased_at: None, turns: HashMap::default() }
    }

    pub async fn run(mut self, stop: Arc<Notify>) {
        while timeout(LOOK_EVERY, stop.notified()).await.is_err() {
            // The store logs an outage, and the work waits for the next look.
            let _ = self.start_turns().await;
        }
        self.finish().await;
    }

    async fn start_turns(&mut self) -> Result<()> {
        self.turns.retain(|_, turn| !turn.is_finished());
        let work = self.store.webhook_work(self.name.clone()).await?;
        if work.is_empty() && self.turns.is_empty() {
            return Ok(());
        }
        if !self.hold_lease().await? {
            self.turns.drain().for_each(|(_, turn)| turn.abort());
            return Ok(());
        }
        for work in work {
            let sender = Arc::clone(&self.sender);
            // Its queries and connections count against its maker's share.
            let party = Party::User(work.maker);
            let id = work.id;
            let turn = party.scope(async move { sender.take_turn(work).await });
            self.turns.entry(id).or_insert_with(|| tokio::spawn(turn));
        }
        Ok(())
    }

    async fn hold_lease(&mut self) -> Result<bool> {
        if self.leased_at.is_none_or(|since| since.elapsed() >= RENEW_EVERY) {
            let asked_at = Instant::now();
            self.leased_at =
                self.store.lease_sending(self.name.clone(), LEASE).await?.then_some(asked_at);
        }
        Ok(self.leased_at.is_some())
    }

    async fn finish(self) {
        let give_up = Instant::now() + LAST_TURNS;
        for mut turn in self.turns.into_values() {
            let _ = timeout_at(give_up, &mut turn).await;
            turn.abort();
        }
        if self.leased_at.is_some_and(|since| since.elapsed() < LEASE) {
            // If this fails, the next node waits for the lease to end.
            let _ = self.store.lease_sending(self.name, Duration::ZERO).await;
        }
    }
}
