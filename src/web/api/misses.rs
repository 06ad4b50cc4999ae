//! The unknown keys that people ask for.

use actix_web::web::Data;
use actix_web::{HttpResponse, get};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::App;
use crate::error::Result;
use crate::model::miss::Miss;
use crate::web::extract::token::ApiUser;
use crate::web::reply;

#[derive(Serialize, ToSchema)]
struct MissedKeys {
    /// The 100 most visited, in that order.
    misses: Vec<MissedKey>,
}

#[derive(Serialize, ToSchema)]
struct MissedKey {
    key: String,
    /// Null for the default domain.
    domain: Option<String>,
    visits: i64,
    #[schema(value_type = String, format = DateTime)]
    last_visit_at: Timestamp,
}

/// List the unknown keys that people ask for most
#[utoipa::path(tag = "stats", responses(
    (status = 200, description = "For admins", body = MissedKeys),
))]
#[get("/misses")]
pub async fn list_misses(ApiUser(caller): ApiUser, app: Data<App>) -> Result<HttpResponse> {
    let misses = app.misses.list(&caller.actor).await?;
    let site = app.site.current();
    let describe = |Miss { address, visits, visited_at }| MissedKey {
        domain: site.host(address.domain).map(Into::into),
        key: address.key.into(),
        visits,
        last_visit_at: visited_at,
    };
    reply::json(MissedKeys { misses: misses.into_iter().map(describe).collect() })
}
