//! The page on which a link's QR code is styled and downloaded.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::ReadableLink;
use crate::app::App;
use crate::error::{Error, Result};
use crate::links::aliases;
use crate::links::read::LinkRef;
use crate::model::link::LinkId;
use crate::web::extract::form::{Form, NoFields};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;
use crate::web::qr::{self, QrFormat, SIZES, StyleInput};
use crate::web::{href, reply};

#[derive(Template)]
#[template(path = "links/qr.html")]
struct QrPage {
    frame: Frame,
    form: FormState,
    view: LinkView,
    /// The query of the picture. `None` if the style is refused.
    picture: Option<String>,
    offers_scan_alias: bool,
    /// Whether the short URL names the reader's own machine.
    is_local: bool,
}

#[derive(Default, Deserialize)]
struct QrQuery {
    /// The key to draw, if not the shown one.
    alias: Option<String>,
    color: Option<String>,
    background: Option<String>,
    size: Option<u32>,
    logo: Option<bool>,
    /// Asks for the file.
    format: Option<QrFormat>,
}

#[get("/links/{id}/qr")]
pub async fn show_qr(
    user: PageUser,
    app: Data<App>,
    id: Path<LinkId>,
    QueryString(query): QueryString<QrQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get(&user.caller, LinkRef::Id(*id)).await?;
    render(&app, &user, &link, query, None).await
}

#[post("/links/{id}/qr")]
pub async fn count_scans_apart(
    user: PageUser,
    app: Data<App>,
    id: Path<LinkId>,
    _: Form<NoFields>,
) -> Result<HttpResponse> {
    let link = app.links.get_editable(&user.caller, LinkRef::Id(*id)).await?;
    let alias = match aliases::for_scans(&link) {
        Some(alias) => Ok(alias.to_string()),
        None => app.links.add_scan_alias(&user.caller, &link).await,
    };
    match alias {
        Ok(alias) => {
            let page = href::with_query(&format!("/-/links/{}/qr", link.id), [("alias", &alias)]);
            let notice = format!(
                "This code holds the alias {alias}. The Clicks page lists its scans under Keys."
            );
            user.go_with(&page, &Notice::done(notice))
        }
        Err(error) => render(&app, &user, &link, QrQuery::default(), Some(error)).await,
    }
}

/// `refusal` is that of the alias for scans.
async fn render(
    app: &App,
    user: &PageUser,
    link: &ReadableLink,
    query: QrQuery,
    mut refusal: Option<Error>,
) -> Result<HttpResponse> {
    let view = LinkView::for_heading(app, link, &user.caller).await?;
    let QrQuery { alias, color, background, size, logo, format } = query;
    let alias = alias.as_deref().or(aliases::for_scans(link).map(|alias| alias.as_str()));
    let key = link.key_or_alias(alias).unwrap_or_else(|error| {
        refusal = Some(error);
        &link.key
    });
    let format = format.filter(|_| refusal.is_none());
    let mut form = FormState::default()
        .with("color", color.as_deref().unwrap_or("#000000"))
        .with("background", background.as_deref().unwrap_or("#ffffff"))
        .with("size", size.unwrap_or(1024))
        .with("logo", if logo == Some(true) { "true" } else { "" });
    let style = StyleInput { color, background, size, logo }.check(&user.site.brand);
    // Drawing the code is the only way to learn whether its style fits the key.
    let file = async {
        let short_url = user.caller.base.key_url(&user.site, link.domain, key);
        qr::download(short_url, key, format.unwrap_or_default(), style?).await
    };
    match file.await {
        Ok(file) if format.is_some() => return Ok(file),
        Ok(_) => {}
        Err(error) => form = form.retry(error)?,
    }
    let picture = form.clone().with("key", key).with("domain", &view.domain).encoded();
    let picture = form.error.is_none().then_some(picture);
    if let Some(refusal) = refusal {
        form = form.retry(refusal)?;
    }
    let page = QrPage {
        frame: Frame::new(&user.for_link(link), "links"),
        form: form.with("alias", key),
        offers_scan_alias: view.is_editable
            && link.deleted_at.is_none()
            && aliases::for_scans(link).is_none(),
        is_local: !user.caller.base.is_public() && user.site.host(link.domain).is_none(),
        view,
        picture,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
