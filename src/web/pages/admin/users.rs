//! Adding, disabling and resetting users.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::user_links;
use crate::access::Actor;
use crate::accounts::Accounts;
use crate::accounts::users::NewUser;
use crate::app::App;
use crate::error::Result;
use crate::model::account::{User, UserId};
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::forms::confirm::{self, Confirmation};
use crate::web::pages::frame::Frame;
use crate::web::reply;

const PAGE: &str = "/-/users";
/// What an admin is about to do to themselves, and what follows from it.
const LOCKED_OUT: (&str, &str) = (
    "Disable your own account",
    "You are logged out at once. Only another admin can let you back in.",
);
const STEPPED_DOWN: (&str, &str) =
    ("Give up being an admin", "You keep your own links. Only another admin can undo this.");

#[derive(Template)]
#[template(path = "admin/users.html")]
struct UsersPage {
    frame: Frame,
    form: FormState,
    users: Vec<User>,
    with_sign_on: Vec<UserId>,
    admin_group: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum UserAction {
    Add(NewUserForm),
    Reset(RowField),
    Disable(RowField),
    Enable(RowField),
    Promote(RowField),
    Demote(RowField),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NewUserForm {
    name: String,
    /// A checkbox: empty unless it is ticked.
    admin: String,
}

#[get("/users")]
pub async fn list_users(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default()).await
}

#[post("/users")]
pub async fn change_users(
    user: PageUser,
    app: Data<App>,
    form: Form<UserAction>,
) -> Result<HttpResponse> {
    let is_self = |row: &RowField| row.id().is_ok_and(|id| UserId(id) == user.actor().id());
    let (warning, next) = match &form.input {
        UserAction::Disable(row) if is_self(row) => (Some(LOCKED_OUT), "/-/login"),
        UserAction::Demote(row) if is_self(row) => (Some(STEPPED_DOWN), "/-/links"),
        // A reset ends every session of its user.
        UserAction::Reset(row) if is_self(row) => (None, "/-/login"),
        _ => (None, PAGE),
    };
    if let Some((button, consequence)) = warning.filter(|_| confirm::is_wanted(&form.state)) {
        let frame = Frame::new(&user, "users");
        return Confirmation::new(frame, form.state, button.into(), consequence, PAGE)
            .dangerous()
            .reply();
    }
    match (apply(&app.accounts, user.actor(), &form).await, form.input) {
        (Ok(text), UserAction::Disable(row)) if !is_self(&row) => {
            // Their links are offered for a hand-over.
            let id = UserId(row.id()?);
            let has_links = user_links::has_links(&app, user.actor(), id).await.unwrap_or(false);
            let next = if has_links { format!("{PAGE}/{}", id.0) } else { PAGE.into() };
            user.go_with(&next, &Notice::done(text))
        }
        (Ok(text), _) => user.go_with(next, &Notice::done(text)),
        (Err(error), UserAction::Add(_)) => render(&app, &user, form.state.retry(error)?).await,
        (Err(error), _) => render(&app, &user, FormState::retry_row(error)?).await,
    }
}

/// Returns what to tell the admin.
async fn apply(accounts: &Accounts, actor: &Actor, form: &Form<UserAction>) -> Result<String> {
    let find = async |row: &RowField| accounts.user_by_id(actor, UserId(row.id()?)).await;
    Ok(match &form.input {
        UserAction::Add(NewUserForm { name, admin }) => {
            let new =
                NewUser { name, password: form.state.new_password()?, admin: !admin.is_empty() };
            format!("{} is added, and can log in.", accounts.add_user(actor, new).await?.name)
        }
        UserAction::Reset(row) => {
            let User { id, name, .. } = find(row).await?;
            accounts.reset_password(actor, id, form.state.new_password()?).await?;
            format!("{name} has the new password, and is logged out everywhere.")
        }
        UserAction::Disable(row) => {
            let User { id, name, .. } = find(row).await?;
            accounts.set_disabled(actor, id, true).await?;
            format!(
                "{name} is disabled. Their logins and tokens have stopped; their links have not."
            )
        }
        UserAction::Enable(row) => {
            let User { id, name, .. } = find(row).await?;
            accounts.set_disabled(actor, id, false).await?;
            format!("{name} is enabled, and can log in.")
        }
        UserAction::Promote(row) => {
            let User { id, name, .. } = find(row).await?;
            accounts.set_admin(actor, id, true).await?;
            format!("{name} is an admin.")
        }
        UserAction::Demote(row) => {
            let User { id, name, .. } = find(row).await?;
            accounts.set_admin(actor, id, false).await?;
            format!("{name} is no longer an admin.")
        }
    })
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let users = app.accounts.users(user.actor()).await?;
    let page = UsersPage {
        frame: Frame::new(user, "users"),
        form,
        users,
        with_sign_on: app.accounts.users_with_sign_on(user.actor()).await?,
        admin_group: app.accounts.admin_group().map(Into::into),
    };
    reply::form_page(&page, page.form.error.as_ref())
}
