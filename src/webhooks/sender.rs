//! Sending one webhook's deliveries. Each webhook has a task of its own, so it waits for no other.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use tokio::time::{Instant, sleep};
use url::Url;

use super::connections::Connections;
use super::http::{Http, Outcome};
use super::message::Message;
use super::reach::Reach;
use super::signature::Signer;
use crate::access::Scope;
use crate::error::{Error, Result};
use crate::feed::horizon::Horizon;
use crate::machinery::Machinery;
use crate::metrics::Metrics;
use crate::model::base::Base;
use crate::model::time;
use crate::model::webhook::{DeliveryAttempt, DeliveryState, Webhook, WebhookId};
use crate::site::SiteService;
use crate::store::Store;
use crate::store::records::{DeliveryWithEvent, WebhookWork};

/// A round's tries are recorded in one commit, so a crash repeats this many at most.
const DELIVERIES_A_ROUND: u16 = 125;
/// After this no more tries are started, so that the ones made are recorded and new events queued.
const TURN: Duration = Duration::from_secs(1);
const CONNECTIONS_A_WEBHOOK: usize = 4;
const RECORD_PAUSE: Duration = Duration::from_secs(1);

pub struct Sender {
    store: Store,
    metrics: Arc<Metrics>,
    horizon: Arc<Horizon>,
    site: Arc<SiteService>,
    base_url: Option<Base>,
    http: Http,
    connections: Connections,
}

/// A webhook, ready to be sent to.
struct Receiver {
    id: WebhookId,
    url: Url,
    signer: Signer,
    base: Base,
    turn_ends: Instant,
}

impl Sender {
    pub fn new(
        machinery: &Machinery,
        horizon: Arc<Horizon>,
        site: Arc<SiteService>,
        base_url: Option<Base>,
        reach: Reach,
    ) -> Self {
        Self {
            store: machinery.store.clone(),
            metrics: Arc::clone(&machinery.metrics),
            horizon,
            site,
            base_url,
            http: Http::new(reach),
            connections: Connections::new(),
        }
    }

    /// What the short URLs in the events of `webhook` hang from.
    pub fn base_of(&self, webhook: &Webhook) -> Result<Base> {
        match &self.base_url {
            Some(base) => Ok(base.clone()),
            None => webhook.terms.base.parse().map_err(Error::internal),
        }
    }

    pub async fn take_turn(&self, work: WebhookWork) -> Result<()> {
        if work.has_new_events {
            self.store.queue_deliveries(work.id, self.horizon.find().await?.through).await?;
        }
        let Some(webhook) = self.store.webhook_by_id(work.id).await? else { return Ok(()) };
        let receiver = Receiver {
            id: webhook.id,
            url: webhook.terms.url.parse().map_err(Error::internal)?,
            signer: Signer::new(&webhook.terms.secret)?,
            base: self.base_of(&webhook)?,
            turn_ends: Instant::now() + TURN,
        };
        let scope = Scope::of_webhook(&webhook.terms);
        while Instant::now() < receiver.turn_ends {
            let due = self.store.due_deliveries(work.id, scope, DELIVERIES_A_ROUND).await?;
            let attempts = self.try_all(&receiver, due).await;
            if attempts.is_empty() {
                break;
            }
            self.record(work.id, attempts).await;
        }
        Ok(())
    }

    /// One link's deliveries go one after the other.
    async fn try_all(
        &self,
        receiver: &Receiver,
        due: Vec<DeliveryWithEvent>,
    ) -> Vec<DeliveryAttempt> {
        let mut by_link = IndexMap::<_, Vec<_>>::new();
        for (delivery, event) in due {
            let link = event.as_ref().and_then(|event| event.link.id);
            by_link.entry(link).or_default().push((delivery, event));
        }
        let in_order: Vec<_> = by_link
            .into_values()
            .enumerate()
            .map(|(place, due)| self.try_in_order(receiver, due, place == 0))
            .collect();
        stream::iter(in_order).buffer_unordered(CONNECTIONS_A_WEBHOOK).concat().await
    }

    /// What is not tried stays due.
    async fn try_in_order(
        &self,
        receiver: &Receiver,
        due: Vec<DeliveryWithEvent>,
        is_first: bool,
    ) -> Vec<DeliveryAttempt> {
        let mut attempts = Vec::new();
        for delivery in &due {
            // The first is tried however slow the database was, so that every turn gets somewhere.
            let must_try = is_first && attempts.is_empty();
            if Instant::now() >= receiver.turn_ends && !must_try {
                break;
            }
            let Ok(attempt) = self.try_one(receiver, delivery).await else { break };
            attempts.push(attempt);
        }
        attempts
    }

    async fn try_one(
        &self,
        receiver: &Receiver,
        due: &DeliveryWithEvent,
    ) -> Result<DeliveryAttempt> {
        let (delivery, _) = due;
        let Some(message) = Message::of(due, &receiver.base, &self.site.current())? else {
            let outcome = "Not sent: its event is no longer kept".into();
            return Ok(DeliveryAttempt::last(delivery, DeliveryState::Failed, outcome));
        };
        let post = self.http.post(&receiver.url, &receiver.signer, message);
        Ok(match self.connections.run(receiver.id, post).await? {
            Outcome::Delivered(outcome) => {
                self.metrics.webhooks_delivered.inc();
                DeliveryAttempt::last(delivery, DeliveryState::Delivered, outcome)
            }
            Outcome::Failed(outcome) => {
                self.metrics.webhooks_failed.inc();
                DeliveryAttempt::failed(delivery, outcome, time::now())
            }
        })
    }

    /// It keeps trying, or a database that takes no writes would have the same sent over and over.
    async fn record(&self, id: WebhookId, attempts: Vec<DeliveryAttempt>) {
        let is_given_up = |attempt: &&DeliveryAttempt| attempt.state == DeliveryState::Failed;
        if let Some(DeliveryAttempt { outcome, .. }) = attempts.iter().find(is_given_up) {
            tracing::warn!(
                webhook = id.0,
                outcome,
                "a delivery has failed, and is not tried again"
            );
        }
        while self.store.record_attempts(id, attempts.clone()).await.is_err() {
            sleep(RECORD_PAUSE).await;
        }
    }
}
