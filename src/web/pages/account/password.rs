//! A user changes their own password.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::error::Result;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "account/password.html")]
struct PasswordPage {
    frame: Frame,
    form: FormState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PasswordForm {
    current: String,
}

#[get("/account")]
pub async fn show_account(user: PageUser) -> Result<HttpResponse> {
    render(&user, FormState::default())
}

#[post("/account")]
pub async fn change_password(
    user: PageUser,
    app: Data<App>,
    form: Form<PasswordForm>,
) -> Result<HttpResponse> {
    let changed = async {
        let new = form.state.new_password()?;
        let name = &user.session.user.name;
        app.accounts.change_password(name, &form.input.current, new, user.guesser()).await
    };
    match changed.await {
        Ok(changed) => {
            let notice = Notice::done("Your password is changed, and your other logins are ended.");
            user.log_in(&app, &changed).await?.set_on(user.go_with("/-/account", &notice)?)
        }
        Err(error) => render(&user, form.state.retry(error)?),
    }
}

fn render(user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let page = PasswordPage { frame: Frame::new(user, "account"), form };
    reply::form_page(&page, page.form.error.as_ref())
}
