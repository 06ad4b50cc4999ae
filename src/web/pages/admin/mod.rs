//! The admins' pages. Each is a list, a form that adds to it, and buttons on its rows.

pub mod blocks;
pub mod domains;
pub mod users;

use crate::error::{Error, Result};
use crate::web::body::Form;
use crate::web::pages::retry;

/// The form to show after `error`. Only the adding form has fields to point at; an error from a
/// row's button stands at the top of the page.
fn retry_row(form: Form, error: Error) -> Result<Form> {
    match form.get("action") {
        "add" => retry(form, error),
        _ => retry(Form::default(), Error { field: None, ..error }),
    }
}
