//! One link's page: its settings, QR code and earlier targets.

use actix_web::HttpResponse;
use askama::Template;

use super::{Shown, which};
use crate::error::Result;
use crate::link::edit::Edit;
use crate::link::{Link, PastTarget};
use crate::shortener::{Caller, Fields};
use crate::web::body::Form;
use crate::web::pages::frame::viewers_zone;
use crate::web::pages::{Frame, link_form, retry, unknown_action, with_form};
use crate::web::qr::Qr;
use crate::web::reply;
use crate::web::request::Request;

/// Earlier targets on the page; the API has them all.
const SHOWN_HISTORY: usize = 20;

#[derive(Template)]
#[template(path = "links/detail.html")]
struct DetailPage<'a> {
    frame: Frame<'a>,
    form: Form,
    shown: Shown,
    qr: Option<Qr>,
    domains: Vec<(String, String)>,
    former_urls: Vec<String>,
    history: Vec<PastTarget>,
}

pub async fn show(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let link = request.app().shortener.link(&caller, which(request)?).await?;
    let form = untouched(request, &link);
    render(request, &caller, link, form).await
}

fn untouched(request: &Request, link: &Link) -> Form {
    link_form::filled(link, &request.app().shortener.site(), &viewers_zone(request))
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let form = request.form().await?;
    let (shortener, which) = (&request.app().shortener, which(request)?);
    let link = shortener.link(&caller, which).await?;

    let (done, edited) = match form.get("action") {
        "save" => match link_form::changes(&form) {
            Ok(fields) => ("saved", shortener.update(&caller, which, fields).await),
            Err(error) => ("saved", Err(error)),
        },
        "revert" => {
            ("reverted", shortener.update(&caller, which, Fields::url(form.get("url"))).await)
        }
        "delete" => ("deleted", shortener.edit(&caller, which, Edit::Delete).await),
        "restore" => ("restored", shortener.edit(&caller, which, Edit::Restore).await),
        "purge" => ("purged", shortener.edit(&caller, which, Edit::Purge).await),
        _ => return Err(unknown_action()),
    };
    match edited {
        Ok(link) => Ok(reply::see_other(request, &format!("/-/links/{}?done={done}", link.id))),
        Err(error) => {
            let typed = if done == "saved" { form } else { untouched(request, &link) };
            render(request, &caller, link, retry(typed, error)?).await
        }
    }
}

async fn render(
    request: &Request,
    caller: &Caller,
    link: Link,
    form: Form,
) -> Result<HttpResponse> {
    let shortener = &request.app().shortener;
    let (site, frame) = (shortener.site(), Frame::new(request, "links"));
    let mut history = shortener.history(&link).await?;
    history.truncate(SHOWN_HISTORY);
    let former_urls = caller.base.former_urls(&site, &link);
    let shown = Shown::new(link, caller, &site);
    let (qr, domains) = (Qr::new(&shown.short_url).ok(), link_form::domain_choices(&site, caller));
    let page = DetailPage { frame, form, shown, qr, domains, former_urls, history };
    with_form(&page, &page.form)
}
