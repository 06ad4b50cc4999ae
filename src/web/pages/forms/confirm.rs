//! The page that asks before a form is carried out.
//!
//! A button that should ask sends the field `ask`. This page sends the same form again without it.

use actix_web::HttpResponse;
use askama::Template;

use crate::error::Result;
use crate::web::extract::form_state::FormState;
use crate::web::pages::frame::Frame;
use crate::web::pages::owner_menu;
use crate::web::pages::select_option::SelectOption;
use crate::web::reply;

#[derive(Template)]
#[template(path = "forms/confirm.html")]
pub struct Confirmation {
    pub frame: Frame,
    /// With an error, if the page is shown a second time.
    pub form: FormState,
    pub question: String,
    pub consequence: String,
    pub input: Option<Input>,
    /// Some of what the form is about.
    pub named: Vec<String>,
    pub button: String,
    pub is_dangerous: bool,
    /// Where the form goes. Cancel leads there too.
    pub page: String,
}

/// What the user still has to say.
pub enum Input {
    /// The owners that links can go to.
    Destination(Vec<SelectOption>),
    BanReason,
}

impl Input {
    fn field(&self) -> &'static str {
        match self {
            Self::Destination(_) => owner_menu::FIELD,
            Self::BanReason => "reason",
        }
    }
}

impl Confirmation {
    /// The question is the text of the `button`, with a question mark.
    pub fn new(
        frame: Frame,
        form: FormState,
        button: String,
        consequence: &str,
        page: &str,
    ) -> Self {
        Self {
            frame,
            form,
            question: format!("{button}?"),
            consequence: consequence.into(),
            input: None,
            named: Vec::new(),
            button,
            is_dangerous: false,
            page: page.into(),
        }
    }

    /// For an action that is hard to undo.
    pub fn dangerous(self) -> Self {
        Self { is_dangerous: true, ..self }
    }

    fn carried(&self) -> Vec<(String, String)> {
        let left_out: Vec<_> = self.input.iter().map(Input::field).chain(["ask"]).collect();
        self.form.carried(&left_out)
    }

    pub fn reply(&self) -> Result<HttpResponse> {
        reply::form_page(self, self.form.error.as_ref())
    }
}

pub fn is_wanted(form: &FormState) -> bool {
    form.has("ask")
}
