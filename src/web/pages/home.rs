//! The form that shortens a URL.

use actix_web::HttpResponse;
use askama::Template;

use super::links::Shown;
use super::{Frame, link_form, with_form};
use crate::error::{Code, Error, Result};
use crate::link::user::Actor;
use crate::shortener::{Caller, Shortened};
use crate::web::body::Form;
use crate::web::qr::Qr;
use crate::web::redirect;
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage<'a> {
    frame: Frame<'a>,
    form: Form,
    is_open: bool,
    domains: Vec<(String, String)>,
    /// What stands before a key.
    prefix: String,
    made: Option<Made>,
}

struct Made {
    shown: Shown,
    is_new: bool,
    qr: Option<Qr>,
}

impl HomePage<'_> {
    fn shows_options(&self) -> bool {
        link_form::OPTIONS
            .iter()
            .any(|name| self.form.has(name) || self.form.error_at(name).is_some())
    }
}

/// `/`, which a domain may send elsewhere.
pub async fn root(request: &Request) -> Result<HttpResponse> {
    let site = request.app().shortener.site();
    match site.domain(request.host()).and_then(|domain| domain.settings.root_url.as_deref()) {
        Some(url) => redirect::fallback(url),
        None => form(request).await,
    }
}

pub async fn form(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_caller().await?;
    render(request, &caller, blank(request), None)
}

pub async fn shorten(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_caller().await?;
    let form = request.form().await?;
    let made = match link_form::changes(&form) {
        // The user meant to own this link, and could never change an anonymous one.
        _ if form.has("csrf") && caller.actor == Actor::ANONYMOUS => Err(Error::new(
            Code::Unauthorized,
            "Your login has ended, so nothing was shortened. Log in again to own the link.",
        )),
        Ok(fields) => request.app().shortener.create(&caller, fields).await,
        Err(error) => Err(error),
    };
    match made {
        Ok(made) => render(request, &caller, blank(request), Some(made)),
        Err(error) => render(request, &caller, form.failed(error), None),
    }
}

fn blank(request: &Request) -> Form {
    let site = request.app().shortener.site();
    Form::default().with("domain", site.host(request.domain()).unwrap_or_default())
}

fn render(
    request: &Request,
    caller: &Caller,
    form: Form,
    made: Option<Shortened>,
) -> Result<HttpResponse> {
    let shortener = &request.app().shortener;
    let site = shortener.site();
    let made = made.map(|Shortened { link, is_new }| {
        let shown = Shown::new(link, caller, &site);
        Made { qr: Qr::new(&shown.short_url).ok(), shown, is_new }
    });
    let page = HomePage {
        frame: Frame::new(request, "new"),
        form,
        is_open: caller.actor != Actor::ANONYMOUS || shortener.allows_anonymous(),
        domains: link_form::domain_choices(&site, caller),
        prefix: format!("{}{}/", caller.base.authority, caller.base.path),
        made,
    };
    with_form(&page, &page.form)
}
