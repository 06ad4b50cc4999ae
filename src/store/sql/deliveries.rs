//! Reading a webhook's deliveries, and queueing tests and redeliveries.

use diesel::SelectableHelper;
use diesel::dsl::count_star;

use super::feed_events;
use super::prelude::*;
use super::raw;
use crate::access::Scope;
use crate::error::Error;
use crate::model::webhook::{Delivery, DeliveryId, DeliveryState, WebhookId};
use crate::store::rows::webhook::DeliveryRow;
use crate::store::schema::deliveries;

/// The most bytes of events that are read at once. Each busy webhook may hold so many in memory.
const EVENT_BYTES: usize = 128 << 10;
/// The `due_at` of a test or a single redelivery. It goes first, since a user waits for the outcome.
const DUE_FIRST: i64 = 0;

/// In the order that they are due. Large events make them fewer than `limit`.
pub async fn due_deliveries(
    conn: &mut Conn,
    id: WebhookId,
    scope: Scope,
    limit: u16,
) -> StoreResult<Vec<DeliveryWithEvent>> {
    let rows = deliveries::table
        .filter(deliveries::webhook_id.eq(id.0))
        .filter(deliveries::due_at.le(now_millis()))
        .select(DeliveryRow::as_select())
        .order((deliveries::due_at, deliveries::id))
        .limit(limit.into());
    let rows = rows.load(conn).await?;
    with_events(conn, scope, rows).await
}

/// Newest first, and large events make them fewer than `limit`. A `state` leaves out tests. Also says
/// whether there are older ones.
pub async fn list_deliveries(
    conn: &mut Conn,
    id: WebhookId,
    scope: Scope,
    state: Option<DeliveryState>,
    before: Option<DeliveryId>,
    limit: u16,
) -> StoreResult<(Vec<DeliveryWithEvent>, bool)> {
    let mut rows = deliveries::table
        .filter(deliveries::webhook_id.eq(id.0))
        .filter(deliveries::id.lt(before.map_or(i64::MAX, |before| before.0)))
        .select(DeliveryRow::as_select())
        .into_boxed();
    if let Some(state) = state {
        rows = rows
            .filter(deliveries::state.eq(state.to_string()))
            .filter(deliveries::event_id.is_not_null());
    }
    let mut rows: Vec<DeliveryRow> =
        rows.order(deliveries::id.desc()).limit(i64::from(limit) + 1).load(conn).await?;
    let found = rows.len();
    rows.truncate(limit.into());
    let listed = with_events(conn, scope, rows).await?;
    let has_older = listed.len() < found;
    Ok((listed, has_older))
}

async fn with_events(
    conn: &mut Conn,
    scope: Scope,
    rows: Vec<DeliveryRow>,
) -> StoreResult<Vec<DeliveryWithEvent>> {
    let deliveries: Vec<_> = rows.into_iter().map(Delivery::from).collect();
    let positions: Vec<_> = deliveries.iter().filter_map(|delivery| delivery.position).collect();
    let mut events = feed_events::at(conn, scope, &positions, EVENT_BYTES).await?.into_iter();
    let with_event = |delivery: Delivery| match delivery.position {
        Some(_) => Some((delivery, events.next()?)),
        None => Some((delivery, None)),
    };
    Ok(deliveries.into_iter().map_while(with_event).collect())
}

pub async fn delivery_by_id(conn: &mut Conn, id: DeliveryId) -> StoreResult<Option<Delivery>> {
    let row = deliveries::table.find(id.0).select(DeliveryRow::as_select());
    Ok(row.get_result::<DeliveryRow>(conn).await.optional()?.map(Delivery::from))
}

/// How many deliveries each of `ids` has in each state, without its tests.
pub async fn count_deliveries(
    conn: &mut Conn,
    ids: Vec<WebhookId>,
) -> StoreResult<Vec<(WebhookId, DeliveryState, i64)>> {
    let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
    let rows: Vec<(i64, String, i64)> = deliveries::table
        .filter(deliveries::webhook_id.eq_any(ids))
        .filter(deliveries::event_id.is_not_null())
        .group_by((deliveries::webhook_id, deliveries::state))
        .select((deliveries::webhook_id, deliveries::state, count_star()))
        .load(conn)
        .await?;
    let known =
        |(id, state, count): (i64, String, i64)| Some((WebhookId(id), state.parse().ok()?, count));
    Ok(rows.into_iter().filter_map(known).collect())
}

/// Comes before every write of a webhook's deliveries, so that no delivery is added to a removed
/// webhook and no two writes deadlock. Says whether the webhook is still there.
pub async fn lock_webhook(conn: &mut Conn, id: WebhookId) -> StoreResult<bool> {
    let sql = format!("SELECT id AS n FROM webhooks WHERE id = {} {}", id.0, dialect::LOCK_ROWS);
    raw::exists(conn, sql).await
}

/// A test is queued even if the webhook's queue is full, since that is when it is most needed.
pub async fn queue_test(conn: &mut Conn, id: WebhookId) -> StoreResult<Delivery> {
    if !lock_webhook(conn, id).await? {
        return Err(Error::not_found("This webhook has just been removed.").into());
    }
    let own = deliveries::table.filter(deliveries::webhook_id.eq(id.0));
    let waiting =
        own.filter(deliveries::due_at.eq(DUE_FIRST)).filter(deliveries::event_id.is_null());
    if waiting.count().get_result::<i64>(conn).await? > 0 {
        return Err(Error::conflict("A test is on its way already.").into());
    }
    let row = (
        deliveries::webhook_id.eq(id.0),
        deliveries::part.eq(0),
        deliveries::queued_at.eq(now_millis()),
        deliveries::state.eq(DeliveryState::Waiting.to_string()),
        deliveries::due_at.eq(DUE_FIRST),
        deliveries::tries.eq(0),
        deliveries::outcome.eq(""),
    );
    let queued =
        diesel::insert_into(deliveries::table).values(row).returning(DeliveryRow::as_select());
    Ok(queued.get_result::<DeliveryRow>(conn).await?.into())
}

pub async fn redeliver(
    conn: &mut Conn,
    webhook: WebhookId,
    id: DeliveryId,
) -> StoreResult<Delivery> {
    lock_webhook(conn, webhook).await?;
    let row = deliveries::table.find(id.0).filter(deliveries::webhook_id.eq(webhook.0));
    let again = (
        deliveries::state.eq(DeliveryState::Waiting.to_string()),
        deliveries::due_at.eq(DUE_FIRST),
        deliveries::first_tried_at.eq(None::<i64>),
    );
    let updated = diesel::update(row).set(again).returning(DeliveryRow::as_select());
    let updated = updated.get_result::<DeliveryRow>(conn).await.optional()?;
    Ok(updated.ok_or(Error::not_found("That delivery is no longer kept."))?.into())
}

/// All that have failed, and all that wait for a later try. Returns how many.
pub async fn redeliver_all(conn: &mut Conn, id: WebhookId) -> StoreResult<usize> {
    lock_webhook(conn, id).await?;
    let undelivered = deliveries::table
        .filter(deliveries::webhook_id.eq(id.0))
        .filter(deliveries::state.ne(DeliveryState::Delivered.to_string()))
        .filter(deliveries::event_id.is_not_null());
    let again = (
        deliveries::state.eq(DeliveryState::Waiting.to_string()),
        deliveries::due_at.eq(now_millis()),
        deliveries::first_tried_at.eq(None::<i64>),
    );
    Ok(diesel::update(undelivered).set(again).execute(conn).await?)
}
