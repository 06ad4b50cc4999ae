//! Against abuse: the block list, the switch for anonymous links, and who made those.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use jiff::Timestamp;
use serde::Deserialize;

use crate::access::{Actor, Permission};
use crate::app::App;
use crate::error::Result;
use crate::model::abuse::{AnonymousMaker, MAKERS_KEPT_DAYS};
use crate::model::host;
use crate::model::listing::Filter;
use crate::model::text::links;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::forms::confirm::{self, Confirmation};
use crate::web::pages::frame::Frame;
use crate::web::reply;

const PAGE: &str = "/-/blocks";

#[derive(Template)]
#[template(path = "admin/blocks.html")]
struct BlocksPage {
    frame: Frame,
    form: FormState,
    blocks: Vec<(String, Timestamp)>,
    anonymous: bool,
    /// Whether `--anonymous` overrides the switch.
    is_fixed: bool,
    makers: Vec<AnonymousMaker>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum BlockAction {
    Add(BlockForm),
    Remove(BlockForm),
    /// Allow anonymous links.
    Open,
    Close,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockForm {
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
    let notice = match &form.input {
        BlockAction::Add(typed) => match add(&app, &user, &typed.host, &form.state).await {
            Ok(response) => return Ok(response),
            Err(error) => return render(&app, &user, form.state.retry(error)?).await,
        },
        BlockAction::Remove(typed) => unblock(&app, user.actor(), &typed.host).await,
        BlockAction::Open => set_anonymous(&app, user.actor(), true).await,
        BlockAction::Close => set_anonymous(&app, user.actor(), false).await,
    };
    match notice {
        Ok(notice) => user.go_with(PAGE, &notice),
        Err(error) => render(&app, &user, FormState::retry_row(error)?).await,
    }
}

async fn add(app: &App, user: &PageUser, typed: &str, form: &FormState) -> Result<HttpResponse> {
    let is_more_than_a_host = typed.contains('/');
    match question(app, user, typed, form, PAGE).await? {
        Some(question) if question.stops_links || is_more_than_a_host => {
            question.confirmation.reply()
        }
        _ => user.go_with(PAGE, &block(app, user.actor(), typed).await?),
    }
}

pub(super) struct Question {
    pub confirmation: Confirmation,
    pub stops_links: bool,
}

/// What to ask before a block, unless that is in place or confirmed. The answer goes to `page`.
pub(super) async fn question(
    app: &App,
    user: &PageUser,
    typed: &str,
    form: &FormState,
    page: &str,
) -> Result<Option<Question>> {
    user.actor().require(Permission::ManageSite)?;
    let host = host::parse_name(typed, "host")?;
    if user.site.block_over(&host).is_some() || !confirm::is_wanted(form) {
        return Ok(None);
    }
    let filter = Filter { target_host: Some(host.clone()), ..Filter::default() };
    let count = app.links.count(user.unfocused().actor(), &filter).await?;
    let consequence = format!(
        "A block covers every page of the host and of its subdomains. This one stops {}.",
        links(count)
    );
    let frame = Frame::new(user, "blocks");
    let button = format!("Block {host}");
    let confirmation = Confirmation {
        question: format!("Block all of {host}?"),
        ..Confirmation::new(frame, form.clone(), button, &consequence, page).dangerous()
    };
    Ok(Some(Question { confirmation, stops_links: count > 0 }))
}

pub(super) async fn block(app: &App, actor: &Actor, typed: &str) -> Result<Notice> {
    let host = host::parse_name(typed, "host")?;
    Ok(if app.site.set_block(actor, &host, true).await? {
        Notice::done(format!("{host} is blocked, with its subdomains."))
    } else {
        Notice::warning(format!("{host} was blocked already."))
    })
}

async fn unblock(app: &App, actor: &Actor, typed: &str) -> Result<Notice> {
    let was_listed = app.site.set_block(actor, typed, false).await?;
    let host = host::parse_name(typed, "host")?;
    Ok(match app.site.current().block_over(&host) {
        Some(parent) => Notice::warning(format!(
            "{host} is not on the list now, but stays blocked as a part of {parent}."
        )),
        None if was_listed => Notice::done(format!("{host} is unblocked.")),
        None => Notice::warning(format!("{host} was not blocked.")),
    })
}

async fn set_anonymous(app: &App, actor: &Actor, allowed: bool) -> Result<Notice> {
    app.site.set_anonymous(actor, allowed).await?;
    Ok(Notice::done(if app.site.allows_anonymous() {
        "Anyone who can reach this server can make links."
    } else {
        "Making a link needs a login or a token."
    }))
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let page = BlocksPage {
        frame: Frame::new(user, "blocks"),
        form,
        blocks: app.site.blocks(user.actor()).await?,
        anonymous: app.site.allows_anonymous(),
        is_fixed: app.settings.anonymous.is_some(),
        makers: app.abuse.anonymous_makers(user.actor()).await?,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
