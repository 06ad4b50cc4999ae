//! Answers: JSON, pages and redirects, with their caching and security headers set in one place.

use actix_web::http::StatusCode;
use actix_web::http::header::{
    self, Charset, ContentDisposition, DispositionParam, DispositionType, ExtendedValue,
    HeaderValue,
};
use actix_web::{HttpResponse, HttpResponseBuilder};
use askama::Template;
use serde::Serialize;

use crate::error::{Code, Error, Result};

pub const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

/// actix waits for a client to read only after an answer that has a body. Without one, it would
/// pile up the answers to thousands of pipelined requests, so a redirect longer than this gets one.
const LONG_URL: usize = 1024;

/// The content security policy of every page.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
                      connect-src 'self'; manifest-src 'self'; base-uri 'none'; frame-ancestors 'none'";

/// An answer that is for this caller and this moment only.
pub fn private(status: StatusCode) -> HttpResponseBuilder {
    let mut response = HttpResponse::build(status);
    response
        .insert_header((header::CACHE_CONTROL, NO_STORE))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")));
    response
}

pub fn status_of(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub fn refusal(error: &Error) -> HttpResponseBuilder {
    let mut response = private(status_of(error));
    if let Some(seconds) = error.retry_after {
        response.insert_header((header::RETRY_AFTER, seconds));
    }
    if matches!(error.code, Code::TooLarge | Code::RequestTimeout) {
        response.force_close();
    }
    response
}

pub fn json(value: impl Serialize) -> Result<HttpResponse> {
    Ok(private(StatusCode::OK).json(value))
}

/// A file to save. What file systems or headers could take amiss in `name` becomes a hyphen.
pub fn download(name: &str, content_type: &'static str) -> HttpResponseBuilder {
    let is_unsafe = |c: char| c.is_control() || c.is_ascii_punctuation() && !"-_.".contains(c);
    let name = name.replace(is_unsafe, "-");
    let mut parameters =
        vec![DispositionParam::Filename(name.replace(|c: char| !c.is_ascii(), "-"))];
    if !name.is_ascii() {
        parameters.push(DispositionParam::FilenameExt(ExtendedValue {
            charset: Charset::Ext("UTF-8".into()),
            language_tag: None,
            value: name.into_bytes(),
        }));
    }
    let mut response = private(StatusCode::OK);
    response
        .content_type(content_type)
        .insert_header(ContentDisposition { disposition: DispositionType::Attachment, parameters });
    response
}

pub fn page(page: &impl Template) -> Result<HttpResponse> {
    form_page(page, None)
}

/// A page that has the status of its form's `error`, if there is one.
pub fn form_page(page: &impl Template, error: Option<&Error>) -> Result<HttpResponse> {
    html(page, error, &format!("{POLICY}; form-action 'self'"))
}

/// The same for a form that leads to a link's target. A browser holds a form's redirect to
/// `form-action` too, so this page cannot have one.
pub fn gate_page(page: &impl Template, error: Option<&Error>) -> Result<HttpResponse> {
    html(page, error, POLICY)
}

fn html(page: &impl Template, error: Option<&Error>, policy: &str) -> Result<HttpResponse> {
    Ok(error
        .map_or_else(|| private(StatusCode::OK), refusal)
        .insert_header(header::ContentType::html())
        .insert_header((header::CONTENT_SECURITY_POLICY, policy))
        .insert_header((header::REFERRER_POLICY, HeaderValue::from_static("same-origin")))
        .body(page.render().map_err(Error::internal)?))
}

/// On to one of our own pages. `root` is the server's sub-path.
pub fn see_other(root: &str, path: &str) -> HttpResponse {
    let location = format!("{root}{path}");
    private(StatusCode::SEE_OTHER).insert_header((header::LOCATION, location)).finish()
}

pub fn redirect(status: StatusCode, url: &str, cache_control: HeaderValue) -> Result<HttpResponse> {
    let mut response = if url.len() > LONG_URL {
        HttpResponse::build(status).content_type(header::ContentType::plaintext()).body("Moved.\n")
    } else {
        HttpResponse::new(status)
    };
    let headers = response.headers_mut();
    headers.insert(header::LOCATION, HeaderValue::from_str(url).map_err(Error::internal)?);
    headers.insert(header::CACHE_CONTROL, cache_control);
    Ok(response)
}

/// To a link's fallback, or from a domain's root or unknown keys. It may change, and so is never a 301.
pub fn temporary_redirect(url: &str) -> Result<HttpResponse> {
    redirect(StatusCode::FOUND, url, NO_STORE)
}
