//! The export as a download.

use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, get};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::access::Permission;
use crate::app::App;
use crate::caller::Caller;
use crate::error::Result;
use crate::transfer::export::ExportFormat;
use crate::web::extract::query::QueryString;
use crate::web::extract::token::ApiUser;
use crate::web::{client, reply, streamed};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// CSV if absent.
    #[param(inline)]
    format: Option<ExportFormat>,
    /// A team's links, in place of your own.
    team: String,
    /// For admins: one user's own links, in place of everyone's.
    owner: String,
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
    let caller =
        app.teams.focus_caller(caller, Permission::ReadLinks, &query.team, &query.owner).await?;
    download(&app, &request, &caller, query.format.unwrap_or(ExportFormat::Csv)).await
}

pub async fn download(
    app: &App,
    request: &HttpRequest,
    caller: &Caller,
    format: ExportFormat,
) -> Result<HttpResponse> {
    let mut file = app.transfer.export(caller, format).await?;
    let content_type = match format {
        ExportFormat::Csv => "text/csv; charset=utf-8",
        ExportFormat::Jsonl => "application/x-ndjson",
    };
    let whose = caller.actor.focus().map(|owner| format!("-{}", owner.name)).unwrap_or_default();
    let mut response = reply::download(&format!("links{whose}.{format}"), content_type);
    // actix would read a HEAD request's body to its end, only to throw it away.
    let is_head = client::is_head(request);
    let parts = streamed::body(async move || if is_head { Ok(None) } else { file.read().await });
    Ok(response.streaming(parts))
}
