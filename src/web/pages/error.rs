//! An error as a page, for callers that accept one.

use actix_web::dev::ServiceResponse;
use actix_web::http::header;
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;

use super::frame::Frame;
use crate::error::{Error, Result};
use crate::web::client::{Client, header_text};
use crate::web::extract::session::Viewer;
use crate::web::reply;

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    frame: Frame,
    error: &'a Error,
}

/// Puts a page in the place of a problem document.
pub fn show_to_browsers(response: ServiceResponse) -> ServiceResponse {
    let error = response.response().error().and_then(|error| error.as_error::<Error>());
    if let Some(error) = error
        && header_text(response.request(), header::ACCEPT).contains("text/html")
        && let Ok(mut page) = render(response.request(), error)
    {
        if let Some(allowed) = response.headers().get(header::ALLOW) {
            page.headers_mut().insert(header::ALLOW, allowed.clone());
        }
        return response.into_response(page);
    }
    response
}

fn render(request: &HttpRequest, error: &Error) -> Result<HttpResponse> {
    let frame = match Viewer::if_identified(request) {
        Some(Ok(viewer)) => Frame::new(&viewer, ""),
        Some(Err(_)) | None => Frame::for_visitor(Client::of(request)?.root()),
    };
    reply::form_page(&ErrorPage { frame, error }, Some(error))
}
