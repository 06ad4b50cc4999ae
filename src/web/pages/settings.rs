//! The page that leads to all settings.

use actix_web::{HttpResponse, get};
use askama::Template;

use super::frame::Frame;
use crate::error::Result;
use crate::web::extract::session::PageUser;
use crate::web::reply;

#[derive(Template)]
#[template(path = "settings/index.html")]
struct SettingsIndex {
    frame: Frame,
}

#[get("/settings")]
pub async fn show_settings(user: PageUser) -> Result<HttpResponse> {
    reply::page(&SettingsIndex { frame: Frame::new(&user, "settings") })
}
