//! One link's page: its settings, QR code and earlier targets.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::{EditableLink, Permission, ReadableLink};
use crate::activity::ActivityPage;
use crate::app::App;
use crate::error::{Code, Result};
use crate::links::aliases;
use crate::links::input::LinkInput;
use crate::links::read::LinkRef;
use crate::model::link::ban;
use crate::model::link::edit::Edit;
use crate::model::link::{Link, LinkId, PastTarget};
use crate::model::owner::OwnerId;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_form::{self, LinkForm, OptionFields};
use crate::web::pages::link_view::{self, LinkView};
use crate::web::pages::owner_menu;
use crate::web::pages::select_option::SelectOption;
use crate::web::qr::{self, InlineQr};
use crate::web::reply;

/// Earlier targets on the page; the API has them all.
const SHOWN_HISTORY: usize = 20;
const SHOWN_EVENTS: u16 = 5;

#[derive(Template)]
#[template(path = "links/detail.html")]
struct DetailPage {
    frame: Frame,
    values: LinkForm,
    form: FormState,
    view: LinkView,
    qr: Option<InlineQr>,
    /// The key that the code holds.
    qr_key: String,
    domains: Vec<SelectOption>,
    tags_in_use: Vec<String>,
    /// Whether the form shows what was typed, and not the link as it is.
    is_retyped: bool,
    former_urls: Vec<String>,
    history: Vec<PastTarget>,
    activity: ActivityPage,
    destinations: Vec<SelectOption>,
}

impl DetailPage {
    /// An admin is not offered to ban a link that they made for themselves.
    fn offers_ban(&self) -> bool {
        let LinkView { link, owner, .. } = &self.view;
        let is_someone_elses = owner.is_some() || link.owner == OwnerId::NOBODY;
        self.frame.bans_links() && !link.is_banned() && is_someone_elses
    }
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
    Move {
        #[serde(default)]
        destination: String,
    },
    Ban {
        #[serde(default)]
        reason: String,
    },
    Unban,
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
    let Form { input: mut action, state } = form;
    let link = match app.links.get_editable(&user.caller, LinkRef::Id(*id)).await {
        // The form was opened before a ban, or before its user became a viewer.
        Err(refusal) if refusal.code == Code::Forbidden => {
            let link = app.links.get(&user.caller, LinkRef::Id(*id)).await?;
            return render(&app, &user, &link, None, state.failed(refusal)).await;
        }
        link => link?,
    };
    match apply(&app, &user, &link, &mut action, &state).await {
        Ok(notice) => user.go_with(&format!("/-/links/{}", link.id), &notice),
        Err(error) => {
            let (typed, error) = match action {
                LinkAction::Save(typed) => (Some(*typed), error),
                _ => (None, error.without_field()),
            };
            render(&app, &user, &link, typed, state.retry(error)?).await
        }
    }
}

async fn apply(
    app: &App,
    user: &PageUser,
    link: &EditableLink,
    action: &mut LinkAction,
    sent: &FormState,
) -> Result<Notice> {
    let links = &app.links;
    let actor = user.actor();
    let with_state = |text: &str, link: Link| link_view::notice(text, &link, &user.site);
    Ok(match action {
        LinkAction::Save(typed) => with_state("Saved.", save(app, user, link, typed, sent).await?),
        LinkAction::Revert { url } => {
            let edited = links.update(&user.caller, link, LinkInput::url(url.as_str())).await?;
            with_state("The link has its earlier target again.", edited)
        }
        LinkAction::Restore => {
            with_state("The link is restored.", links.edit(actor, link, Edit::Restore).await?)
        }
        LinkAction::Delete if link.is_purged() => {
            Notice::warning("The link had been purged before.")
        }
        LinkAction::Delete => {
            links.edit(actor, link, Edit::Delete).await?;
            Notice::done("Deleted. Visitors now see that the link is gone; you can restore it.")
        }
        LinkAction::Purge if link.deleted_at.is_none() => {
            Notice::warning("Nothing was purged, because the link has been restored meanwhile.")
        }
        LinkAction::Purge => {
            links.edit(actor, link, Edit::Purge).await?;
            Notice::done("Purged. Only the key is left, and it stays taken.")
        }
        LinkAction::EraseClicks => {
            app.clicks.erase(actor.as_editor(app.site.current()), link).await?;
            Notice::done("The link's clicks are erased, from the overviews too.")
        }
        LinkAction::Move { destination } => {
            let to = owner_menu::destination(app, actor, destination).await?;
            links.edit(actor, link, Edit::Move(to)).await?;
            Notice::done(format!(
                "The link belongs to {} now, with its clicks.",
                owner_menu::described(destination)
            ))
        }
        LinkAction::Ban { .. } if link.is_banned() || link.is_purged() => Notice::warning(
            "Nothing was changed, because the link had been banned or purged before.",
        ),
        LinkAction::Ban { reason } => {
            actor.require(Permission::BanLinks)?;
            links.edit(actor, link, Edit::Ban(ban::parse_reason(reason)?)).await?;
            Notice::done(
                "Banned. Visitors see that it was taken down, and only an admin can change it.",
            )
        }
        LinkAction::Unban => {
            with_state("The ban is lifted.", links.edit(actor, link, Edit::Unban).await?)
        }
    })
}

async fn save(
    app: &App,
    user: &PageUser,
    link: &EditableLink,
    typed: &mut LinkForm,
    sent: &FormState,
) -> Result<Link> {
    typed.apply_campaign(sent);
    if !link.is_purged() {
        typed.check_against(link, &user.site)?;
    }
    let mut input = typed.changes()?;
    if let Some(tags) = &mut input.tags {
        let held = input.seen.tags.as_ref().unwrap_or(&link.tags);
        app.links.spell_as_in_use(user.for_link(link).actor(), tags, held).await?;
    }
    // The link was deleted while its form was open, and the user has been told.
    input.restores = sent.has("restore");
    app.links.update(&user.caller, link, input).await
}

/// Without `typed` values, the form shows the link as it is.
async fn render(
    app: &App,
    user: &PageUser,
    link: &ReadableLink,
    typed: Option<LinkForm>,
    form: FormState,
) -> Result<HttpResponse> {
    let user = &user.for_link(link);
    let caller = &user.caller;
    let site = app.site.current();
    let mut history = app.links.past(link).next_targets().await?.items;
    history.truncate(SHOWN_HISTORY);
    let view = LinkView::for_heading(app, link, caller).await?;
    let qr_key = aliases::for_scans(link).unwrap_or(&link.key);
    let page = DetailPage {
        frame: Frame::new(user, "links"),
        tags_in_use: link_form::tag_choices(app, user, &form).await,
        is_retyped: typed.is_some(),
        values: typed.map_or_else(|| LinkForm::of(link, &site, &user.zone()), Ok)?,
        form,
        qr: qr::inline(caller.base.key_url(&site, link.domain, qr_key)).await,
        qr_key: qr_key.to_string(),
        view,
        domains: link_form::open_domain_choices(&site, caller, link.owner, Some(link.domain)),
        activity: app.activity.of_link(link, None, SHOWN_EVENTS).await?,
        destinations: owner_menu::entries(app, user.actor(), Some(link.owner)).await?,
        former_urls: caller.base.former_urls(&site, link),
        history,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
