//! QR codes. They hold the short URL and never the target.

use std::fmt::Write;

use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, get};
use fast_qr::{ECL, QRBuilder, QRCode};
use serde::Deserialize;

use super::client::Client;
use super::extract::query::QueryString;
use super::{heavy, reply};
use crate::access::Actor;
use crate::app::App;
use crate::error::{Error, Result};
use crate::model::link::address::Address;

/// The blank border that scanners need, in modules.
const QUIET: usize = 4;
/// About the width of a PNG, enough for print.
const PIXELS: usize = 1024;

#[derive(Clone, Copy, Default, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum QrFormat {
    #[default]
    Svg,
    Png,
}

pub struct Qr(QRCode);

impl Qr {
    pub fn new(short_url: &str) -> Result<Self> {
        let build = |level| QRBuilder::new(short_url).ecl(level).build();
        let code = build(ECL::M).or_else(|_| build(ECL::L));
        code.map(Self).map_err(|_| Error::invalid("key", "This key is too long for a QR code."))
    }

    /// The width in modules, border included.
    pub fn size(&self) -> usize {
        self.0.size + 2 * QUIET
    }

    fn is_dark(&self, x: usize, y: usize) -> bool {
        let inside = QUIET..QUIET + self.0.size;
        inside.contains(&x) && inside.contains(&y) && self.0[y - QUIET][x - QUIET].value()
    }

    /// The dark modules as SVG path data.
    pub fn path(&self) -> String {
        let mut path = String::new();
        for y in 0..self.size() {
            for x in (0..self.size()).filter(|&x| self.is_dark(x, y)) {
                let _ = write!(path, "M{x} {y}h1v1h-1z");
            }
        }
        path
    }

    fn svg(&self) -> String {
        let size = self.size();
        let path = self.path();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {size} {size}\" \
             shape-rendering=\"crispEdges\"><path fill=\"#fff\" d=\"M0 0h{size}v{size}H0z\"/>\
             <path d=\"{path}\"/></svg>"
        )
    }

    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        // A module is a whole number of bytes wide, at one bit a pixel.
        let bytes = (PIXELS / 8).div_ceil(self.size());
        let mut pixels = Vec::new();
        for y in 0..self.size() {
            let module = |x| std::iter::repeat_n(if self.is_dark(x, y) { 0 } else { 0xff }, bytes);
            pixels.extend((0..self.size()).flat_map(module).collect::<Vec<u8>>().repeat(bytes * 8));
        }
        let width = u32::try_from(self.size() * bytes * 8).unwrap_or_default();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, width);
        encoder.set_depth(png::BitDepth::One);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }
}

pub async fn file(short_url: String, format: QrFormat) -> Result<HttpResponse> {
    let draw = move || {
        let code = Qr::new(&short_url)?;
        match format {
            QrFormat::Svg => Ok(code.svg().into_bytes()),
            QrFormat::Png => code.png().map_err(Error::internal),
        }
    };
    let mut response = match format {
        QrFormat::Svg => reply::download("qr-code.svg", "image/svg+xml"),
        QrFormat::Png => reply::download("qr-code.png", "image/png"),
    };
    Ok(response.body(heavy::run(draw).await?))
}

#[derive(Deserialize)]
struct Download {
    key: String,
    domain: Option<String>,
    #[serde(default)]
    format: QrFormat,
}

/// Open to all, like the link itself, so that an anonymous maker can save the code too.
#[get("/-/qr")]
pub async fn download_qr(
    request: HttpRequest,
    app: Data<App>,
    QueryString(query): QueryString<Download>,
) -> Result<HttpResponse> {
    let caller = Client::new(&request, &app).caller(Actor::ANONYMOUS);
    let site = app.site.current();
    let domain = caller.domain(&site, query.domain.as_deref())?;
    let missing = || Error::not_found("No short link has this key.");
    let address = Address::typed(domain, &query.key).ok_or_else(missing)?;
    let found = app.visits.find(address).await?.ok_or_else(missing)?;
    file(caller.base.key_url(&site, domain, &found.address.key), query.format).await
}
