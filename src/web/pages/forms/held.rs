//! A form that was not carried out, on a page that keeps all of it and can send it again.

use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;

use crate::error::{Code, Error, Result};
use crate::web::client::{Client, accepts_html};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::Viewer;
use crate::web::pages::frame::Frame;
use crate::web::reply;

/// The fields that the page adds. The held form may have a `name` and a `password` of its own.
pub const LOGIN_FIELDS: [&str; 2] = [LOGIN_NAME, "login_password"];
pub const LOGIN_NAME: &str = "login_name";
/// These hold little but the user's own password, which is never written into a page.
const NEVER_HELD: [&str; 3] = ["/-/login", "/-/setup", "/-/account"];
/// The fields that people type into, and so want to see again.
const TYPED: [&str; 13] = [
    "reason",
    "url",
    "key",
    "title",
    "tags",
    "aliases",
    "name",
    "host",
    "from",
    "to",
    "contact",
    "ios_url",
    "android_url",
];

pub enum HoldReason {
    /// With what was wrong with the attempt to log in again.
    LoginEnded(Option<Error>),
    LoginChanged,
    SentBefore,
    Failed(Error),
}

#[derive(Template)]
#[template(path = "forms/held.html")]
struct HeldPage {
    frame: Frame,
    heading: &'static str,
    text: String,
    /// Where the form goes, and the page that it came from.
    action: String,
    fields: Vec<(String, String)>,
    csrf: String,
    /// `None` unless a login is needed.
    login: Option<FormState>,
    has_login_changed: bool,
}

impl HeldPage {
    fn typed(&self) -> Vec<&str> {
        let typed = self.fields.iter().filter(|(name, _)| TYPED.contains(&name.as_str()));
        typed.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty()).collect()
    }
}

impl HoldReason {
    fn heading(&self) -> &'static str {
        match self {
            Self::LoginEnded(_) => "Your login has ended",
            Self::LoginChanged => "Your login has changed",
            Self::SentBefore => "You have sent this before",
            Self::Failed(error) => error.code.title(),
        }
    }

    fn error(&self) -> Error {
        match self {
            Self::LoginEnded(_) => Error::new(
                Code::Unauthorized,
                "Nothing is changed yet. Log in, and the form is sent as you filled it in.",
            ),
            Self::LoginChanged => Error::new(
                Code::Forbidden,
                "Nothing is changed yet, because the page was opened before your present login.",
            ),
            Self::SentBefore => {
                Error::conflict("The same form arrived earlier, so nothing was done this time.")
            }
            Self::Failed(error) => error.clone(),
        }
    }
}

pub fn answer(request: ServiceRequest, form: FormState, reason: HoldReason) -> ServiceResponse {
    let response = render(request.request(), form, reason);
    request.into_response(response.unwrap_or_else(HttpResponse::from_error))
}

fn render(request: &HttpRequest, form: FormState, reason: HoldReason) -> Result<HttpResponse> {
    let error = reason.error();
    let is_never_held = NEVER_HELD.contains(&request.path());
    match (&reason, Viewer::of(request)) {
        (HoldReason::Failed(_), _) if is_never_held || !accepts_html(request) => return Err(error),
        (HoldReason::LoginEnded(_), _) if is_never_held => return Err(error),
        (_, Ok(viewer)) if is_never_held => {
            let page = if viewer.session.is_some() { "/-/account" } else { "/-/login" };
            let text = "That page was out of date, so nothing was done. Fill this one in.";
            return viewer.go_with(page, &Notice::warning(text));
        }
        _ => {}
    }
    let client = Client::of(request)?;
    let frame = Frame::of(client, "");
    let login = match &reason {
        HoldReason::LoginEnded(refusal) => {
            let mut login = FormState::default().with(LOGIN_NAME, form.get(LOGIN_NAME));
            login.error = refusal.clone().map(Error::without_field);
            Some(login)
        }
        _ => None,
    };
    // Any other page keeps the form's own token, so that it stays the form of that login.
    let csrf = if let HoldReason::LoginChanged = reason { &frame.csrf } else { form.get("csrf") };
    let page = HeldPage {
        heading: reason.heading(),
        text: error.to_string(),
        action: format!(
            "{}{}",
            client.root(),
            request.uri().path_and_query().map_or("/", |uri| uri.as_str())
        ),
        fields: form.carried(&LOGIN_FIELDS),
        csrf: csrf.into(),
        login,
        has_login_changed: matches!(reason, HoldReason::LoginChanged),
        frame,
    };
    reply::form_page(&page, Some(&error))
}
