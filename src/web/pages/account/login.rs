//! Logging in and out.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::error::Result;
use crate::model::credential::LoginWay;
use crate::web::extract::form::{self, GuestForm, NoFields};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::Viewer;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "account/login.html")]
struct LoginPage {
    frame: Frame,
    form: FormState,
    has_users: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LoginQuery {
    next: String,
    /// Of a one-time login link.
    token: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LoginForm {
    name: String,
    password: String,
    next: String,
    token: String,
}

/// Only a page of ours, so that a crafted login link leads neither elsewhere nor to a short link.
pub(super) fn next_page(next: &str) -> &str {
    let path = next.split('?').next().unwrap_or_default();
    let is_ours = path.starts_with("/-/")
        && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-".contains(&byte))
        && next.bytes().all(|byte| byte.is_ascii_graphic());
    if is_ours && path != "/-/logout" { next } else { "/-/links" }
}

#[get("/login")]
pub async fn show_login(
    viewer: Viewer,
    app: Data<App>,
    QueryString(query): QueryString<LoginQuery>,
) -> Result<HttpResponse> {
    // Only the form uses a login link up, so that a chat program's preview of it does not.
    if !query.token.is_empty() {
        return render(&app, &viewer, FormState::default().with("token", query.token)).await;
    }
    if viewer.session.is_some() {
        return Ok(viewer.go_to(next_page(&query.next)));
    }
    render(&app, &viewer, FormState::default().with("next", query.next)).await
}

#[post("/login")]
pub async fn log_in(
    viewer: Viewer,
    app: Data<App>,
    form: GuestForm<LoginForm>,
) -> Result<HttpResponse> {
    let LoginForm { name, password, next, token } = &form.input;
    let (user, way) = if token.is_empty() {
        (app.accounts.check_password(name, password, viewer.guesser()).await, LoginWay::Password)
    } else {
        (app.accounts.use_login_link(token).await, LoginWay::Link)
    };
    match user {
        Ok(user) => viewer.log_in(&app, &user, way).await?.set_on(viewer.go_to(next_page(next))),
        Err(error) if error.is_outage() => Err(error),
        Err(error) => render(&app, &viewer, form.state.without(&["token"]).failed(error)).await,
    }
}

/// A page from before the present login can end it too, if the browser vouches for its origin.
#[post("/logout")]
pub async fn log_out(
    viewer: Viewer,
    app: Data<App>,
    sent: GuestForm<NoFields>,
) -> Result<HttpResponse> {
    if form::is_from_our_page(&viewer.request)? != Some(true) {
        form::check_origin_and_token(&viewer.request, &sent.state)?;
    }
    if let Some(session) = &viewer.session {
        app.accounts.end_session(viewer.actor(), &session.secret).await?;
    }
    viewer
        .forget_session()
        .set_on(viewer.go_with("/-/login", &Notice::done("You are logged out."))?)
}

pub(super) async fn render(app: &App, viewer: &Viewer, form: FormState) -> Result<HttpResponse> {
    let has_users = app.accounts.has_users().await?;
    let page = LoginPage { frame: Frame::new(viewer, "login"), form, has_users };
    reply::form_page(&page, page.form.error.as_ref())
}
