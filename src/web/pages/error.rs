//! An error as a page, for callers that accept one.

use actix_web::dev::ServiceResponse;
use actix_web::http::header;
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;

use super::frame::Frame;
use crate::error::{Code, Error, Result};
use crate::web::client::{Client, accepts_html};
use crate::web::reply;

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    frame: Frame,
    error: &'a Error,
}

impl ErrorPage<'_> {
    fn icon(&self) -> &'static str {
        match self.error.code {
            Code::NotFound => "search",
            Code::Expired | Code::NotStarted | Code::Unavailable | Code::Overloaded => "clock",
            Code::UsedUp | Code::Disabled | Code::Deleted | Code::Blocked | Code::Banned => {
                "closed"
            }
            _ => "alert",
        }
    }
}

/// Puts a page in the place of a problem document.
pub fn show_to_browsers(response: ServiceResponse) -> ServiceResponse {
    let error = response.response().error().and_then(|error| error.as_error::<Error>());
    if let Some(error) = error
        && accepts_html(response.request())
        && let Ok(mut page) = render(response.request(), error)
    {
        for name in [header::ALLOW, header::SET_COOKIE] {
            for value in response.headers().get_all(&name) {
                page.headers_mut().append(name.clone(), value.clone());
            }
        }
        return response.into_response(page);
    }
    response
}

fn render(request: &HttpRequest, error: &Error) -> Result<HttpResponse> {
    let frame = Frame::of(Client::of(request)?, "");
    reply::form_page(&ErrorPage { frame, error }, Some(error))
}
