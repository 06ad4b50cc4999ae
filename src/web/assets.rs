//! The style sheet, script and icon. They are inside the binary, under names that change with
//! their content, so browsers may keep them for good.

use std::sync::LazyLock;

use actix_web::http::header;
use actix_web::web::{Data, Path, ServiceConfig};
use actix_web::{HttpResponse, get};

use crate::app::App;
use crate::error::{Error, Result};
use crate::secret;

pub struct Asset {
    pub name: String,
    content_type: &'static str,
    content: &'static str,
}

impl Asset {
    fn new(extension: &str, content_type: &'static str, content: &'static str) -> Self {
        let name = format!("snowlink-{}.{extension}", &secret::digest(content)[..12]);
        Self { name, content_type, content }
    }

    fn response(&self, cache_control: &'static str) -> HttpResponse {
        HttpResponse::Ok()
            .content_type(self.content_type)
            .insert_header((header::CACHE_CONTROL, cache_control))
            .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .body(self.content)
    }
}

pub static STYLE: LazyLock<Asset> = LazyLock::new(|| {
    let sheets = concat!(
        include_str!("../../static/base.css"),
        include_str!("../../static/components.css"),
        include_str!("../../static/pages.css"),
    );
    Asset::new("css", "text/css; charset=utf-8", sheets)
});
pub static SCRIPT: LazyLock<Asset> = LazyLock::new(|| {
    Asset::new("js", "text/javascript; charset=utf-8", include_str!("../../static/app.js"))
});
pub static ICON: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("svg", "image/svg+xml", include_str!("../../static/icon.svg")));

pub fn routes(config: &mut ServiceConfig) {
    config.service(serve_asset).service(favicon).service(robots);
}

#[get("/-/assets/{name}")]
async fn serve_asset(wanted: Path<String>) -> Result<HttpResponse> {
    let extension = |name: &str| name.rsplit_once('.').map(|(_, end)| end.to_owned());
    let assets = [&*STYLE, &*SCRIPT, &*ICON];
    match assets.into_iter().find(|asset| extension(&asset.name) == extension(&wanted)) {
        Some(asset) if asset.name == *wanted => {
            Ok(asset.response("public, max-age=31536000, immutable"))
        }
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
