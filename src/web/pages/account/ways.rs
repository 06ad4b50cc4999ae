//! How a user logs in: their password, and their link to single sign-on.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::sign_on;
use crate::app::App;
use crate::error::Result;
use crate::model::credential::LoginWay;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

const PAGE: &str = "/-/account";

#[derive(Template)]
#[template(path = "account/ways.html")]
struct AccountPage {
    frame: Frame,
    form: FormState,
    /// Whether they have one, and the server takes it.
    uses_password: bool,
    is_linked: bool,
    linking_proof: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AccountForm {
    current: String,
    /// The button that ends the link to single sign-on, in place of a new password.
    unlink: String,
}

#[get("/account")]
pub async fn show_account(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default()).await
}

#[post("/account")]
pub async fn change_account(
    user: PageUser,
    app: Data<App>,
    form: Form<AccountForm>,
) -> Result<HttpResponse> {
    let outcome = if form.input.unlink.is_empty() {
        change_password(&app, &user, &form).await
    } else {
        unlink(&app, &user).await
    };
    match outcome {
        Ok(response) => Ok(response),
        Err(error) => render(&app, &user, form.state.retry(error)?).await,
    }
}

async fn change_password(
    app: &App,
    user: &PageUser,
    form: &Form<AccountForm>,
) -> Result<HttpResponse> {
    let new = form.state.new_password()?;
    let changed = app
        .accounts
        .change_password(user.actor(), &form.input.current, new, user.guesser())
        .await?;
    let notice = Notice::done("Your password is changed, and your other logins are ended.");
    user.log_in(app, &changed, LoginWay::Password).await?.set_on(user.go_with(PAGE, &notice)?)
}

async fn unlink(app: &App, user: &PageUser) -> Result<HttpResponse> {
    app.accounts.unlink_sign_on(user.actor()).await?;
    user.go_with(PAGE, &Notice::done("Unlinked. You log in with your password now."))
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let page = AccountPage {
        frame: Frame::new(user, "account"),
        form,
        uses_password: user.ways.password && user.session.user.has_password(),
        is_linked: app.accounts.has_sign_on(user.actor()).await?,
        linking_proof: sign_on::linking_proof(user).unwrap_or_default(),
    };
    reply::form_page(&page, page.form.error.as_ref())
}
