//! QR codes. They hold the short URL and never the target.

use std::fmt::Write;

use actix_web::HttpResponse;
use fast_qr::{ECL, QRBuilder, QRCode};
use serde::Deserialize;

use super::reply;
use super::request::Request;
use crate::error::{Error, Result};
use crate::link::key;
use crate::link::route::Address;
use crate::link::user::Actor;

/// The blank border that scanners need, in modules.
const QUIET: usize = 4;
/// About the width of a PNG, enough for print.
const PIXELS: usize = 1024;

#[derive(Clone, Copy, Default, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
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
        let (size, path) = (self.size(), self.path());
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

    pub fn file(&self, format: Format) -> Result<HttpResponse> {
        Ok(match format {
            Format::Svg => reply::download("qr-code.svg", "image/svg+xml").body(self.svg()),
            Format::Png => reply::download("qr-code.png", "image/png")
                .body(self.png().map_err(Error::internal)?),
        })
    }
}

#[derive(Deserialize)]
struct Download {
    key: String,
    domain: Option<String>,
    #[serde(default)]
    format: Format,
}

/// Open to all, like the link itself, so that an anonymous maker can save the code too.
pub async fn download(request: &Request) -> Result<HttpResponse> {
    let Download { key, domain, format } = request.query()?;
    let (shortener, caller) = (&request.app().shortener, request.caller(Actor::ANONYMOUS));
    let domain = shortener.domain(&caller, domain.as_deref())?;
    let missing = || Error::not_found("No short link has this key.");
    let key = key::to_path(&key).to_string();
    let address = Address::new(domain, &key::from_path(&key).ok_or_else(missing)?);
    let found = shortener.find(address).await?.ok_or_else(missing)?;
    Qr::new(&caller.base.key_url(&shortener.site(), domain, &found.address.key))?.file(format)
}
