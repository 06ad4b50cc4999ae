//! What is read of the activity trail, the feed and the webhooks' queues.

use crate::access::Scope;
use crate::model::account::UserId;
use crate::model::event::EventId;
use crate::model::feed::FeedEvent;
use crate::model::feed::cursor::Cursor;
use crate::model::link::LinkId;
use crate::model::webhook::{Delivery, WebhookId};

/// Which events to list.
#[derive(Debug, Clone, Copy)]
pub enum Trail {
    Link(LinkId),
    Links(Scope),
}

/// The last event so far, and the transactions that may still add one before it.
#[derive(Debug, Clone)]
pub struct FeedMark {
    pub last: EventId,
    pub writers: Vec<String>,
}

pub struct FeedPage {
    pub events: Vec<FeedEvent>,
    pub next: Cursor,
}

/// A webhook that has something to do.
pub struct WebhookWork {
    pub id: WebhookId,
    pub maker: UserId,
    /// Whether it has events to queue, or only deliveries that are due.
    pub has_new_events: bool,
}

/// A delivery, and its event unless it is a test or that is no longer kept.
pub type DeliveryWithEvent = (Delivery, Option<FeedEvent>);
