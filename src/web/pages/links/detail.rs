//! One link's page: its settings, QR code and earlier targets.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::{EditableLink, ReadableLink};
use crate::app::App;
use crate::caller::Caller;
use crate::error::Result;
use crate::links::input::LinkInput;
use crate::links::read::LinkRef;
use crate::model::link::edit::Edit;
use crate::model::link::{Link, LinkId, PastTarget};
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_form::{self, LinkForm, OptionFields};
use crate::web::pages::link_view::LinkView;
use crate::web::pages::notice::Notice;
use crate::web::qr::Qr;
use crate::web::reply;

/// Earlier targets on the page; the API has them all.
const SHOWN_HISTORY: usize = 20;

#[derive(Template)]
#[template(path = "links/detail.html")]
struct DetailPage {
    frame: Frame,
    values: LinkForm,
    form: FormState,
    view: LinkView,
    qr: Option<Qr>,
    domains: Vec<(String, String)>,
    former_urls: Vec<String>,
    history: Vec<PastTarget>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum LinkAction {
    Save(Box<LinkForm>),
    Revert {
        #[serde(default)]
        url: String,
    },
    Delete,
    Restore,
    Purge,
    #[serde(rename = "erase-clicks")]
    EraseClicks,
}

#[get("/links/{id}")]
pub async fn show_link(user: PageUser, app: Data<App>, id: Path<LinkId>) -> Result<HttpResponse> {
    let link = app.links.get(&user.caller, LinkRef::Id(*id)).await?;
    render(&app, &user, &link, None, FormState::default()).await
}

#[post("/links/{id}")]
pub async fn change_link(
    user: PageUser,
    app: Data<App>,
    id: Path<LinkId>,
    form: Form<LinkAction>,
) -> Result<HttpResponse> {
    let link = app.links.get_editable(&user.caller, LinkRef::Id(*id)).await?;
    match apply(&app, &user.caller, &link, &form.input).await {
        Ok(notice) => Ok(user.go_to(&notice.on(&format!("/-/links/{}", link.id)))),
        Err(error) => {
            let typed = match form.input {
                LinkAction::Save(typed) => Some(*typed),
                _ => None,
            };
            render(&app, &user, &link, typed, form.state.retry(error)?).await
        }
    }
}

async fn apply(
    app: &App,
    caller: &Caller,
    link: &EditableLink,
    action: &LinkAction,
) -> Result<Notice> {
    let links = &app.links;
    let (edited, notice) = match action {
        LinkAction::Save(typed) => {
            (links.update(caller, link, typed.changes()?).await, Notice::Saved)
        }
        LinkAction::Revert { url } => {
            (links.update(caller, link, LinkInput::url(url)).await, Notice::Reverted)
        }
        LinkAction::Delete => (links.edit(link, Edit::Delete).await, Notice::Deleted),
        LinkAction::Restore => (links.edit(link, Edit::Restore).await, Notice::Restored),
        LinkAction::Purge => (links.edit(link, Edit::Purge).await, Notice::Purged),
        LinkAction::EraseClicks => return app.clicks.erase(link).await.map(|()| Notice::Erased),
    };
    edited.map(|_| notice)
}

/// Without `typed` values, the form shows the link as it is.
async fn render(
    app: &App,
    user: &PageUser,
    link: &ReadableLink,
    typed: Option<LinkForm>,
    form: FormState,
) -> Result<HttpResponse> {
    let caller = &user.caller;
    let site = app.site.current();
    let mut history = app.links.past(link).next_targets().await?.items;
    history.truncate(SHOWN_HISTORY);
    let view = LinkView::new(Link::clone(link), caller, &site);
    let page = DetailPage {
        frame: Frame::new(user, "links"),
        values: typed.map_or_else(|| LinkForm::of(link, &site, &user.zone()), Ok)?,
        form,
        qr: Qr::new(&view.short_url).ok(),
        view,
        domains: link_form::domain_choices(&site, caller),
        former_urls: caller.base.former_urls(&site, link),
        history,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
