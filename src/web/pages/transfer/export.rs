//! The choice of an export's format, and its download.

use actix_web::HttpResponse;
use askama::Template;

use crate::error::Result;
use crate::web::pages::Frame;
use crate::web::request::Request;
use crate::web::{api, reply};

#[derive(Template)]
#[template(path = "transfer/export.html")]
struct ExportPage<'a> {
    frame: Frame<'a>,
}

pub async fn show(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    if request.query_form()?.has("format") {
        return api::export::download(request, &caller).await;
    }
    reply::page(&ExportPage { frame: Frame::new(request, "export") })
}
