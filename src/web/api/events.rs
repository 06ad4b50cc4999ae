//! The feed of events.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, patch};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::event_schema::Event;
use crate::access::Permission;
use crate::app::App;
use crate::error::Result;
use crate::model::feed::cursor::Start;
use crate::model::feed::json::EventJson;
use crate::web::extract::json::JsonBody;
use crate::web::extract::query::QueryString;
use crate::web::extract::token::ApiUser;
use crate::web::reply;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct FeedQuery {
    /// The `next` of the answer before, an event's `id`, or `now`. Absent: from the oldest event.
    after: String,
    /// 100 if absent.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u16>,
    /// A team's events, in place of your own.
    team: String,
    /// For admins: one user's own, in place of everyone's.
    owner: String,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OwnerQuery {
    /// A team's, in place of your own.
    pub team: String,
    /// For admins: one user's own, in place of everyone's.
    pub owner: String,
}

#[derive(Serialize, ToSchema)]
struct Events<'a> {
    /// Oldest first. They may be fewer than `limit` though more follow, so read on until there are none.
    #[schema(value_type = Vec<Event>)]
    events: Vec<EventJson<'a>>,
    /// Send it as `after`, even if there were no events.
    next: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct FeedSettings {
    /// Whether `link.clicked` is written even while no webhook lists it.
    clicks: bool,
}

/// Read what has happened to your links
///
/// A reader who keeps `next` misses no event and gets none twice. A cursor that is too old is 410.
#[utoipa::path(tag = "events", params(FeedQuery), responses(
    (status = 200, description = "One page. An admin gets everyone's events.", body = Events),
))]
#[get("/events")]
pub async fn read_events(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(query): QueryString<FeedQuery>,
) -> Result<HttpResponse> {
    let caller =
        app.teams.focus_caller(caller, Permission::ReadLinks, &query.team, &query.owner).await?;
    let page = app.feed.read(&caller.actor, Start::parse(&query.after)?, query.limit).await?;
    let site = app.site.current();
    let events = page.events.iter().map(|event| event.json(&caller.base, &site)).collect();
    reply::json(Events { events, next: page.next.to_string() })
}

/// See whether click events are turned on
#[utoipa::path(tag = "events", params(OwnerQuery), responses(
    (status = 200, description = "The settings", body = FeedSettings),
))]
#[get("/events/settings")]
pub async fn get_feed_settings(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(query): QueryString<OwnerQuery>,
) -> Result<HttpResponse> {
    let caller =
        app.teams.focus_caller(caller, Permission::ReadLinks, &query.team, &query.owner).await?;
    reply::json(FeedSettings { clicks: app.feed.has_clicks(&caller.actor).await? })
}

/// Turn click events on or off
#[utoipa::path(tag = "events", params(OwnerQuery), request_body = FeedSettings, responses(
    (status = 200, description = "The settings as they now are", body = FeedSettings),
))]
#[patch("/events/settings")]
pub async fn change_feed_settings(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(query): QueryString<OwnerQuery>,
    JsonBody(settings): JsonBody<FeedSettings>,
) -> Result<HttpResponse> {
    let caller =
        app.teams.focus_caller(caller, Permission::EditLinks, &query.team, &query.owner).await?;
    app.feed.set_clicks(&caller.actor, settings.clicks).await?;
    reply::json(settings)
}
