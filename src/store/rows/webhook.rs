//! The rows of `webhooks` and `deliveries`.

use diesel::{Queryable, Selectable};

use crate::access::Scope;
use crate::model::account::UserId;
use crate::model::event::EventId;
use crate::model::feed::cursor::Position;
use crate::model::owner::OwnerId;
use crate::model::time::from_millis;
use crate::model::webhook::{
    Delivery, DeliveryId, DeliveryState, Webhook, WebhookDraft, WebhookId,
};
use crate::store::schema::{deliveries, webhooks};

/// In a column `scope`.
pub const EVERYONE: i64 = -1;

pub fn scope_number(scope: Scope) -> i64 {
    scope.owner().map_or(EVERYONE, |owner| owner.0)
}

pub fn position(event: i64, part: i64) -> Position {
    Position { event: EventId(event), part: part.try_into().unwrap_or(Position::END) }
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = webhooks)]
pub struct WebhookRow {
    id: i64,
    user_id: i64,
    scope: i64,
    url: String,
    secret: String,
    types: String,
    base: String,
    created_at: i64,
}

impl From<WebhookRow> for Webhook {
    fn from(row: WebhookRow) -> Self {
        let terms = WebhookDraft {
            maker: UserId(row.user_id),
            owner: (row.scope != EVERYONE).then_some(OwnerId(row.scope)),
            url: row.url,
            secret: row.secret,
            types: row.types.split(',').filter_map(|name| name.parse().ok()).collect(),
            base: row.base,
        };
        Self { id: WebhookId(row.id), created_at: from_millis(row.created_at), terms }
    }
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = deliveries)]
pub struct DeliveryRow {
    id: i64,
    event_id: Option<i64>,
    part: i64,
    queued_at: i64,
    state: String,
    due_at: Option<i64>,
    tries: i64,
    first_tried_at: Option<i64>,
    last_tried_at: Option<i64>,
    outcome: String,
}

impl From<DeliveryRow> for Delivery {
    fn from(row: DeliveryRow) -> Self {
        Self {
            id: DeliveryId(row.id),
            position: row.event_id.map(|event| position(event, row.part)),
            queued_at: from_millis(row.queued_at),
            state: row.state.parse().unwrap_or(DeliveryState::Failed),
            due_at: row.due_at.map(from_millis),
            tries: row.tries,
            first_tried_at: row.first_tried_at.map(from_millis),
            last_tried_at: row.last_tried_at.map(from_millis),
            outcome: row.outcome,
        }
    }
}
