//! Unique IDs as a service to other programs.

use actix_web::web::Data;
use actix_web::{HttpResponse, post};
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::app::App;
use crate::error::Result;
use crate::model::id::Scheme;
use crate::web::extract::json::JsonBody;
use crate::web::extract::query::NoQuery;
use crate::web::extract::token::ApiUser;
use crate::web::reply;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct IdRequest {
    /// `snowflake64` if absent.
    scheme: Option<Scheme>,
    /// Each tag of the `segment` scheme counts on its own. An unknown one is made.
    #[schema(pattern = "^[A-Za-z0-9._:-]{1,128}$", default = "default")]
    tag: Option<String>,
    #[schema(minimum = 1, maximum = 10000, default = 1)]
    count: Option<i64>,
}

#[derive(Serialize, ToSchema)]
struct IdList {
    /// Strings, because many JSON readers would round such numbers.
    #[serde(serialize_with = "as_strings")]
    #[schema(value_type = Vec<String>)]
    ids: Vec<i64>,
}

fn as_strings<S: Serializer>(ids: &[i64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(ids.iter().map(compact_str::ToCompactString::to_compact_string))
}

/// Draw unique IDs
///
/// For admins only.
#[utoipa::path(tag = "ids", request_body = IdRequest, responses(
    (status = 200, description = "IDs that are never issued again", body = IdList),
))]
#[post("/ids")]
pub async fn draw_ids(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    _: NoQuery,
    JsonBody(wanted): JsonBody<IdRequest>,
) -> Result<HttpResponse> {
    let scheme = wanted.scheme.unwrap_or(Scheme::Snowflake64);
    let tag = wanted.tag.as_deref().unwrap_or("default");
    let ids = app.ids.draw(&caller.actor, scheme, tag, wanted.count.unwrap_or(1)).await?;
    reply::json(IdList { ids })
}
