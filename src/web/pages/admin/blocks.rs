//! Against abuse: the block list, and the switch for anonymous links.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use jiff::Timestamp;
use serde::Deserialize;

use crate::app::App;
use crate::error::Result;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::notice::Notice;
use crate::web::reply;

#[derive(Template)]
#[template(path = "admin/blocks.html")]
struct BlocksPage {
    frame: Frame,
    form: FormState,
    blocks: Vec<(String, Timestamp)>,
    anonymous: bool,
    /// Whether `--anonymous` overrides the switch.
    is_fixed: bool,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum BlockAction {
    Add(Block),
    Remove(Block),
    /// Allow anonymous links.
    Open,
    Close,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    host: String,
}

#[get("/blocks")]
pub async fn list_blocks(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default()).await
}

#[post("/blocks")]
pub async fn change_blocks(
    user: PageUser,
    app: Data<App>,
    form: Form<BlockAction>,
) -> Result<HttpResponse> {
    let actor = user.actor();
    let site = &app.site;
    let (changed, notice) = match &form.input {
        BlockAction::Add(block) => (site.set_block(actor, &block.host, true).await, Notice::Added),
        BlockAction::Remove(block) => {
            (site.set_block(actor, &block.host, false).await, Notice::Removed)
        }
        BlockAction::Open => (site.set_anonymous(actor, true).await, Notice::Saved),
        BlockAction::Close => (site.set_anonymous(actor, false).await, Notice::Saved),
    };
    match (changed, form.input) {
        (Ok(()), _) => Ok(user.go_to(&notice.on("/-/blocks"))),
        (Err(error), BlockAction::Add(_)) => render(&app, &user, form.state.retry(error)?).await,
        (Err(error), _) => render(&app, &user, FormState::retry_row(error)?).await,
    }
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let page = BlocksPage {
        frame: Frame::new(user, "blocks"),
        form,
        blocks: app.site.blocks(user.actor()).await?,
        anonymous: app.site.allows_anonymous(),
        is_fixed: app.settings.anonymous.is_some(),
    };
    reply::form_page(&page, page.form.error.as_ref())
}
