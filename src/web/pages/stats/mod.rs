//! The report on one link, and the overview of many.

mod chart;
mod form;
mod map;
mod panels;
mod query;
mod report;
pub mod shared;

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get};
use askama::Template;

use self::form::StatsForm;
use self::report::Report;
use super::frame::Frame;
use super::link_view::LinkView;
use super::shares;
use crate::app::App;
use crate::error::Result;
use crate::links::read::LinkRef;
use crate::model::link::LinkId;
use crate::web::extract::session::PageUser;
use crate::web::reply;
use crate::web::stats_csv::{self, CsvRows};

#[derive(Template)]
#[template(path = "stats/page.html")]
struct StatsPage {
    frame: Frame,
    report: Report,
    /// `None` for the overview.
    view: Option<LinkView>,
    tags: Vec<String>,
    /// The page on which this report is shared, if it can be.
    sharing: Option<String>,
    knows_countries: bool,
}

#[get("/links/{id}/stats")]
pub async fn link_stats(user: PageUser, app: Data<App>, id: Path<LinkId>) -> Result<HttpResponse> {
    let mut form = StatsForm::of(&user.request)?;
    let link = app.links.get(&user.caller, LinkRef::Id(*id)).await?;
    let frame = Frame::new(&user.for_link(&link), "links");
    let stats = app.clicks.of_link(&link, form.query(&frame.zone)?).await?;
    if form.is_download() {
        return stats_csv::download(&app, &user.caller.base, &stats, Some(&link), CsvRows::All);
    }
    let view = LinkView::for_heading(&app, &link, &user.caller).await?;
    let can_be_shared = view.is_editable && link.deleted_at.is_none() && !link.is_banned();
    let page = StatsPage {
        sharing: can_be_shared.then(|| frame.href(shares::page_of_link(link.id))),
        frame,
        report: Report::of_link(form, stats, &link),
        view: Some(view),
        tags: Vec::new(),
        knows_countries: app.settings.knows_countries(),
    };
    reply::form_page(&page, page.report.form.error.as_ref())
}

#[get("/stats")]
pub async fn overview(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    let mut form = StatsForm::of(&user.request)?;
    let frame = Frame::new(&user, "stats");
    let query = form.query(&frame.zone)?;
    let (stats, tags) = tokio::try_join!(
        app.clicks.overview(user.actor(), &form.tag, query),
        app.links.tags(user.actor())
    )?;
    if form.is_download() {
        return stats_csv::download(&app, &user.caller.base, &stats, None, CsvRows::All);
    }
    let can_be_shared = frame.edits_links() && !form.tag.is_empty();
    let page = StatsPage {
        sharing: can_be_shared.then(|| frame.href(shares::page_of_tag(&form.tag))),
        report: Report::of_many(form, stats, &frame, &user.caller.base, &user.site),
        frame,
        view: None,
        tags,
        knows_countries: app.settings.knows_countries(),
    };
    reply::form_page(&page, page.report.form.error.as_ref())
}
