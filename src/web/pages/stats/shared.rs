//! The report at a share's address, for someone without a login.

use actix_web::http::header::{HeaderName, HeaderValue};
use actix_web::web::{Data, Path};
use actix_web::{HttpRequest, HttpResponse, get};
use askama::Template;

use super::form::StatsForm;
use super::report::Report;
use crate::access::OpenShare;
use crate::app::App;
use crate::error::Result;
use crate::limits::party::Party;
use crate::model::time::parse_zone;
use crate::web::client::{self, Client};
use crate::web::pages::frame::Frame;
use crate::web::reply;
use crate::web::stats_csv::{self, CsvRows};

#[derive(Template)]
#[template(path = "stats/shared.html")]
struct SharedPage {
    frame: Frame,
    report: Report,
    /// The short URL or the tag.
    subject: String,
    is_tag: bool,
    title: Option<String>,
}

#[get("/shared/{secret}")]
pub async fn show_shared(
    request: HttpRequest,
    app: Data<App>,
    secret: Path<String>,
) -> Result<HttpResponse> {
    let open = app.shares.open(&secret).await?;
    // All readers count as the share's owner, so that a crowd cannot hold up other users' reports.
    let readers = client::charge_to(&request, Party::Owner(open.share().terms.owner));
    let mut response = readers.scope(render(Client::new(&request, &app), &open)).await?;
    let robots = HeaderName::from_static("x-robots-tag");
    response.headers_mut().insert(robots, HeaderValue::from_static("noindex, nofollow"));
    Ok(response)
}

async fn render(client: Client<'_>, open: &OpenShare) -> Result<HttpResponse> {
    let Client { request, app } = client;
    let share = open.share();
    let base = client.base();
    let site = app.site.current();
    let mut frame = Frame::for_visitor(client);
    frame.zone = parse_zone(&share.terms.zone)?;
    let mut form = StatsForm::of(request)?;
    form.tag.clear();

    let stats = app.clicks.of_share(open, &site, form.query(&frame.zone)?).await?;
    if form.is_download() {
        return stats_csv::download(app, &base, &stats, open.link(), CsvRows::All);
    }
    let (subject, report) = match open.link() {
        Some(link) => {
            (frame.readable(&base.short_url(&site, link)), Report::of_link(form, stats, link))
        }
        None => (
            share.tag().unwrap_or_default().into(),
            Report::of_many(form, stats, &frame, &base, &site),
        ),
    };
    let title = open.link().and_then(|link| link.title.clone());
    let page = SharedPage { frame, report, subject, is_tag: open.link().is_none(), title };
    reply::form_page(&page, page.report.form.error.as_ref())
}
