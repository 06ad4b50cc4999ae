//! The page on which a link's QR code is styled and downloaded.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::error::Result;
use crate::links::read::LinkRef;
use crate::model::link::LinkId;
use crate::web::extract::form_state::FormState;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;
use crate::web::qr::{self, QrFormat, SIZES, StyleInput};
use crate::web::reply;

#[derive(Template)]
#[template(path = "links/qr.html")]
struct QrPage {
    frame: Frame,
    form: FormState,
    view: LinkView,
    /// The query of the picture. `None` if the style is refused.
    picture: Option<String>,
}

#[derive(Deserialize)]
struct QrQuery {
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
    let view = LinkView::for_heading(&app, &link, &user.caller).await?;
    let QrQuery { color, background, size, logo, format } = query;
    let mut form = FormState::default()
        .with("color", color.as_deref().unwrap_or("#000000"))
        .with("background", background.as_deref().unwrap_or("#ffffff"))
        .with("size", size.unwrap_or(1024))
        .with("logo", if logo == Some(true) { "true" } else { "" });
    let style = StyleInput { color, background, size, logo }.check(&user.site.brand);
    // Drawing the code is the only way to learn whether its style fits the key.
    let file = async {
        qr::download(view.short_url.clone(), &link.key, format.unwrap_or_default(), style?).await
    };
    match file.await {
        Ok(file) if format.is_some() => return Ok(file),
        Ok(_) => {}
        Err(error) => form = form.retry(error)?,
    }
    let picture = form.clone().with("key", &link.key).with("domain", &view.domain).encoded()?;
    let picture = form.error.is_none().then_some(picture);
    let page = QrPage { frame: Frame::new(&user.about(&link), "links"), form, view, picture };
    reply::form_page(&page, page.form.error.as_ref())
}
