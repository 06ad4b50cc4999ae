//! Adding, disabling and resetting users.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::Actor;
use crate::accounts::Accounts;
use crate::accounts::users::NewUser;
use crate::app::App;
use crate::error::Result;
use crate::model::account::{User, UserId};
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::notice::Notice;
use crate::web::reply;

#[derive(Template)]
#[template(path = "admin/users.html")]
struct UsersPage {
    frame: Frame,
    form: FormState,
    users: Vec<User>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum UserAction {
    Add(NewUserForm),
    Reset {
        #[serde(flatten)]
        row: RowField,
        #[serde(default)]
        password: String,
    },
    Disable(RowField),
    Enable(RowField),
    Promote(RowField),
    Demote(RowField),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NewUserForm {
    name: String,
    password: String,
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
    let changed = apply(&app.accounts, user.actor(), &form.input).await;
    match (changed, form.input) {
        // An admin who steps down may not see this page any more.
        (Ok(()), UserAction::Demote(row)) if UserId(row.id()?) == user.actor().id() => {
            Ok(user.go_to(&Notice::Saved.on("/-/links")))
        }
        (Ok(()), _) => Ok(user.go_to(&Notice::Saved.on("/-/users"))),
        (Err(error), UserAction::Add(_)) => render(&app, &user, form.state.retry(error)?).await,
        (Err(error), _) => render(&app, &user, FormState::retry_row(error)?).await,
    }
}

async fn apply(accounts: &Accounts, actor: Actor, action: &UserAction) -> Result<()> {
    let user = |row: &RowField| row.id().map(UserId);
    match action {
        UserAction::Add(NewUserForm { name, password, admin }) => {
            accounts.add_user(actor, NewUser { name, password, admin: !admin.is_empty() }).await?;
            Ok(())
        }
        UserAction::Reset { row, password } => {
            accounts.reset_password(actor, user(row)?, password).await
        }
        UserAction::Disable(row) => accounts.set_disabled(actor, user(row)?, true).await,
        UserAction::Enable(row) => accounts.set_disabled(actor, user(row)?, false).await,
        UserAction::Promote(row) => accounts.set_admin(actor, user(row)?, true).await,
        UserAction::Demote(row) => accounts.set_admin(actor, user(row)?, false).await,
    }
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let users = app.accounts.users(user.actor()).await?;
    let page = UsersPage { frame: Frame::new(user, "users"), form, users };
    reply::form_page(&page, page.form.error.as_ref())
}
