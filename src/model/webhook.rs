//! Webhooks, their deliveries, and when a failed one is tried again.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use strum::{Display, EnumString, VariantArray};

use super::account::UserId;
use super::feed::EventType;
use super::feed::cursor::Position;
use super::owner::OwnerId;
use super::time;

/// Each webhook takes connections on the node that delivers.
pub const MAX_WEBHOOKS_A_USER: i64 = 20;
/// A webhook's waiting deliveries that are newer than its last delivered one. Its later events
/// wait in the feed, where they cost nothing.
pub const MAX_UNANSWERED: i64 = 1000;
/// All of a webhook's waiting deliveries, with the older ones that its receiver keeps refusing.
pub const MAX_WAITING: i64 = 10_000;
pub const KEPT_DELIVERED: i64 = 500;
pub const KEPT_FAILED: i64 = 10_000;

const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const TRIED_FOR: Duration = time::days(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub struct WebhookId(pub i64);

#[derive(Debug, Clone)]
pub struct Webhook {
    pub id: WebhookId,
    pub created_at: Timestamp,
    pub terms: WebhookDraft,
}

impl Webhook {
    pub fn owner_and_maker(&self) -> impl Iterator<Item = OwnerId> {
        self.terms.owner.into_iter().chain([self.terms.maker.into()])
    }
}

#[derive(Debug, Clone)]
pub struct WebhookDraft {
    pub maker: UserId,
    /// `None` for everyone's links.
    pub owner: Option<OwnerId>,
    pub url: String,
    pub secret: String,
    pub types: Vec<EventType>,
    /// The base of short links that its maker saw.
    pub base: String,
}

impl WebhookDraft {
    /// The rest of the URL may hold a secret.
    pub fn host(&self) -> String {
        let url = url::Url::parse(&self.url).ok();
        url.as_ref().and_then(url::Url::host_str).unwrap_or_default().into()
    }

    pub fn type_list(&self) -> String {
        self.types.iter().map(EventType::to_string).collect::<Vec<_>>().join(",")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct DeliveryId(pub i64);

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DeliveryState {
    Waiting,
    Delivered,
    Failed,
}

#[derive(Debug, Clone)]
pub struct Delivery {
    pub id: DeliveryId,
    /// `None` for a test.
    pub position: Option<Position>,
    pub queued_at: Timestamp,
    pub state: DeliveryState,
    pub due_at: Option<Timestamp>,
    pub tries: i64,
    /// Since it was queued, or last sent again by hand.
    pub first_tried_at: Option<Timestamp>,
    pub last_tried_at: Option<Timestamp>,
    /// Of the last try, in words.
    pub outcome: String,
}

/// One try of a delivery, and what follows from it.
#[derive(Debug, Clone)]
pub struct DeliveryAttempt {
    pub delivery: DeliveryId,
    pub outcome: String,
    pub state: DeliveryState,
    pub due_at: Option<Timestamp>,
}

impl DeliveryAttempt {
    pub fn last(delivery: &Delivery, state: DeliveryState, outcome: String) -> Self {
        Self { delivery: delivery.id, outcome, state, due_at: None }
    }

    /// A test is tried once, since someone is waiting for its outcome.
    pub fn failed(delivery: &Delivery, outcome: String, now: Timestamp) -> Self {
        let is_test = delivery.position.is_none();
        let first_tried_at = delivery.first_tried_at.unwrap_or(now);
        let due_at = if is_test { None } else { next_try(first_tried_at, now) };
        let state = if due_at.is_some() { DeliveryState::Waiting } else { DeliveryState::Failed };
        Self { delivery: delivery.id, outcome, state, due_at }
    }
}

/// The wait is half of the time that it has been failing, so a short outage delays little.
fn next_try(first_tried_at: Timestamp, now: Timestamp) -> Option<Timestamp> {
    let failing_for = Duration::try_from(now.duration_since(first_tried_at)).unwrap_or_default();
    (failing_for < TRIED_FOR).then(|| now + (failing_for / 2).clamp(FIRST_WAIT, LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delivery_is_tried_soon_at_first_and_hourly_in_the_end_for_a_whole_day() {
        let first = Timestamp::UNIX_EPOCH;
        let tries = std::iter::successors(Some(first), |now| next_try(first, *now));
        let seconds: Vec<_> = tries.map(Timestamp::as_second).collect();
        assert_eq!(seconds[..7], [0, 2, 4, 6, 9, 13, 20]);
        assert_eq!(seconds.len(), 44);
        assert!((86_400..90_000).contains(&seconds[43]) && seconds[43] - seconds[42] == 3600);
    }
}
