//! The page that asks before a form is carried out.
//!
//! A button that should ask sends the field `ask`. This page sends the same form again without it.

use actix_web::HttpResponse;
use askama::Template;

use crate::error::Result;
use crate::web::extract::form_state::FormState;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "forms/confirm.html")]
pub struct Confirmation {
    pub frame: Frame,
    /// With an error, if the page is shown a second time.
    pub form: FormState,
    pub question: String,
    pub consequence: String,
    /// Some of what the form is about.
    pub named: Vec<String>,
    pub button: String,
    pub is_dangerous: bool,
    /// Where the form goes. Cancel leads there too.
    pub page: String,
}

impl Confirmation {
    pub fn reply(&self) -> Result<HttpResponse> {
        reply::form_page(self, self.form.error.as_ref())
    }
}

pub fn is_wanted(form: &FormState) -> bool {
    form.has("ask")
}
