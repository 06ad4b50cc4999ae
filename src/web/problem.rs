//! An error as programs get it. `pages::error` makes a page of it for browsers.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, ResponseError};
use serde::Serialize;

use super::reply;
use crate::error::{Code, Error};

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
    fn from(error: &Error) -> Self {
        Self {
            r#type: "about:blank",
            title: error.code.title(),
            status: error.code.status(),
            code: error.code.name(),
            detail: error.detail.to_string(),
            field: error.field.as_deref().map(Into::into),
        }
    }
}

impl ResponseError for Error {
    fn status_code(&self) -> StatusCode {
        reply::status_of(self)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = reply::refusal(self);
        if self.code == Code::Unauthorized {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type("application/problem+json").json(Problem::from(self))
    }
}
