//! What has become of a webhook's deliveries, and sending one by hand.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Webhooks;
use super::message::Message;
use crate::access::{ManagedWebhook, Scope};
use crate::error::Result;
use crate::model::feed::FeedEvent;
use crate::model::webhook::{Delivery, DeliveryId, DeliveryState, Webhook, WebhookId};

const DELIVERIES_A_PAGE: u16 = 50;
/// How long a button waits for its outcome. The worker may be on another node.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(100);

pub struct ListedDelivery {
    pub delivery: Delivery,
    pub event: Option<FeedEvent>,
    /// As it would be sent now.
    pub message: Option<Message>,
}

pub struct DeliveryPage {
    /// Newest first.
    pub deliveries: Vec<ListedDelivery>,
    /// What to ask for as `before` to get older ones, if there are any.
    pub older: Option<DeliveryId>,
}

#[derive(Default)]
pub struct DeliveryCounts(Vec<(WebhookId, DeliveryState, i64)>);

impl DeliveryCounts {
    pub fn of(&self, webhook: &Webhook, state: DeliveryState) -> i64 {
        let row = self.0.iter().find(|(id, row_state, _)| *id == webhook.id && *row_state == state);
        row.map_or(0, |(.., count)| *count)
    }
}

impl Webhooks {
    pub async fn count_deliveries(&self, webhooks: &[Webhook]) -> Result<DeliveryCounts> {
        let ids = webhooks.iter().map(|webhook| webhook.id).collect();
        self.store.count_deliveries(ids).await.map(DeliveryCounts)
    }

    pub async fn deliveries(
        &self,
        webhook: &ManagedWebhook,
        state: Option<DeliveryState>,
        before: Option<DeliveryId>,
    ) -> Result<DeliveryPage> {
        let scope = Scope::of_webhook(&webhook.terms);
        let (found, has_older) =
            self.store.list_deliveries(webhook.id, scope, state, before, DELIVERIES_A_PAGE).await?;
        let older = found.last().filter(|_| has_older).map(|(delivery, _)| delivery.id);
        let base = self.sender.base_of(webhook)?;
        let mut deliveries = Vec::new();
        for one in found {
            let message = Message::of(&one, &base, &self.site.current())?;
            let (delivery, event) = one;
            deliveries.push(ListedDelivery { delivery, event, message });
        }
        Ok(DeliveryPage { deliveries, older })
    }

    /// Returns the delivery after its try, or `None` if that takes longer.
    pub async fn test(&self, webhook: &ManagedWebhook) -> Result<Option<Delivery>> {
        let queued = self.store.queue_test(webhook.id).await?;
        Ok(self.wait_for_try(queued).await)
    }

    /// Returns as `test` does. If this try fails, the delivery is retried for another day.
    pub async fn redeliver(
        &self,
        webhook: &ManagedWebhook,
        id: DeliveryId,
    ) -> Result<Option<Delivery>> {
        let queued = self.store.redeliver(webhook.id, id).await?;
        Ok(self.wait_for_try(queued).await)
    }

    /// All that are not delivered. Returns how many.
    pub async fn redeliver_all(&self, webhook: &ManagedWebhook) -> Result<usize> {
        self.store.redeliver_all(webhook.id).await
    }

    /// The delivery is queued, so a failure to look at it is no failure of the request.
    async fn wait_for_try(&self, queued: Delivery) -> Option<Delivery> {
        let give_up = Instant::now() + PATIENCE;
        while Instant::now() < give_up {
            sleep(PAUSE).await;
            let Some(delivery) = self.store.delivery_by_id(queued.id).await.ok()? else {
                // Only the newest that were delivered are kept.
                let outcome = "It is too old to stay on this page".into();
                return Some(Delivery { state: DeliveryState::Delivered, outcome, ..queued });
            };
            if delivery.tries > queued.tries {
                return Some(delivery);
            }
        }
        None
    }
}
