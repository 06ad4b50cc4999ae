//! One team: its members, leaving it and removing it.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;
use strum::VariantArray;

use crate::app::App;
use crate::error::{Error, Result};
use crate::model::account::{UserId, parse_name};
use crate::model::owner::{Owner, OwnerId};
use crate::model::team::{Member, TeamRole};
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::forms::confirm::{self, Confirmation};
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "teams/members.html")]
struct TeamPage {
    frame: Frame,
    form: FormState,
    team: Owner,
    members: Vec<Member>,
    manages: bool,
    user: UserId,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum TeamAction {
    Add {
        name: String,
        role: TeamRole,
    },
    /// Another role for a member.
    Role {
        #[serde(flatten)]
        member: RowField,
        role: TeamRole,
    },
    Remove(RowField),
    Leave,
    Dissolve,
}

#[get("/teams/{id}")]
pub async fn show_team(user: PageUser, app: Data<App>, id: Path<OwnerId>) -> Result<HttpResponse> {
    let team = app.teams.by_id(user.actor(), *id).await?;
    render(&app, &user, team, FormState::default()).await
}

#[post("/teams/{id}")]
pub async fn change_team(
    user: PageUser,
    app: Data<App>,
    id: Path<OwnerId>,
    form: Form<TeamAction>,
) -> Result<HttpResponse> {
    let team = app.teams.by_id(user.actor(), *id).await?;
    let page = format!("/-/teams/{}", team.id.0);
    if confirm::is_wanted(&form.state) {
        match question(&app, &user, &team, &form.input).await {
            Ok(None) => {}
            Ok(Some((button, consequence))) => {
                // Not focused on the team: the page after this one may name a team that is gone.
                let frame = Frame::new(&user, "teams");
                return Confirmation::new(frame, form.state, button, consequence, &page)
                    .dangerous()
                    .reply();
            }
            Err(error) => return render(&app, &user, team, FormState::retry_row(error)?).await,
        }
    }
    let loses_team = matches!(form.input, TeamAction::Leave | TeamAction::Dissolve);
    let next = if loses_team { "/-/teams" } else { &page };
    match (apply(&app, &user, &team, &form.input).await, form.input) {
        (Ok(notice), _) => user.go_with(next, &notice),
        (Err(error), TeamAction::Add { .. }) => {
            render(&app, &user, team, form.state.retry(error)?).await
        }
        (Err(error), _) => render(&app, &user, team, FormState::retry_row(error)?).await,
    }
}

/// The button and the consequence that confirm an action that is hard to undo.
async fn question(
    app: &App,
    user: &PageUser,
    team: &Owner,
    action: &TeamAction,
) -> Result<Option<(String, &'static str)>> {
    Ok(match action {
        TeamAction::Add { .. } | TeamAction::Role { .. } => None,
        TeamAction::Remove(row) => Some((
            format!("Remove {} from {team}", member_at(app, user, team, row).await?.name),
            "Their tokens for it are revoked for good. The links that they made stay.",
        )),
        TeamAction::Leave => Some((
            format!("Leave {team}"),
            "You lose its links, and your tokens for it are revoked. Only an owner can add you again.",
        )),
        TeamAction::Dissolve => Some((
            format!("Remove {team}"),
            "Its members lose it, and their tokens for it are revoked.",
        )),
    })
}

async fn member_at(app: &App, user: &PageUser, team: &Owner, row: &RowField) -> Result<Member> {
    let id = UserId(row.id()?);
    let members = app.teams.members(user.actor(), team.id).await?;
    members
        .into_iter()
        .find(|member| member.user == id)
        .ok_or(Error::conflict("That user is no longer in this team, so nothing was changed."))
}

async fn apply(app: &App, user: &PageUser, team: &Owner, action: &TeamAction) -> Result<Notice> {
    let actor = user.actor();
    let set_role = async |name: &str, role: TeamRole| {
        let before = app.teams.set_member(actor, team, name, role).await?;
        let text = format!("{} is {} of the team", name.trim(), role.with_article());
        Ok(if before == Some(role) {
            Notice::warning(format!("{text} already."))
        } else {
            Notice::done(format!("{text} now."))
        })
    };
    match action {
        TeamAction::Add { name, role } => {
            actor.require_role_with(team.id, TeamRole::Owner)?;
            let name = parse_name(name)?;
            let members = app.teams.members(actor, team.id).await?;
            match members.iter().find(|member| member.name == name) {
                Some(member) => Ok(Notice::warning(format!(
                    "Nothing was changed: {name} is {} of the team already.",
                    member.role.with_article()
                ))),
                None => set_role(&name, *role).await,
            }
        }
        TeamAction::Role { member, role } => {
            set_role(&member_at(app, user, team, member).await?.name, *role).await
        }
        TeamAction::Remove(row) => {
            let Member { user, name, .. } = member_at(app, user, team, row).await?;
            app.teams.remove_member(actor, team, user).await?;
            Ok(Notice::done(format!(
                "{name} is out of the team, and their tokens for it are revoked. The links that they made stay."
            )))
        }
        TeamAction::Leave => {
            app.teams.remove_member(actor, team, actor.id()).await?;
            Ok(Notice::done(format!("You have left {team}.")))
        }
        TeamAction::Dissolve => {
            app.teams.remove(actor, team).await?;
            Ok(Notice::done(format!("The team {} is removed.", team.name)))
        }
    }
}

async fn render(app: &App, user: &PageUser, team: Owner, form: FormState) -> Result<HttpResponse> {
    let actor = user.actor();
    let page = TeamPage {
        frame: Frame::new(&user.focused_on(team.clone())?, "teams"),
        form,
        members: app.teams.members(actor, team.id).await?,
        manages: actor.has_role_with(team.id, TeamRole::Owner),
        user: actor.id(),
        team,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
