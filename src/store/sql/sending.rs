//! What the process that delivers webhooks does: it holds the lease, finds work, queues each
//! webhook's events, and records its tries.

use std::collections::BTreeMap;
use std::time::Duration;

use diesel::BoolExpressionMethods;
use diesel::sql_types::{BigInt, Bool};

use super::feed::{self, Scan};
use super::prelude::*;
use super::raw::{self, Binds};
use super::{deliveries, webhooks};
use crate::access::Scope;
use crate::model::account::UserId;
use crate::model::event::EventId;
use crate::model::feed::cursor::Position;
use crate::model::time;
use crate::model::webhook::{
    DeliveryAttempt, DeliveryState, KEPT_DELIVERED, KEPT_FAILED, MAX_UNANSWERED, MAX_WAITING,
    WebhookId,
};
use crate::store::rows::webhook::{EVERYONE, position};
use crate::store::schema::{self, feed as lease};

/// Says whether `sender` has the lease from now on, for `time`.
pub async fn lease_sending(conn: &mut Conn, sender: String, time: Duration) -> StoreResult<bool> {
    let now = time::now();
    let is_free = lease::sender.eq(&sender).or(lease::sender_until.le(now.as_millisecond()));
    let taken = diesel::update(lease::table.filter(is_free))
        .set((lease::sender.eq(&sender), lease::sender_until.eq((now + time).as_millisecond())));
    Ok(taken.execute(conn).await? == 1)
}

#[derive(diesel::QueryableByName)]
struct WorkRow {
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = BigInt)]
    user_id: i64,
    #[diesel(sql_type = Bool)]
    has_new_events: bool,
}

/// None while another process has the lease. A webhook rests while its maker is disabled.
pub async fn webhook_work(conn: &mut Conn, sender: String) -> StoreResult<Vec<WebhookWork>> {
    // Most servers have none, and are spared the planning of the next query.
    let any = schema::webhooks::table.select(schema::webhooks::id).limit(1);
    if any.load::<i64>(conn).await?.is_empty() {
        return Ok(Vec::new());
    }
    let now = now_millis();
    let mut binds = Binds::default();
    let sql = format!(
        "SELECT * FROM (
             SELECT w.id, w.user_id,
                 EXISTS (SELECT 1 FROM deliveries WHERE webhook_id = w.id AND due_at <= {now}) AS has_due,
                 CASE WHEN {} THEN {} > 0 ELSE FALSE END AS has_new_events
             FROM webhooks w JOIN users ON users.id = w.user_id
             WHERE NOT users.disabled
             AND EXISTS (SELECT 1 FROM feed WHERE sender = {} OR sender_until <= {now}) {}
         ) work WHERE has_due OR has_new_events",
        has_unread_events(),
        room(),
        binds.text(sender),
        dialect::FENCE
    );
    let work = |WorkRow { id, user_id, has_new_events }| WebhookWork {
        id: WebhookId(id),
        maker: UserId(user_id),
        has_new_events,
    };
    Ok(binds.load(conn, sql).await?.into_iter().map(work).collect())
}

/// For the webhook `w`.
fn has_unread_events() -> String {
    let first =
        format!("w.queued_event + CASE WHEN w.queued_part < {} THEN 0 ELSE 1 END", Position::END);
    let of_owner = feed::of_owner("w.scope", &format!("id >= {first}"))
        .map(|events| format!("(SELECT id {events} LIMIT 1) IS NOT NULL"));
    let of_anyone = format!("(SELECT max(id) FROM events) >= {first}");
    format!("CASE WHEN w.scope = {EVERYONE} THEN {of_anyone} ELSE {} END", of_owner.join(" OR "))
}

/// How many more deliveries the webhook `w` may have waiting.
fn room() -> String {
    let in_state = |state| format!("FROM deliveries WHERE webhook_id = w.id AND state = '{state}'");
    let waiting = in_state(DeliveryState::Waiting);
    let newest_delivered = format!("SELECT max(id) {}", in_state(DeliveryState::Delivered));
    format!(
        "(SELECT min(free) FROM (
             SELECT {MAX_UNANSWERED} - count(*) AS free {waiting} AND id > coalesce(({newest_delivered}), 0)
             UNION ALL SELECT {MAX_WAITING} - count(*) {waiting}) limits)"
    )
}

