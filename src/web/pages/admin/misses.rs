//! The unknown keys that people ask for, each with a form that makes it a link.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::Permission;
use crate::app::App;
use crate::error::{Error, Result};
use crate::links::input::LinkInput;
use crate::links::read::LinkRef;
use crate::model::link::address::Address;
use crate::model::miss::{KEPT_DAYS, Miss};
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

const PAGE: &str = "/-/misses";

#[derive(Template)]
#[template(path = "admin/misses.html")]
struct MissesPage {
    frame: Frame,
    form: FormState,
    misses: Vec<MissView>,
}

struct MissView {
    miss: Miss,
    short_url: String,
    /// Empty for the default domain.
    domain: String,
    /// Whether the form that was refused is this one's.
    was_sent: bool,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum MissAction {
    Make(MissForm),
    Dismiss(MissForm),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MissForm {
    key: String,
    domain: String,
    url: String,
}

#[get("/misses")]
pub async fn list_misses(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default()).await
}

#[post("/misses")]
pub async fn deal_with_miss(
    user: PageUser,
    app: Data<App>,
    form: Form<MissAction>,
) -> Result<HttpResponse> {
    user.actor().require(Permission::ManageSite)?;
    let notice = match form.input {
        MissAction::Make(missed) => make(&app, &user, missed).await,
        MissAction::Dismiss(missed) => dismiss(&app, &user, &missed).await,
    };
    match notice {
        Ok(notice) => user.go_with(PAGE, &notice),
        Err(error) => {
            // The list has no place for an error beside its row.
            render(&app, &user, form.state.failed(error.without_field())).await
        }
    }
}

async fn make(
    app: &App,
    user: &PageUser,
    MissForm { key, domain, url }: MissForm,
) -> Result<Notice> {
    if let Some(meant) = user.caller.address_in(&user.site, &url) {
        return add_alias(app, user, &key, &domain, &meant).await;
    }
    let input = LinkInput { key: Some(Some(key)), domain: Some(domain), ..LinkInput::url(url) };
    let made = app.links.create(&user.caller, input).await?;
    Ok(Notice::done(format!("{} is a link now.", made.link.key)))
}

/// A misprint of a link that exists gets that link's rules, and counts in its stats.
async fn add_alias(
    app: &App,
    user: &PageUser,
    key: &str,
    domain: &str,
    meant: &Address,
) -> Result<Notice> {
    let wanted = LinkRef::Key {
        key: &meant.key,
        domain: Some(user.site.host(meant.domain).unwrap_or_default()),
    };
    let link = app.links.get_editable(&user.caller, wanted).await?;
    if link.domain != user.caller.domain(&user.site, Some(domain))? {
        let detail =
            "That link is on another domain, so this key cannot be its alias. Enter its target.";
        return Err(Error::invalid("url", detail));
    }
    app.links.add_alias(&user.caller, &link, key).await?;
    Ok(Notice::done(format!("{key} is an alias of {} now.", link.key)))
}

async fn dismiss(app: &App, user: &PageUser, missed: &MissForm) -> Result<Notice> {
    let domain = user.caller.domain(&user.site, Some(&missed.domain))?;
    let address = Address::typed(domain, &missed.key);
    app.misses
        .dismiss(user.actor(), address.ok_or(Error::malformed("The form names no key."))?)
        .await?;
    Ok(Notice::done("It is off the list until someone asks for it again."))
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let view = |miss: Miss| {
        let Address { domain, ref key } = miss.address;
        let host = user.site.host(domain).unwrap_or_default();
        MissView {
            short_url: user.caller.base.key_url(&user.site, domain, key),
            domain: host.into(),
            was_sent: form.get("key") == key && form.get("domain") == host,
            miss,
        }
    };
    let misses = app.misses.list(user.actor()).await?.into_iter().map(view).collect();
    let page = MissesPage { frame: Frame::new(user, "misses"), form, misses };
    reply::form_page(&page, page.form.error.as_ref())
}
