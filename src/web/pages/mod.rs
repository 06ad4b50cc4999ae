//! The server-rendered pages. Each works without JavaScript, and a template's struct stands
//! beside its handler.

pub mod account;
pub mod admin;
mod chart;
mod frame;
pub mod home;
mod link_form;
pub mod links;
pub mod session;
pub mod stats;
pub mod transfer;

use actix_web::HttpResponse;
use askama::Template;

pub use self::frame::Frame;
use super::body::Form;
use super::reply::{self, Forms};
use crate::error::{Code, Error, Result};

/// A page with a form on it, under the status of that form's error.
pub fn with_form(page: &impl Template, form: &Form) -> Result<HttpResponse> {
    reply::form_page(page, form.error.as_ref(), Forms::StayHere)
}

/// `form` with an error that its user can mend there. Any other gets the error page.
pub fn retry(form: Form, error: Error) -> Result<Form> {
    let is_about_access =
        matches!(error.code, Code::Unauthorized | Code::Forbidden | Code::NotFound);
    if is_about_access && error.field.is_none() { Err(error) } else { Ok(form.failed(error)) }
}

/// The row that a form's button is about.
pub fn row_id(form: &Form) -> Result<i64> {
    form.get("id")
        .parse()
        .map_err(|_| Error::not_found("The form does not say which entry is meant."))
}

pub fn unknown_action() -> Error {
    Error::new(Code::MalformedRequest, "The form asks for an action that does not exist.")
}