/// Gives deliveries to the webhook's next events, as far as it has room. Its place in the feed
/// moves in the same commit, so each event gets exactly one.
pub async fn queue_deliveries(conn: &mut Conn, id: WebhookId, through: EventId) -> StoreResult<()> {
    use schema::webhooks::{queued_event, queued_part, table};

    deliveries::lock_webhook(conn, id).await?;
    let sql = format!("SELECT {} AS n FROM webhooks w WHERE w.id = {}", room(), id.0);
    let room = Binds::default().count(conn, sql).await?;
    let Some(webhook) = webhooks::webhook_by_id(conn, id).await?.filter(|_| room > 0) else {
        return Ok(());
    };
    let (event, part) =
        table.find(id.0).select((queued_event, queued_part)).get_result(conn).await?;
    let after = position(event, part);
    let scope = Scope::of_webhook(&webhook.terms);
    let Scan { found, next } =
        feed::scan(conn, scope, &webhook.terms.types, after, through, room).await?;
    if next == after {
        return Ok(());
    }
    if !found.is_empty() {
        let now = now_millis();
        let row = |Position { event, part }| {
            format!(
                "({}, {}, {part}, {now}, '{}', {now}, 0, '')",
                id.0,
                event.0,
                DeliveryState::Waiting
            )
        };
        let sql = format!(
            "INSERT INTO deliveries (webhook_id, event_id, part, queued_at, state, due_at, tries, outcome)
             VALUES {}",
            raw::list(found.into_iter().map(row))
        );
        diesel::sql_query(sql).execute(conn).await?;
    }
    let moved = (queued_event.eq(next.event.0), queued_part.eq(i64::from(next.part)));
    diesel::update(table.find(id.0)).set(moved).execute(conn).await?;
    Ok(())
}

pub async fn record_attempts(
    conn: &mut Conn,
    id: WebhookId,
    attempts: Vec<DeliveryAttempt>,
) -> StoreResult<()> {
    deliveries::lock_webhook(conn, id).await?;
    let now = now_millis();
    let mut alike = BTreeMap::<_, Vec<i64>>::new();
    for DeliveryAttempt { delivery, outcome, state, due_at } in &attempts {
        let due_at = due_at.map_or("NULL".into(), |time| time.as_millisecond().to_string());
        alike.entry((state.to_string(), due_at, outcome)).or_default().push(delivery.0);
    }
    for ((state, due_at, outcome), ids) in alike {
        let mut binds = Binds::default();
        let sql = format!(
            "UPDATE deliveries SET state = '{state}', due_at = {due_at}, outcome = {}, tries = tries + 1,
                 first_tried_at = coalesce(first_tried_at, {now}), last_tried_at = {now}
             WHERE id IN ({})",
            binds.text(outcome.clone()),
            raw::list(ids)
        );
        binds.execute(conn, sql).await?;
    }
    for (state, kept) in
        [(DeliveryState::Delivered, KEPT_DELIVERED), (DeliveryState::Failed, KEPT_FAILED)]
    {
        if attempts.iter().any(|attempt| attempt.state == state) {
            keep_newest(conn, id, state, kept).await?;
        }
    }
    Ok(())
}

async fn keep_newest(
    conn: &mut Conn,
    id: WebhookId,
    state: DeliveryState,
    kept: i64,
) -> StoreResult<()> {
    let these = format!("FROM deliveries WHERE webhook_id = {} AND state = '{state}'", id.0);
    let sql = format!(
        "DELETE {these} AND id <= (SELECT id {these} ORDER BY id DESC LIMIT 1 OFFSET {kept})"
    );
    diesel::sql_query(sql).execute(conn).await?;
    Ok(())
}
