//! The style sheet, script and icons, which are inside the binary, and the site's logo and colour.
//! Their names change with their content, so browsers may keep them for good.

use std::sync::LazyLock;

use actix_web::body::MessageBody;
use actix_web::http::header;
use actix_web::web::{Bytes, Data, Path, ServiceConfig};
use actix_web::{HttpResponse, get};

use crate::app::App;
use crate::error::{Error, Result};
use crate::model::brand::Logo;
use crate::model::color::Color;
use crate::secret;

const CSS: &str = "text/css; charset=utf-8";
const IMMUTABLE: &str = "public, max-age=31536000, immutable";

pub struct Asset {
    pub name: String,
    pub content_type: &'static str,
    content: &'static [u8],
}

impl Asset {
    fn new(extension: &str, content_type: &'static str, content: &'static [u8]) -> Self {
        let name = format!("snowlink-{}.{extension}", &secret::digest(content)[..12]);
        Self { name, content_type, content }
    }

    fn response(&self, cache_control: &'static str) -> HttpResponse {
        file(self.content_type, cache_control, self.content)
    }
}

fn file(content_type: &str, cache_control: &str, body: impl MessageBody + 'static) -> HttpResponse {
    HttpResponse::Ok()
        .content_type(content_type)
        .insert_header((header::CACHE_CONTROL, cache_control))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .body(body)
}

pub static STYLE: LazyLock<Asset> = LazyLock::new(|| {
    let sheets = concat!(
        include_str!("../../static/base.css"),
        include_str!("../../static/frame.css"),
        include_str!("../../static/controls.css"),
        include_str!("../../static/components.css"),
        include_str!("../../static/public.css"),
        include_str!("../../static/list.css"),
        include_str!("../../static/editor.css"),
        include_str!("../../static/rules.css"),
        include_str!("../../static/stats.css"),
        include_str!("../../static/settings.css"),
        include_str!("../../static/print.css"),
    );
    Asset::new("css", CSS, sheets.as_bytes())
});
pub static SCRIPT: LazyLock<Asset> = LazyLock::new(|| {
    let scripts = concat!(
        include_str!("../../static/app.js"),
        include_str!("../../static/forms.js"),
        include_str!("../../static/editor.js"),
        include_str!("../../static/list.js"),
        include_str!("../../static/stats.js"),
        include_str!("../../static/names.js"),
    );
    Asset::new("js", "text/javascript; charset=utf-8", scripts.as_bytes())
});
pub static ICON: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("svg", "image/svg+xml", include_bytes!("../../static/icon.svg")));
/// The same at 512 pixels, for phones.
pub static APP_ICON: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("png", "image/png", include_bytes!("../../static/icon.png")));

pub fn logo_name(logo: &Logo) -> String {
    format!("logo-{}.png", logo.version)
}

pub fn color_name(color: Color) -> String {
    format!("color-{}.css", hex::encode(color.0))
}

/// The content security policy allows no inline style, so a colour needs a file.
fn color_sheet(name: &str) -> Option<HttpResponse> {
    let color = Color::parse(name.strip_prefix("color-")?.strip_suffix(".css")?, "color").ok()?;
    let sheet = format!(":root {{ --brand: {color}; --on-brand: {}; }}\n", color.for_text());
    Some(file(CSS, IMMUTABLE, sheet))
}

fn logo_file(app: &App, name: &str) -> Option<HttpResponse> {
    let logo = app.site.peek().brand.logo.clone().filter(|_| name.starts_with("logo-"))?;
    // A page from another node may name a logo that this one has not seen yet.
    let cache_control = if name == logo_name(&logo) { IMMUTABLE } else { "no-store" };
    Some(file("image/png", cache_control, Bytes::from_owner(logo.png)))
}

pub fn routes(config: &mut ServiceConfig) {
    config.service(serve_asset).service(favicon).service(robots);
}

#[get("/-/assets/{name}")]
async fn serve_asset(app: Data<App>, wanted: Path<String>) -> Result<HttpResponse> {
    if let Some(response) = color_sheet(&wanted).or_else(|| logo_file(&app, &wanted)) {
        return Ok(response);
    }
    let extension = |name: &str| name.rsplit_once('.').map(|(_, end)| end.to_owned());
    let assets = [&*STYLE, &*SCRIPT, &*ICON, &*APP_ICON];
    match assets.into_iter().find(|asset| extension(&asset.name) == extension(&wanted)) {
        Some(asset) if asset.name == *wanted => Ok(asset.response(IMMUTABLE)),
        // During an upgrade, a page from one node may ask another for its own version.
        Some(asset) if wanted.starts_with("snowlink-") => Ok(asset.response("no-store")),
        _ => Err(Error::not_found("There is no such file.")),
    }
}

#[get("/favicon.ico")]
async fn favicon() -> HttpResponse {
    ICON.response("public, max-age=86400")
}

/// Links stay open to crawlers, since link previews obey this file too.
#[get("/robots.txt")]
async fn robots(app: Data<App>) -> HttpResponse {
    let root = app.settings.base().path;
    HttpResponse::Ok()
        .content_type("text/plain; charset=utf-8")
        .body(format!("User-agent: *\nDisallow: {root}/-/\nDisallow: {root}/api/\n"))
}
