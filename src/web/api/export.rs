//! The export as a download. It is streamed: one that fails part-way breaks off, and so never
//! passes for a whole file.

use actix_web::HttpResponse;
use actix_web::web::Bytes;
use futures_util::stream;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::error::{Error, Result};
use crate::shortener::Caller;
use crate::transfer::{Export, Format};
use crate::web::reply;
use crate::web::request::Request;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// CSV if absent.
    #[param(inline)]
    format: Option<Format>,
}

/// Export all your links
///
/// An admin gets everyone's. CSV has a row for each live link. JSON Lines adds deleted links,
/// earlier targets and click history. Neither holds a password hash.
#[utoipa::path(get, path = "/api/v1/export", params(ExportQuery), responses(
    (status = 200, description = "The file", content((String = "text/csv"), (String = "application/x-ndjson"))),
))]
pub async fn export(request: &Request) -> Result<HttpResponse> {
    download(request, &request.api_user().await?).await
}

pub async fn download(request: &Request, caller: &Caller) -> Result<HttpResponse> {
    let format = request.query::<ExportQuery>()?.format.unwrap_or_default();
    let export = Export::begin(&request.app().shortener, caller, format).await?;
    let content_type = match format {
        Format::Csv => "text/csv; charset=utf-8",
        Format::Jsonl => "application/x-ndjson",
    };
    let mut response = reply::download(&format!("links.{}", format.extension()), content_type);
    let export = (!request.is_head()).then_some(export);
    Ok(response.streaming(stream::try_unfold(export, |export| async {
        let Some(mut export) = export else { return Ok::<_, Error>(None) };
        Ok(export.read().await?.map(|part| (Bytes::from(part), Some(export))))
    })))
}
