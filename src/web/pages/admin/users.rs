//! Adding, disabling and resetting users.

use actix_web::HttpResponse;
use askama::Template;

use super::retry_row;
use crate::accounts::NewUser;
use crate::error::Result;
use crate::link::user::{Actor, User, UserId};
use crate::web::body::Form;
use crate::web::pages::{Frame, row_id, unknown_action, with_form};
use crate::web::reply;
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "admin/users.html")]
struct UsersPage<'a> {
    frame: Frame<'a>,
    form: Form,
    users: Vec<User>,
}

pub async fn list(request: &Request) -> Result<HttpResponse> {
    render(request, request.page_user().await?.actor, Form::default()).await
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let actor = request.page_user().await?.actor;
    let form = request.form().await?;
    let accounts = &request.app().accounts;
    let user = || row_id(&form).map(UserId);
    let changed = match form.get("action") {
        "add" => {
            let new = NewUser {
                name: form.get("name"),
                password: form.get("password"),
                admin: form.has("admin"),
            };
            accounts.add_user(actor, new).await.map(drop)
        }
        "reset" => accounts.reset_password(actor, user()?, form.get("password")).await,
        action @ ("disable" | "enable") => {
            accounts.set_disabled(actor, user()?, action == "disable").await
        }
        action @ ("promote" | "demote") => {
            accounts.set_admin(actor, user()?, action == "promote").await
        }
        _ => Err(unknown_action()),
    };
    match changed {
        Ok(()) if form.get("action") == "demote" && user()? == actor.id => {
            Ok(reply::see_other(request, "/-/links?done=saved"))
        }
        Ok(()) => Ok(reply::see_other(request, "/-/users?done=saved")),
        Err(error) => render(request, actor, retry_row(form, error)?).await,
    }
}

async fn render(request: &Request, actor: Actor, form: Form) -> Result<HttpResponse> {
    let users = request.app().accounts.users(actor).await?;
    let page = UsersPage { frame: Frame::new(request, "users"), form, users };
    with_form(&page, &page.form)
}
