//! Unique IDs as a service to other programs.

use actix_web::HttpResponse;
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::error::Result;
use crate::id::Scheme;
use crate::web::request::Request;
use crate::web::{body, reply};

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
#[utoipa::path(post, path = "/api/v1/ids", operation_id = "draw_ids", request_body = IdRequest,
    responses((status = 200, description = "IDs that are never issued again", body = IdList)))]
pub async fn draw(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let IdRequest { scheme, tag, count } = request.only_json(body::LIMIT).await?;
    let (scheme, tag) =
        (scheme.unwrap_or(Scheme::Snowflake64), tag.as_deref().unwrap_or("default"));
    let ids =
        request.app().shortener.draw_ids(caller.actor, scheme, tag, count.unwrap_or(1)).await?;
    reply::json(IdList { ids })
}
