//! Answers: JSON, pages and errors, with their caching and security headers set in one place.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, HttpResponseBuilder};
use askama::Template;
use serde::Serialize;

use super::pages::{self, Frame};
use super::request::Request;
use super::routes::Kind;
use crate::error::{Code, Error, Result};

macro_rules! policy {
    ($($more:literal)?) => {
        concat!(
            "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; ",
            "base-uri 'none'; frame-ancestors 'none'" $(, $more)?
        )
    };
}

/// Where a page's forms may lead.
#[derive(Clone, Copy)]
pub enum Forms {
    StayHere,
    /// A browser holds a form's redirect to `form-action` too, so these pages cannot have one.
    LeadToTarget,
}

/// An answer that is for this caller and this moment only.
pub fn private(status: StatusCode) -> HttpResponseBuilder {
    let mut response = HttpResponse::build(status);
    response
        .insert_header((header::CACHE_CONTROL, header::HeaderValue::from_static("no-store")))
        .insert_header((
            header::X_CONTENT_TYPE_OPTIONS,
            header::HeaderValue::from_static("nosniff"),
        ));
    response
}

fn refusal(error: &Error) -> HttpResponseBuilder {
    let mut response = private(StatusCode::from_u16(error.code.status()).unwrap_or_default());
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

/// A file to save. `name` is ours, never a user's.
pub fn download(name: &str, content_type: &'static str) -> HttpResponseBuilder {
    let mut response = private(StatusCode::OK);
    response
        .content_type(content_type)
        .insert_header((header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")));
    response
}

pub fn page(page: &impl Template) -> Result<HttpResponse> {
    form_page(page, None, Forms::StayHere)
}

/// A page that has the status of its form's `error`, if there is one.
pub fn form_page(
    page: &impl Template,
    error: Option<&Error>,
    forms: Forms,
) -> Result<HttpResponse> {
    let policy = match forms {
        Forms::StayHere => policy!("; form-action 'self'"),
        Forms::LeadToTarget => policy!(),
    };
    Ok(error
        .map_or_else(|| private(StatusCode::OK), refusal)
        .insert_header(header::ContentType::html())
        .insert_header((header::CONTENT_SECURITY_POLICY, header::HeaderValue::from_static(policy)))
        .insert_header((header::REFERRER_POLICY, header::HeaderValue::from_static("same-origin")))
        .body(page.render().map_err(Error::internal)?))
}

/// On to one of our own pages.
pub fn see_other(request: &Request, path: &str) -> HttpResponse {
    let location = format!("{}{path}", request.root());
    private(StatusCode::SEE_OTHER).insert_header((header::LOCATION, location)).finish()
}

/// An error in the form of RFC 9457.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Problem {
    /// Always `about:blank`; tell problems apart by `code`.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// Stable, for programs.
    #[schema(example = "key_taken")]
    code: &'static str,
    /// What a person should change.
    detail: String,
    /// The field at fault, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl From<&Error> for Problem {
    fn from(Error { code, detail, field, .. }: &Error) -> Self {
        let (title, status, detail) = (code.title(), code.status(), detail.to_string());
        let field = field.as_deref().map(Into::into);
        Self { r#type: "about:blank", title, status, code: code.name(), detail, field }
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    frame: Frame<'a>,
    error: &'a Error,
}

/// A page for a browser and a problem document for anything else.
pub fn error(request: &Request, kind: Kind, error: &Error) -> HttpResponse {
    if kind == Kind::Page && error.code == Code::Unauthorized {
        return pages::account::login::detour(request);
    }
    if request.header(header::ACCEPT).contains("text/html") {
        let page = ErrorPage { frame: Frame::new(request, ""), error };
        if let Ok(response) = form_page(&page, Some(error), Forms::StayHere) {
            return response;
        }
    }
    let mut response = refusal(error);
    if error.code == Code::Unauthorized {
        response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
    }
    response.content_type("application/problem+json").json(Problem::from(error))
}
