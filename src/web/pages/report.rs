//! The form on which anyone can report a link to the admins.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::frame::Frame;
use crate::app::App;
use crate::error::{Error, Result};
use crate::model::abuse::MAX_REASON_CHARS;
use crate::model::link::address::Address;
use crate::model::link::key;
use crate::web::extract::form::GuestForm;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::Viewer;
use crate::web::reply;

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage {
    frame: Frame,
    form: FormState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReportForm {
    /// The short URL, or its key alone.
    url: String,
    reason: String,
}

#[get("/report")]
pub async fn show_report_form(
    viewer: Viewer,
    QueryString(report): QueryString<ReportForm>,
) -> Result<HttpResponse> {
    render(&viewer, FormState::default().with("url", report.url))
}

#[post("/report")]
pub async fn send_report(
    viewer: Viewer,
    app: Data<App>,
    form: GuestForm<ReportForm>,
) -> Result<HttpResponse> {
    match store(&app, &viewer, &form.input).await {
        Ok(()) => viewer.go_with(
            "/-/report",
            &Notice::done("Thank you. The link is reported to this site's admins."),
        ),
        Err(error) => render(&viewer, form.state.failed(error)),
    }
}

async fn store(app: &App, viewer: &Viewer, report: &ReportForm) -> Result<()> {
    let Viewer { caller, site, .. } = viewer;
    let typed = report.url.trim();
    let as_key = || Address::from_path(site.keys_of(&caller.host), typed.trim_start_matches('/'));
    let unknown = || Error::invalid("url", "This site has no such short link. Check its spelling.");
    let address = caller.address_in(site, typed).or_else(as_key).ok_or_else(unknown)?;
    let path = key::to_path(&address.key).to_string();
    let found = app.visits.find_path(address.domain, &path).await?.ok_or_else(unknown)?;
    app.abuse.report(caller, &found.link, &report.reason).await
}

fn render(viewer: &Viewer, form: FormState) -> Result<HttpResponse> {
    let page = ReportPage { frame: Frame::new(viewer, "report"), form };
    reply::form_page(&page, page.form.error.as_ref())
}
