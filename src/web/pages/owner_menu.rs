//! The menu of the users and teams that links can be moved to.

use crate::access::{Actor, Permission};
use crate::app::App;
use crate::error::{Error, Result};
use crate::model::link::edit::Destination;
use crate::model::owner::{Owner, OwnerId};
use crate::model::team::TeamRole;
use crate::teams::owners::OwnerInput;

/// The name of its field.
pub const FIELD: &str = "destination";

/// The value and label of each entry, for links that belong to `from`. Empty if they cannot move.
pub async fn entries(
    app: &App,
    actor: &Actor,
    from: Option<OwnerId>,
) -> Result<Vec<(String, String)>> {
    if from.is_some_and(|from| !actor.has_role_with(from, TeamRole::Owner)) {
        return Ok(Vec::new());
    }
    let entry = |owner: Owner| match owner {
        Owner { is_team: true, name, .. } => (format!("team:{name}"), format!("Team {name}")),
        Owner { id, name, .. } if id == actor.id().into() => {
            (format!("user:{name}"), "Your own links".into())
        }
        Owner { name, .. } => (format!("user:{name}"), name),
    };
    let mut left_out = Vec::from_iter(from);
    if actor.may(Permission::ManageUsers) {
        let users = app.accounts.users(actor).await?.into_iter();
        left_out.extend(users.filter(|user| user.disabled).map(|user| OwnerId::from(user.id)));
    }
    let owners = app.teams.destinations(actor).await?.into_iter();
    Ok(owners.filter(|owner| !left_out.contains(&owner.id)).map(entry).collect())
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
