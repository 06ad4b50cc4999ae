//! The addresses at which stats are shared: all of them, or those of one link or tag.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::frame::Frame;
use crate::access::{Actor, ReadableLink};
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::links::read::LinkRef;
use crate::model::link::{LinkId, label};
use crate::model::listing::Filter;
use crate::model::owner::Owner;
use crate::model::share::{Share, ShareId, ShareSubject};
use crate::shares::ShareInput;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::{href, reply};

const PAGE: &str = "/-/shares";
const MOST_COUNTED: usize = 10_000;

#[derive(Template)]
#[template(path = "stats/shares.html")]
struct SharesPage {
    frame: Frame,
    form: FormState,
    /// This page's own address.
    action: String,
    /// What a new share would be of.
    link: Option<SharedLink>,
    tag: Option<SharedTag>,
    may_share: bool,
    shares: Vec<ShareView>,
}

struct SharedLink {
    short_url: String,
    is_guarded: bool,
}

struct SharedTag {
    name: String,
    /// Of the links that carry it: those that a share would cover, and those in the user's report.
    covered: usize,
    listed: usize,
}

struct ShareView {
    share: Share,
    url: String,
    /// The short URL of a shared link.
    short_url: Option<String>,
    /// `None` for the user's own.
    owner: Option<Owner>,
    maker: String,
}

#[derive(Deserialize)]
struct SharesQuery {
    link: Option<LinkId>,
    tag: Option<String>,
}

impl SharesQuery {
    fn page(&self) -> String {
        match (self.link, &self.tag) {
            (Some(link), _) => page_of_link(link),
            (None, Some(tag)) => page_of_tag(tag),
            (None, None) => PAGE.into(),
        }
    }
}

pub fn page_of_link(link: LinkId) -> String {
    format!("{PAGE}?link={link}")
}

pub fn page_of_tag(tag: &str) -> String {
    href::with_query(PAGE, [("tag", tag)])
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum ShareAction {
    Add {
        #[serde(default)]
        name: String,
    },
    End {
        #[serde(default)]
        id: String,
    },
}

#[get("/shares")]
pub async fn list_shares(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<SharesQuery>,
) -> Result<HttpResponse> {
    render(&app, &user, &query, FormState::default()).await
}

#[post("/shares")]
pub async fn change_shares(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<SharesQuery>,
    form: Form<ShareAction>,
) -> Result<HttpResponse> {
    let notice = match &form.input {
        ShareAction::Add { name } => add(&app, &user, &query, name).await,
        ShareAction::End { id } => end(&app, &user, id).await,
    };
    match notice {
        Ok(notice) => user.go_with(&query.page(), &notice),
        Err(error) if error.is_at("name") => {
            render(&app, &user, &query, form.state.failed(error)).await
        }
        Err(error) => render(&app, &user, &query, FormState::retry_row(error)?).await,
    }
}

async fn add(app: &App, user: &PageUser, query: &SharesQuery, name: &str) -> Result<Notice> {
    let input = ShareInput { name, zone: user.zone() };
    if let Some(id) = query.link {
        let link = app.links.get_editable(&user.caller, LinkRef::Id(id)).await?;
        app.shares.share_link(user.actor(), &link, input).await?;
    } else {
        let tag = query.tag.as_deref().unwrap_or_default();
        app.shares.share_tag(user.actor(), tag, input).await?;
    }
    Ok(Notice::done("The address is made. Whoever has it sees these stats."))
}

async fn end(app: &App, user: &PageUser, id: &str) -> Result<Notice> {
    let id = id.parse().map_err(|_| Error::malformed("The form names no share."))?;
    match app.shares.end(user.actor(), ShareId(id)).await {
        Ok(()) => Ok(Notice::done("Stopped. That address shows nothing any more.")),
        Err(error) if error.code == Code::NotFound => Ok(Notice::warning(error.detail)),
        Err(error) => Err(error),
    }
}

async fn render(
    app: &App,
    user: &PageUser,
    query: &SharesQuery,
    form: FormState,
) -> Result<HttpResponse> {
    let actor = user.actor();
    let base = &user.caller.base;
    let link = match query.link {
        Some(id) => Some(app.links.get(&user.caller, LinkRef::Id(id)).await?),
        None => None,
    };
    let tag = label::tag(query.tag.as_deref().unwrap_or_default(), "tag")?;
    let owner = link.as_ref().map_or(actor.owner(), |link| link.owner);
    let subject = link
        .as_ref()
        .map(|link| ShareSubject::Link(link.id))
        .or(tag.clone().map(ShareSubject::Tag));
    let shares = match subject {
        Some(subject) => app.shares.list_about(actor, owner, subject).await?,
        None => app.shares.list(actor).await?,
    };

    let named = shares.iter().flat_map(|share| [share.terms.maker.into(), share.terms.owner]);
    let names = app.teams.names(actor, named).await?;
    let view = |share: Share| ShareView {
        url: base.url() + &share.path(),
        short_url: share.address.as_ref().map(|at| base.key_url(&user.site, at.domain, &at.key)),
        owner: names.get(share.terms.owner).filter(|owner| owner.id != actor.id().into()).cloned(),
        maker: names.user(share.terms.maker.into()).unwrap_or_default().into(),
        share,
    };
    let shared_link = |link: &ReadableLink| SharedLink {
        short_url: base.short_url(&user.site, link),
        is_guarded: link.options.guards_target(),
    };
    let tag = match tag.filter(|_| link.is_none()) {
        Some(name) => Some(shared_tag(app, actor, name).await?),
        None => None,
    };
    let frame = Frame::new(user, "shares");
    let page = SharesPage {
        action: frame.href(query.page()),
        frame,
        form,
        link: link.as_ref().map(shared_link),
        tag,
        may_share: actor.require_may_share(owner).is_ok(),
        shares: shares.into_iter().map(view).collect(),
    };
    reply::form_page(&page, page.form.error.as_ref())
}

/// An admin's report may have everyone's links, but a share has those of one owner.
async fn shared_tag(app: &App, actor: &Actor, name: String) -> Result<SharedTag> {
    let filter = Filter { tag: Some(name.clone()), ..Filter::default() };
    let listed = app.links.count_up_to(actor, &filter, MOST_COUNTED).await?;
    let covered = match (actor.focus(), actor.own()) {
        (None, Some(own)) => {
            app.links.count_up_to(&actor.focused_on(own)?, &filter, MOST_COUNTED).await?
        }
        _ => listed,
    };
    Ok(SharedTag { name, covered, listed })
}
