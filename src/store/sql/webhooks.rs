//! Adding, listing and ending webhooks.

use std::sync::Arc;

use diesel::SelectableHelper;

use super::prelude::*;
use super::{changes, digests, events, principals};
use crate::access::{Actor, Scope};
use crate::error::{Code, Error};
use crate::model::account::UserId;
use crate::model::event::{Author, Event, EventKind};
use crate::model::feed::cursor::Position;
use crate::model::owner::OwnerId;
use crate::model::time;
use crate::model::webhook::{MAX_WEBHOOKS_A_USER, Webhook, WebhookDraft, WebhookId};
use crate::store::rows::account::UserRow;
use crate::store::rows::webhook::{WebhookRow, scope_number};
use crate::store::schema::{deliveries, users, webhooks};

const MOST_LISTED: i64 = 1000;

/// Newest first.
pub async fn list_webhooks(conn: &mut Conn, scope: Scope) -> StoreResult<Vec<Webhook>> {
    let mut rows = webhooks::table.select(WebhookRow::as_select()).into_boxed();
    if let Scope::Owner(owner) = scope {
        rows = rows.filter(webhooks::scope.eq(owner.0));
    }
    let rows: Vec<WebhookRow> =
        rows.order(webhooks::id.desc()).limit(MOST_LISTED).load(conn).await?;
    Ok(rows.into_iter().map(Webhook::from).collect())
}

pub async fn webhook_by_id(conn: &mut Conn, id: WebhookId) -> StoreResult<Option<Webhook>> {
    let row = webhooks::table.find(id.0).select(WebhookRow::as_select());
    Ok(row.get_result::<WebhookRow>(conn).await.optional()?.map(Webhook::from))
}

async fn made_by(conn: &mut Conn, maker: UserId) -> StoreResult<Vec<Webhook>> {
    let rows =
        webhooks::table.filter(webhooks::user_id.eq(maker.0)).select(WebhookRow::as_select());
    Ok(rows.load::<WebhookRow>(conn).await?.into_iter().map(Webhook::from).collect())
}

/// It gets the event of every change that begins after this commit.
pub async fn add_webhook(
    conn: &mut Conn,
    draft: WebhookDraft,
    author: Author,
) -> StoreResult<Webhook> {
    // Without the lock, the maker's removal from the team could miss this webhook, and not end it.
    changes::begin(conn).await?;
    if !as_actor(conn, draft.maker).await?.manages_webhook(&draft) {
        return Err(
            Error::new(Code::Forbidden, "You have just lost your access to these links.").into()
        );
    }
    let own = webhooks::table.filter(webhooks::user_id.eq(draft.maker.0));
    if own.count().get_result::<i64>(conn).await? >= MAX_WEBHOOKS_A_USER {
        let detail =
            format!("A user makes {MAX_WEBHOOKS_A_USER} webhooks at most. Remove one first.");
        return Err(Error::conflict(detail).into());
    }
    let created_at = time::now();
    let row = (
        webhooks::user_id.eq(draft.maker.0),
        webhooks::scope.eq(scope_number(Scope::of_webhook(&draft))),
        webhooks::url.eq(&draft.url),
        webhooks::secret.eq(&draft.secret),
        webhooks::types.eq(draft.type_list()),
        webhooks::base.eq(&draft.base),
        webhooks::created_at.eq(created_at.as_millisecond()),
        webhooks::queued_event.eq(super::feed::last_event(conn).await?.0),
        webhooks::queued_part.eq(i64::from(Position::END)),
    );
    let id = diesel::insert_into(webhooks::table).values(row).returning(webhooks::id);
    let id = WebhookId(id.get_result(conn).await?);
    let added = event(EventKind::WebhookAdded, &author, &draft);
    events::record(conn, added.setting("Events", draft.type_list().replace(',', ", "))).await?;
    Ok(Webhook { id, created_at, terms: draft })
}

/// With its deliveries, those that are waiting too.
pub async fn remove_webhook(conn: &mut Conn, webhook: Webhook, author: Author) -> StoreResult<()> {
    // The webhook's row comes first, since whoever adds deliveries has locked it.
    if diesel::delete(webhooks::table.find(webhook.id.0)).execute(conn).await? == 0 {
        return Ok(());
    }
    diesel::delete(deliveries::table.filter(deliveries::webhook_id.eq(webhook.id.0)))
        .execute(conn)
        .await?;
    events::record(conn, event(EventKind::WebhookRemoved, &author, &webhook.terms)).await
}

/// After a change to a user's role or teams: ends the webhooks that they could no longer make.
pub async fn end_without_rights(
    conn: &mut Conn,
    maker: UserId,
    author: &Author,
) -> StoreResult<()> {
    let actor = as_actor(conn, maker).await?;
    for webhook in made_by(conn, maker).await? {
        if !actor.manages_webhook(&webhook.terms) {
            remove_webhook(conn, webhook, author.clone()).await?;
        }
    }
    Ok(())
}

pub async fn end_for_team(conn: &mut Conn, team: OwnerId, author: &Author) -> StoreResult<()> {
    for webhook in list_webhooks(conn, Scope::Owner(team)).await? {
        remove_webhook(conn, webhook, author.clone()).await?;
    }
    digests::set_click_feed(conn, Scope::Owner(team), false).await
}

async fn as_actor(conn: &mut Conn, user: UserId) -> StoreResult<Actor> {
    let user: UserRow = users::table.find(user.0).get_result(conn).await?;
    Ok(Actor::of(Arc::new(principals::principal(conn, user.into()).await?)))
}

fn event(kind: EventKind, author: &Author, terms: &WebhookDraft) -> Event {
    Event::new(kind, author, terms.host()).for_owner(terms.owner.unwrap_or(OwnerId::NOBODY))
}
