//! Adding, listing and removing webhooks.

use actix_web::http::StatusCode;
use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, delete, get, post};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::events::OwnerQuery;
use crate::access::Permission;
use crate::app::App;
use crate::error::Result;
use crate::model::feed::EventType;
use crate::model::owner::OwnerNames;
use crate::model::webhook::{DeliveryState, Webhook, WebhookId};
use crate::web::extract::json::JsonBody;
use crate::web::extract::query::{NoQuery, QueryString};
use crate::web::extract::short_list::ShortList;
use crate::web::extract::token::ApiUser;
use crate::web::reply;
use crate::webhooks::deliveries::DeliveryCounts;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewWebhook {
    /// It has to be public, or within `--webhook-networks`.
    #[schema(max_length = 2048)]
    url: String,
    #[schema(value_type = Vec<EventType>, min_items = 1)]
    events: ShortList<EventType>,
    /// A team's links, in place of your own.
    team: Option<String>,
    /// For admins: one user's own links, in place of everyone's.
    owner: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct WebhookPath {
    #[param(value_type = i64)]
    id: WebhookId,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Webhook)]
struct WebhookJson<'a> {
    id: i64,
    /// For checking signatures. Only the answer that makes the webhook has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    secret: Option<&'a str>,
    url: &'a str,
    #[schema(value_type = Vec<EventType>)]
    events: &'a [EventType],
    team: Option<&'a str>,
    /// If `team` is null too, it is for everyone's links.
    owner: Option<&'a str>,
    created_by: Option<&'a str>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    /// Deliveries that are still to be tried, for the first time or again.
    waiting: i64,
    /// Those that were given up.
    failed: i64,
}

impl<'a> WebhookJson<'a> {
    fn new(webhook: &'a Webhook, names: &'a OwnerNames, counts: &DeliveryCounts) -> Self {
        let Webhook { id, created_at, terms } = webhook;
        Self {
            id: id.0,
            secret: None,
            url: &terms.url,
            events: &terms.types,
            team: terms.owner.and_then(|owner| names.team(owner)),
            owner: terms.owner.and_then(|owner| names.user(owner)),
            created_by: names.user(terms.maker.into()),
            created_at: *created_at,
            waiting: counts.of(webhook, DeliveryState::Waiting),
            failed: counts.of(webhook, DeliveryState::Failed),
        }
    }
}

#[derive(Serialize, ToSchema)]
struct Webhooks<'a> {
    /// Newest first.
    webhooks: Vec<WebhookJson<'a>>,
}

/// Add a webhook
///
/// Each later event of these types is posted to `url`, signed as Standard Webhooks says.
#[utoipa::path(tag = "events", request_body = NewWebhook, responses(
    (status = 201, description = "The new webhook, with its secret", body = WebhookJson),
))]
#[post("/webhooks")]
pub async fn add_webhook(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    _: NoQuery,
    JsonBody(new): JsonBody<NewWebhook>,
) -> Result<HttpResponse> {
    let team = new.team.unwrap_or_default();
    let owner = new.owner.unwrap_or_default();
    let caller = app.teams.focus_caller(caller, Permission::EditLinks, &team, &owner).await?;
    let webhook = app.webhooks.add(&caller, &new.url, &new.events.0).await?;
    let names = caller.actor.known_owners().collect();
    let json = WebhookJson {
        secret: Some(&webhook.terms.secret),
        ..WebhookJson::new(&webhook, &names, &DeliveryCounts::default())
    };
    Ok(reply::private(StatusCode::CREATED).json(json))
}

/// List your webhooks
#[utoipa::path(tag = "events", params(OwnerQuery), responses(
    (status = 200, description = "Up to 1,000. A team's viewer gets none, and an admin everyone's.", body = Webhooks),
))]
#[get("/webhooks")]
pub async fn list_webhooks(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(query): QueryString<OwnerQuery>,
) -> Result<HttpResponse> {
    let caller =
        app.teams.focus_caller(caller, Permission::ReadLinks, &query.team, &query.owner).await?;
    let webhooks = app.webhooks.list(&caller.actor).await?;
    let names =
        app.teams.names(&caller.actor, webhooks.iter().flat_map(Webhook::owner_and_maker)).await?;
    let counts = app.webhooks.count_deliveries(&webhooks).await?;
    reply::json(Webhooks {
        webhooks: webhooks.iter().map(|one| WebhookJson::new(one, &names, &counts)).collect(),
    })
}

/// Remove a webhook
#[utoipa::path(tag = "events", params(WebhookPath), responses(
    (status = 204, description = "Removed, with the deliveries that were waiting"),
))]
#[delete("/webhooks/{id}")]
pub async fn remove_webhook(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<WebhookPath>,
) -> Result<HttpResponse> {
    let webhook = app.webhooks.get(&caller.actor, path.id).await?;
    app.webhooks.remove(&caller.actor, &webhook).await?;
    Ok(HttpResponse::NoContent().finish())
}
