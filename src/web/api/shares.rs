//! Sharing the stats of a link or a tag.

use actix_web::http::StatusCode;
use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, delete, get, post};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::access::Permission;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::links::read::LinkRef;
use crate::model::share::{Share, ShareId};
use crate::model::time::parse_zone;
use crate::shares::ShareInput;
use crate::web::extract::json::JsonBody;
use crate::web::extract::query::{NoQuery, QueryString};
use crate::web::extract::token::ApiUser;
use crate::web::reply;

/// Either `key` or `tag`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewStatsShare {
    key: Option<String>,
    /// With `key`: its domain.
    domain: Option<String>,
    /// The links of one owner that carry it, now or later.
    tag: Option<String>,
    /// With `tag`: a team's links, in place of your own.
    team: Option<String>,
    /// Whom it is for, to tell it from others.
    name: Option<String>,
    /// The IANA time zone that its days are in; UTC if absent.
    tz: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct SharesQuery {
    /// A team's shares, in place of your own.
    team: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct SharePath {
    #[param(value_type = i64)]
    id: ShareId,
}

#[derive(Serialize, ToSchema)]
struct StatsShare {
    id: i64,
    /// Whoever has it sees the stats.
    url: String,
    name: Option<String>,
    key: Option<String>,
    /// Null for the default domain, and for a tag.
    domain: Option<String>,
    tag: Option<String>,
    team: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
struct StatsShares {
    /// Newest first.
    shares: Vec<StatsShare>,
}

async fn shares_json(app: &App, caller: &Caller, shares: &[Share]) -> Result<Vec<StatsShare>> {
    let owners: Vec<_> = shares.iter().map(|share| share.terms.owner).collect();
    let names = app.teams.names(&caller.actor, owners).await?;
    let site = app.site.current();
    let describe = |share: &Share| StatsShare {
        id: share.id.0,
        url: caller.base.url() + &share.path(),
        name: share.terms.name.clone(),
        key: share.address.as_ref().map(|address| address.key.to_string()),
        domain: share
            .address
            .as_ref()
            .and_then(|address| site.host(address.domain))
            .map(Into::into),
        tag: share.tag().map(Into::into),
        team: names.team(share.terms.owner).map(Into::into),
        created_at: share.created_at,
    };
    Ok(shares.iter().map(describe).collect())
}

/// Share the stats of a link or a tag
///
/// Each call makes a new address, which needs no login and can be ended by itself.
#[utoipa::path(tag = "stats", request_body = NewStatsShare, responses(
    (status = 201, description = "The new share", body = StatsShare),
))]
#[post("/shares")]
pub async fn add_share(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    _: NoQuery,
    JsonBody(new): JsonBody<NewStatsShare>,
) -> Result<HttpResponse> {
    caller.actor.require(Permission::EditLinks)?;
    let NewStatsShare { key, domain, tag, team, name, tz } = new;
    let zone = parse_zone(&tz.unwrap_or_default())?;
    let input = ShareInput { name: name.as_deref().unwrap_or_default(), zone };
    let actor = app.teams.focus(&caller.actor, &team.unwrap_or_default(), "").await?;
    let share = match (key, tag) {
        (Some(key), None) => {
            let wanted = LinkRef::Key { key: &key, domain: domain.as_deref() };
            let link = app.links.get_editable(&caller, wanted).await?;
            app.shares.share_link(&actor, &link, input).await?
        }
        (None, Some(_)) if domain.is_some() => {
            return Err(Error::invalid(
                "domain",
                "A tag's share covers all domains. Leave domain out.",
            ));
        }
        (None, Some(tag)) => app.shares.share_tag(&actor, &tag, input).await?,
        _ => {
            return Err(Error::invalid(
                "key",
                "A share is of a link or of a tag. Give key or tag.",
            ));
        }
    };
    Ok(reply::private(StatusCode::CREATED).json(shares_json(&app, &caller, &[share]).await?.pop()))
}

/// List the shares of your links and tags
#[utoipa::path(tag = "stats", params(SharesQuery), responses(
    (status = 200, description = "Up to 1,000. A team's viewer gets none, and an admin everyone's.", body = StatsShares),
))]
#[get("/shares")]
pub async fn list_shares(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(query): QueryString<SharesQuery>,
) -> Result<HttpResponse> {
    let caller = app.teams.focus_caller(caller, Permission::ReadLinks, &query.team, "").await?;
    let shares = app.shares.list(&caller.actor).await?;
    reply::json(StatsShares { shares: shares_json(&app, &caller, &shares).await? })
}

/// End a share
#[utoipa::path(tag = "stats", params(SharePath), responses(
    (status = 204, description = "Its address shows nothing any more"),
))]
#[delete("/shares/{id}")]
pub async fn end_share(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<SharePath>,
) -> Result<HttpResponse> {
    app.shares.end(&caller.actor, path.id).await?;
    Ok(HttpResponse::NoContent().finish())
}
