//! The form that shortens a URL.

use actix_web::middleware::from_fn;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;

use super::frame::Frame;
use super::link_form::{self, LinkForm, OptionFields};
use super::link_view::LinkView;
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::links::create::Shortened;
use crate::web::client::Client;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::{self, Viewer};
use crate::web::qr::Qr;
use crate::web::reply;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage {
    frame: Frame,
    values: LinkForm,
    form: FormState,
    is_open: bool,
    domains: Vec<(String, String)>,
    /// What stands before a key.
    prefix: String,
    made: Option<Made>,
}

struct Made {
    view: LinkView,
    is_new: bool,
    qr: Option<Qr>,
}

impl HomePage {
    /// An option can only be at fault if it has a value.
    fn shows_options(&self) -> bool {
        !self.values.options.are_blank()
    }
}

/// A domain may send its root elsewhere, and does so even if the session cannot be looked up.
#[get("/", wrap = "from_fn(session::identify)")]
pub async fn show_root(
    request: HttpRequest,
    app: Data<App>,
    viewer: Result<Viewer>,
) -> Result<HttpResponse> {
    let site = app.site.current();
    let domain = site.domain(Client::new(&request, &app).host());
    match domain.and_then(|domain| domain.settings.root_url.as_deref()) {
        Some(url) => reply::domain_redirect(url),
        None => render_blank(&app, &viewer?, None),
    }
}

#[get("/new")]
pub async fn show_form(viewer: Viewer, app: Data<App>) -> Result<HttpResponse> {
    render_blank(&app, &viewer, None)
}

#[post("/", wrap = "from_fn(session::identify)")]
pub async fn shorten(viewer: Viewer, app: Data<App>, form: Form<LinkForm>) -> Result<HttpResponse> {
    match create(&app, &viewer, &form).await {
        Ok(made) => render_blank(&app, &viewer, Some(made)),
        Err(error) => render(&app, &viewer, form.input, form.state.failed(error), None),
    }
}

async fn create(app: &App, viewer: &Viewer, form: &Form<LinkForm>) -> Result<Shortened> {
    // The user meant to own this link, and could never change an anonymous one.
    if form.state.has("csrf") && viewer.session.is_none() {
        let detail =
            "Your login has ended, so nothing was shortened. Log in again to own the link.";
        return Err(Error::new(Code::Unauthorized, detail));
    }
    app.links.create(&viewer.caller, form.input.changes()?).await
}

fn render_blank(app: &App, viewer: &Viewer, made: Option<Shortened>) -> Result<HttpResponse> {
    let site = app.site.current();
    let domain = site.host(site.keys_of(&viewer.caller.host)).map(Into::into);
    render(app, viewer, LinkForm { domain, ..LinkForm::default() }, FormState::default(), made)
}

fn render(
    app: &App,
    viewer: &Viewer,
    values: LinkForm,
    form: FormState,
    made: Option<Shortened>,
) -> Result<HttpResponse> {
    let caller = &viewer.caller;
    let site = app.site.current();
    let made = made.map(|Shortened { link, is_new }| {
        let view = LinkView::new(link, caller, &site);
        Made { qr: Qr::new(&view.short_url).ok(), view, is_new }
    });
    let page = HomePage {
        frame: Frame::new(viewer, "new"),
        values,
        form,
        is_open: app.links.may_create(caller.actor),
        domains: link_form::domain_choices(&site, caller),
        prefix: format!("{}{}/", caller.base.authority, caller.base.path),
        made,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
