//! Making one link.

use actix_web::http::StatusCode;
use actix_web::http::header::ContentType;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, post};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::link_fields::LinkFields;
use super::link_json::{LinkJson, link_response};
use super::retries::{KeyHeader, Retries};
use crate::app::App;
use crate::error::Result;
use crate::links::input::LinkInput;
use crate::web::extract::json::JsonText;
use crate::web::extract::query::{self, QueryString};
use crate::web::extract::token::ApiCaller;
use crate::web::reply;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ShortenQuery {
    /// `text` gives the bare short URL and a newline. An error is a problem document either way.
    #[param(inline)]
    format: Option<AnswerFormat>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum AnswerFormat {
    Json,
    Text,
}

/// Shorten a URL
///
/// Without a key or options, the same URL from the same owner gives the same link again.
#[utoipa::path(tag = "links", security((), ("token" = [])), params(ShortenQuery, KeyHeader), request_body = LinkFields, responses(
    (status = 201, description = "A new link", content((LinkJson = "application/json"), (String = "text/plain"))),
    (status = 200, description = "The link that this URL or external ID already had", content((LinkJson = "application/json"), (String = "text/plain"))),
))]
#[post("")]
pub async fn shorten(
    ApiCaller(caller): ApiCaller,
    app: Data<App>,
    request: HttpRequest,
    QueryString(query): QueryString<ShortenQuery>,
    body: Result<JsonText>,
) -> Result<HttpResponse> {
    query::refuse_all_but(&["format"], &request)?;
    let body = body?;
    app.links.require_may_create(&caller.actor)?;
    let retries = Retries::of(&request, &app, &caller, &body.0)?;
    let create = async {
        let input = body.parse::<LinkFields>()?.into_input()?;
        let input = LinkInput { receipt: retries.receipt_of_link(0), ..input };
        let made = app.links.create(&caller, input).await?;
        let status = if made.is_new { StatusCode::CREATED } else { StatusCode::OK };
        match query.format {
            Some(AnswerFormat::Text) => {
                let short_url = caller.base.short_url(&app.site.peek(), &made.link);
                Ok(reply::private(status)
                    .content_type(ContentType::plaintext())
                    .body(short_url + "\n"))
            }
            Some(AnswerFormat::Json) | None => {
                link_response(&app, &caller, status, &made.link).await
            }
        }
    };
    retries.answer(create).await
}
