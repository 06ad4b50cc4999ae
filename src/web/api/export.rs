//! The export as a download. It is streamed: one that fails part-way breaks off, and so never
//! passes for a whole file.

use actix_web::web::{Bytes, Data};
use actix_web::{HttpRequest, HttpResponse, get};
use futures_util::stream;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::transfer::export::ExportFormat;
use crate::web::extract::query::QueryString;
use crate::web::extract::token::ApiUser;
use crate::web::{client, reply};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// CSV if absent.
    #[param(inline)]
    format: Option<ExportFormat>,
}

/// Export all your links
///
/// An admin gets everyone's. CSV has a row for each live link. JSON Lines adds deleted links,
/// earlier targets and click history. Neither holds a password hash.
#[utoipa::path(tag = "export", params(ExportQuery), responses(
    (status = 200, description = "The file", content((String = "text/csv"), (String = "application/x-ndjson"))),
))]
#[get("/export")]
pub async fn export(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    request: HttpRequest,
    QueryString(query): QueryString<ExportQuery>,
) -> Result<HttpResponse> {
    download(&app, &request, &caller, query.format.unwrap_or(ExportFormat::Csv)).await
}

pub async fn download(
    app: &App,
    request: &HttpRequest,
    caller: &Caller,
    format: ExportFormat,
) -> Result<HttpResponse> {
    let file = app.transfer.export(caller, format).await?;
    let content_type = match format {
        ExportFormat::Csv => "text/csv; charset=utf-8",
        ExportFormat::Jsonl => "application/x-ndjson",
    };
    let mut response = reply::download(&format!("links.{format}"), content_type);
    // actix would read a HEAD request's body to its end, only to throw it away.
    let file = (!client::is_head(request)).then_some(file);
    Ok(response.streaming(stream::try_unfold(file, |file| async {
        let Some(mut file) = file else { return Ok::<_, Error>(None) };
        Ok(file.read().await?.map(|part| (Bytes::from(part), Some(file))))
    })))
}
