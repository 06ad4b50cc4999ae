//! All of one user's links at once: handing them over, or banning them with their user.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::Actor;
use crate::app::App;
use crate::error::Result;
use crate::model::account::{User, UserId};
use crate::model::link::ban;
use crate::model::link::edit::Edit;
use crate::model::listing::{Filter, State};
use crate::model::owner::Owner;
use crate::model::team::TeamRole;
use crate::model::text::links;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::{PageUser, Viewer};
use crate::web::pages::forms::confirm::{self, Confirmation};
use crate::web::pages::frame::Frame;
use crate::web::pages::links::progress::{self, ANY_NUMBER};
use crate::web::pages::owner_menu;
use crate::web::pages::select_option::SelectOption;
use crate::web::reply;

#[derive(Template)]
#[template(path = "admin/user_links.html")]
struct UserLinksPage {
    frame: Frame,
    form: FormState,
    user: User,
    is_self: bool,
    /// Each count includes deleted links.
    owned: usize,
    made_for_others: usize,
    banned: usize,
    /// The teams that they are an owner of, which may need another.
    teams: Vec<Owner>,
    destinations: Vec<SelectOption>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum UserLinksAction {
    HandOver {
        #[serde(default)]
        destination: String,
    },
    Ban {
        #[serde(default)]
        reason: String,
        /// A checkbox: also the links that they made for a team or another user.
        #[serde(default)]
        made: String,
    },
    Unban,
}

pub(super) async fn has_links(app: &App, actor: &Actor, id: UserId) -> Result<bool> {
    let owner = app.accounts.user_by_id(actor, id).await?.as_owner();
    Ok(app.links.count_up_to(&actor.focused_on(owner)?, &Filter::default(), 1).await? > 0)
}

fn banned_of(user: UserId) -> Filter {
    Filter { state: Some(State::Banned), ..Filter::owned_or_made_by(user) }
}

#[get("/users/{id}")]
pub async fn show_user_links(
    admin: PageUser,
    app: Data<App>,
    id: Path<UserId>,
) -> Result<HttpResponse> {
    let user = app.accounts.user_by_id(admin.actor(), *id).await?;
    render(&app, &admin.unfocused(), user, FormState::default()).await
}

#[post("/users/{id}")]
pub async fn change_user_links(
    admin: PageUser,
    app: Data<App>,
    id: Path<UserId>,
    form: Form<UserLinksAction>,
) -> Result<HttpResponse> {
    let user = app.accounts.user_by_id(admin.actor(), *id).await?;
    let admin = admin.unfocused();
    if matches!(form.input, UserLinksAction::Unban) && confirm::is_wanted(&form.state) {
        let count = app.links.count(admin.actor(), &banned_of(user.id)).await?;
        return Confirmation::new(
            Frame::new(&admin, "users"),
            form.state,
            format!("Lift the ban on {}", links(count)),
            "That includes any that were banned one by one, for reasons of their own.",
            &format!("/-/users/{}", user.id.0),
        )
        .dangerous()
        .reply();
    }
    match apply(&app, &admin, &user, &form).await {
        Ok(response) => Ok(response),
        Err(error) => {
            let is_at_field = error.is_at("reason") || error.is_at(owner_menu::FIELD);
            let error = if is_at_field { error } else { error.without_field() };
            render(&app, &admin, user, form.state.failed(error)).await
        }
    }
}

async fn apply(
    app: &App,
    admin: &Viewer,
    user: &User,
    form: &Form<UserLinksAction>,
) -> Result<HttpResponse> {
    let everyone = admin.actor();
    let theirs = &everyone.focused_on(user.as_owner())?;
    let name = &user.name;
    let (actor, filter, edit) = match &form.input {
        UserLinksAction::HandOver { destination } => {
            let to = owner_menu::destination(app, everyone, destination).await?;
            (theirs, Filter::live_or_deleted(), Edit::Move(to))
        }
        UserLinksAction::Ban { reason, made } => {
            // First, so that they make no more links while theirs are being banned.
            if !form.state.has("progress") {
                app.accounts.ban_user(everyone, user.id, reason).await?;
            }
            let edit = Edit::Ban(ban::parse_reason(reason)?);
            if made.is_empty() {
                (theirs, Filter::live_or_deleted(), edit)
            } else {
                (everyone, Filter::owned_or_made_by(user.id), edit)
            }
        }
        UserLinksAction::Unban => (everyone, banned_of(user.id), Edit::Unban),
    };

    let page = format!("/-/users/{}", user.id.0);
    let sent = form.state.clone().with("expect", ANY_NUMBER);
    let step = progress::advance(app, actor, &filter, &edit, &sent).await?;
    if !step.progress.is_done {
        return step.show(Frame::new(admin, "users"), &page, sent);
    }
    let changed = links(step.progress.changed);
    let text = match &form.input {
        UserLinksAction::HandOver { destination } => {
            format!("Handed {changed} over to {}.", owner_menu::described(destination))
        }
        UserLinksAction::Ban { .. } => format!("{name} is disabled. Banned {changed}."),
        UserLinksAction::Unban => format!("Lifted the ban on {changed}."),
    };
    let is_handed_over = matches!(form.input, UserLinksAction::HandOver { .. });
    admin.go_with(if is_handed_over { "/-/users" } else { &page }, &Notice::done(text))
}

async fn render(app: &App, admin: &Viewer, user: User, form: FormState) -> Result<HttpResponse> {
    let everyone = admin.actor();
    let owned =
        app.links.count(&everyone.focused_on(user.as_owner())?, &Filter::live_or_deleted()).await?;
    let owned_or_made = app.links.count(everyone, &Filter::owned_or_made_by(user.id)).await?;
    let memberships = app.teams.memberships_of(everyone, user.clone()).await?.into_iter();
    let owned_teams = memberships.filter(|membership| membership.role == TeamRole::Owner);
    let page = UserLinksPage {
        teams: owned_teams.map(|membership| membership.team).collect(),
        frame: Frame::new(admin, "users"),
        form,
        is_self: user.id == everyone.id(),
        owned,
        made_for_others: owned_or_made.saturating_sub(owned),
        banned: app.links.count(everyone, &banned_of(user.id)).await?,
        destinations: owner_menu::entries(app, everyone, Some(user.id.into())).await?,
        user,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
