//! Logging in and out.

use actix_web::HttpResponse;
use actix_web::http::Method;
use askama::Template;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::Result;
use crate::web::body::Form;
use crate::web::pages::{Frame, retry, session, with_form};
use crate::web::reply;
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "account/login.html")]
struct LoginPage<'a> {
    frame: Frame<'a>,
    form: Form,
    has_users: bool,
}

/// To the login form, and from there back to the page that was asked for.
pub fn detour(request: &Request) -> HttpResponse {
    let mut next = request.path().to_owned();
    if request.http.method() == Method::GET && !request.http.query_string().is_empty() {
        next = format!("{next}?{}", request.http.query_string());
    }
    reply::see_other(
        request,
        &format!("/-/login?next={}", utf8_percent_encode(&next, NON_ALPHANUMERIC)),
    )
}

/// Only a page of ours, so that a crafted login link leads neither elsewhere nor to a short link.
fn next_page(form: &Form) -> &str {
    let next = form.get("next");
    let path = next.split('?').next().unwrap_or_default();
    let is_ours = path.starts_with("/-/")
        && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-".contains(&byte))
        && next.bytes().all(|byte| byte.is_ascii_graphic());
    if is_ours && path != "/-/logout" { next } else { "/-/links" }
}

pub async fn form(request: &Request) -> Result<HttpResponse> {
    let form = Form::default().with("next", request.query_form()?.get("next"));
    if request.page_caller().await?.actor.require_login().is_ok() {
        return Ok(reply::see_other(request, next_page(&form)));
    }
    render(request, form).await
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let form = request.form().await?;
    let accounts = &request.app().accounts;
    match accounts.check_password(form.get("name"), form.get("password"), request.client()).await {
        Ok(user) => session::start(request, &user, next_page(&form)).await,
        Err(error) if error.is_outage() => Err(error),
        Err(error) => render(request, retry(form, error)?).await,
    }
}

pub async fn log_out(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    request.form().await?;
    let secret = session::secret(request).unwrap_or_default();
    request.app().accounts.end_session(caller.actor.id, &secret).await?;
    session::forget(request, "/-/login?done=logged-out")
}

async fn render(request: &Request, form: Form) -> Result<HttpResponse> {
    let has_users = request.app().accounts.has_users().await?;
    let page = LoginPage { frame: Frame::new(request, "login"), form, has_users };
    with_form(&page, &page.form)
}
