//! Shortening from elsewhere: the page that offers the ways, and the web app's manifest.

use actix_web::http::StatusCode;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, get};
use askama::Template;
use serde_json::{Value, json};

use super::account::token_uses;
use super::frame::Frame;
use crate::app::App;
use crate::error::Result;
use crate::web::client::Client;
use crate::web::extract::focus;
use crate::web::extract::session::PageUser;
use crate::web::{assets, reply};

#[derive(Template)]
#[template(path = "settings/tools.html")]
struct ToolsPage {
    frame: Frame,
    base_url: String,
    bookmarklet: String,
}

impl ToolsPage {
    fn snowlink_line(&self) -> String {
        format!("snowlink shorten https://example.com/ --server {}", self.base_url)
    }

    fn curl_line(&self) -> String {
        token_uses::curl_to_shorten("$SNOWLINK_TOKEN", &self.base_url)
    }
}

#[get("/tools")]
pub async fn show_tools(user: PageUser) -> Result<HttpResponse> {
    let base_url = user.caller.base.url();
    let form = base_url.clone() + &focus::address("/-/new", user.actor().focus());
    reply::page(&ToolsPage {
        frame: Frame::new(&user, "tools"),
        base_url,
        bookmarklet: bookmarklet(&form),
    })
}

/// Opens `form` in a new tab, filled in for the page that the user is on.
fn bookmarklet(form: &str) -> String {
    let start = Value::from(format!("{form}{}", if form.contains('?') { '&' } else { '?' }));
    let script = format!(
        "void(open({start}+new URLSearchParams({{url:location.href,title:document.title}}),'_blank','noopener'))"
    );
    // A browser decodes the address before it runs it.
    format!("javascript:{}", script.replace('%', "%25"))
}

/// With it a phone can install the site, and offer it wherever a link is shared.
#[get("/-/manifest.webmanifest")]
pub async fn manifest(request: HttpRequest, app: Data<App>) -> HttpResponse {
    let pages = format!("{}/-/", Client::new(&request, &app).root());
    let icon = |asset: &assets::Asset, sizes| {
        let src = format!("{pages}assets/{}", asset.name);
        json!({"src": src, "type": asset.content_type, "sizes": sizes})
    };
    let manifest = json!({
        "name": app.site.peek().brand.name(),
        "start_url": format!("{pages}new"),
        // Short links lie outside it, and so never open in the app.
        "scope": pages,
        "display": "standalone",
        "icons": [icon(&assets::APP_ICON, "512x512"), icon(&assets::ICON, "any")],
        "share_target": {
            "action": format!("{pages}new"),
            "method": "GET",
            "enctype": "application/x-www-form-urlencoded",
            "params": {"url": "url", "title": "title", "text": "text"},
        },
    });
    reply::private(StatusCode::OK).content_type("application/manifest+json").json(manifest)
}
