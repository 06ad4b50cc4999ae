//! A user's teams, and making one. An admin sees all.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::Permission;
use crate::app::App;
use crate::error::Result;
use crate::model::owner::Owner;
use crate::model::team::{Team, TeamRole};
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "teams/list.html")]
struct TeamsPage {
    frame: Frame,
    form: FormState,
    /// Each with the user's role, if they are a member.
    teams: Vec<(Owner, Option<TeamRole>)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NewTeam {
    name: String,
}

#[get("/teams")]
pub async fn list_teams(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default()).await
}

#[post("/teams")]
pub async fn add_team(user: PageUser, app: Data<App>, form: Form<NewTeam>) -> Result<HttpResponse> {
    match app.teams.add(user.actor(), &form.input.name).await {
        Ok(team) => {
            let notice =
                Notice::done(format!("The team {} is made, and you are its owner.", team.name));
            user.go_with(&format!("/-/teams/{}", team.id.0), &notice)
        }
        Err(error) => render(&app, &user, form.state.retry(error)?).await,
    }
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let actor = user.actor();
    let memberships = actor.memberships();
    let teams: Vec<_> = if actor.may(Permission::ManageUsers) {
        app.teams.all(actor).await?.iter().map(Team::as_owner).collect()
    } else {
        actor.teams().cloned().collect()
    };
    let with_role = |team: Owner| {
        let role = memberships.iter().find(|own| own.team.id == team.id).map(|own| own.role);
        (team, role)
    };
    let teams = teams.into_iter().map(with_role).collect();
    let page = TeamsPage { frame: Frame::new(user, "teams"), form, teams };
    reply::form_page(&page, page.form.error.as_ref())
}
