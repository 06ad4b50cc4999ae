//! The menu of the users and teams that links can be moved to.

use super::select_option::SelectOption;
use crate::access::{Actor, Permission};
use crate::app::App;
use crate::error::{Error, Result};
use crate::model::account::User;
use crate::model::link::edit::Destination;
use crate::model::owner::{Owner, OwnerId};
use crate::model::team::{Team, TeamRole};
use crate::teams::owners::OwnerInput;

/// The name of its field.
pub const FIELD: &str = "destination";

/// Where links that belong to `from` can go. Empty if they cannot move.
pub async fn entries(app: &App, actor: &Actor, from: Option<OwnerId>) -> Result<Vec<SelectOption>> {
    if from.is_some_and(|from| !actor.has_role_with(from, TeamRole::Owner)) {
        return Ok(Vec::new());
    }
    let entry = |Owner { id, name, is_team }| {
        if is_team {
            return SelectOption { value: format!("team:{name}"), label: format!("Team {name}") };
        }
        let value = format!("user:{name}");
        let label = if id == actor.id().into() { "Your own links".into() } else { name };
        SelectOption { value, label }
    };
    let owners = offered(app, actor).await?.into_iter();
    Ok(owners.filter(|owner| Some(owner.id) != from).map(entry).collect())
}

/// An admin is offered every team and then every user who is not disabled.
async fn offered(app: &App, actor: &Actor) -> Result<Vec<Owner>> {
    if !actor.may(Permission::ManageUsers) {
        return app.teams.destinations(actor).await;
    }
    let teams = app.teams.all(actor).await?;
    let users = app.accounts.users(actor).await?;
    let enabled = users.iter().filter(|user| !user.disabled).map(User::as_owner);
    Ok(teams.iter().map(Team::as_owner).chain(enabled).collect())
}

pub fn input(value: &str) -> Result<OwnerInput> {
    match value.split_once(':') {
        Some(("team", name)) => Ok(OwnerInput { team: Some(Some(name.into())), user: None }),
        Some(("user", name)) => Ok(OwnerInput { team: None, user: Some(name.into()) }),
        _ => Err(nothing_chosen()),
    }
}

pub async fn destination(app: &App, actor: &Actor, value: &str) -> Result<Destination> {
    app.teams.destination(actor, &input(value)?).await?.ok_or_else(nothing_chosen)
}

/// The chosen owner, as it follows "to".
pub fn described(value: &str) -> String {
    value.replacen("team:", "the team ", 1).replacen("user:", "", 1)
}

fn nothing_chosen() -> Error {
    Error::invalid(FIELD, "Choose who gets the links.")
}
