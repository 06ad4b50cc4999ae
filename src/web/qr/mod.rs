//! QR codes as files. They hold the short URL and never the target.

mod code;
mod style;

use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, get};
use serde::Deserialize;

use self::code::Qr;
pub use self::style::{SIZES, Style, StyleInput};
use super::client::Client;
use super::extract::query::QueryString;
use super::{heavy, reply};
use crate::access::Actor;
use crate::app::App;
use crate::error::{Error, Result};
use crate::model::link::address::Address;

#[derive(Clone, Copy, Default, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum QrFormat {
    #[default]
    Svg,
    Png,
}

/// For a page to draw.
pub struct InlineQr {
    pub size: u32,
    pub path: String,
}

/// `None` if the URL is too long or the server too busy. The page is of use without it.
pub async fn inline(short_url: String) -> Option<InlineQr> {
    let draw = move || Qr::new(&short_url).map(|qr| InlineQr { size: qr.size(), path: qr.path() });
    heavy::run(draw).await.ok()
}

/// The file is named after `key`.
pub async fn download(
    short_url: String,
    key: &str,
    format: QrFormat,
    style: Style,
) -> Result<HttpResponse> {
    let draw = move || {
        let code = Qr::styled(&short_url, &style)?;
        match format {
            QrFormat::Svg => Ok(code.svg(&style).into_bytes()),
            QrFormat::Png => code.png(&style),
        }
    };
    let mut response = match format {
        QrFormat::Svg => reply::download(&format!("{key}.svg"), "image/svg+xml"),
        QrFormat::Png => reply::download(&format!("{key}.png"), "image/png"),
    };
    Ok(response.body(heavy::run(draw).await?))
}

#[derive(Deserialize)]
struct QrQuery {
    key: String,
    domain: Option<String>,
    #[serde(default)]
    format: QrFormat,
    color: Option<String>,
    background: Option<String>,
    size: Option<u32>,
    logo: Option<bool>,
}

/// Open to all, like the link itself, so that an anonymous maker can save the code too.
#[get("/-/qr")]
pub async fn download_qr(
    request: HttpRequest,
    app: Data<App>,
    QueryString(query): QueryString<QrQuery>,
) -> Result<HttpResponse> {
    let QrQuery { key, domain, format, color, background, size, logo } = query;
    let caller = Client::new(&request, &app).caller(Actor::ANONYMOUS);
    let site = app.site.current();
    let style = StyleInput { color, background, size, logo }.check(&site.brand)?;
    let domain = caller.domain(&site, domain.as_deref())?;
    let missing = || Error::not_found("No short link has this key.");
    let address = Address::typed(domain, &key).ok_or_else(missing)?;
    let key = app.visits.find(address).await?.ok_or_else(missing)?.address.key;
    download(caller.base.key_url(&site, domain, &key), &key, format, style).await
}
