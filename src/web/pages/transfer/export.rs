//! The choice of an export's format, and its download.

use actix_web::web::Data;
use actix_web::{HttpResponse, get};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::error::Result;
use crate::transfer::export::ExportFormat;
use crate::web::api::export;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "transfer/export.html")]
struct ExportPage {
    frame: Frame,
}

#[derive(Deserialize)]
struct ExportQuery {
    format: Option<ExportFormat>,
}

#[get("/export")]
pub async fn show_export(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<ExportQuery>,
) -> Result<HttpResponse> {
    match query.format {
        Some(format) => export::download(&app, &user.request, &user.caller, format).await,
        None => reply::page(&ExportPage { frame: Frame::new(&user, "export") }),
    }
}
