//! Against abuse: the block list, and the switch for anonymous links.

use actix_web::HttpResponse;
use askama::Template;
use jiff::Timestamp;

use super::retry_row;
use crate::error::Result;
use crate::link::user::Actor;
use crate::web::body::Form;
use crate::web::pages::{Frame, unknown_action, with_form};
use crate::web::reply;
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "admin/blocks.html")]
struct BlocksPage<'a> {
    frame: Frame<'a>,
    form: Form,
    blocks: Vec<(String, Timestamp)>,
    anonymous: bool,
    /// Whether `--anonymous` overrides the switch.
    is_fixed: bool,
}

pub async fn list(request: &Request) -> Result<HttpResponse> {
    render(request, request.page_user().await?.actor, Form::default()).await
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let actor = request.page_user().await?.actor;
    let form = request.form().await?;
    let shortener = &request.app().shortener;
    let changed = match form.get("action") {
        "add" => shortener.set_block(actor, form.get("host"), true).await.map(|()| "added"),
        "remove" => shortener.set_block(actor, form.get("host"), false).await.map(|()| "removed"),
        action @ ("open" | "close") => {
            shortener.set_anonymous(actor, action == "open").await.map(|()| "saved")
        }
        _ => Err(unknown_action()),
    };
    match changed {
        Ok(done) => Ok(reply::see_other(request, &format!("/-/blocks?done={done}"))),
        Err(error) => render(request, actor, retry_row(form, error)?).await,
    }
}

async fn render(request: &Request, actor: Actor, form: Form) -> Result<HttpResponse> {
    let shortener = &request.app().shortener;
    let page = BlocksPage {
        frame: Frame::new(request, "blocks"),
        form,
        blocks: shortener.blocks(actor).await?,
        anonymous: shortener.allows_anonymous(),
        is_fixed: shortener.policy.anonymous.is_some(),
    };
    with_form(&page, &page.form)
}
