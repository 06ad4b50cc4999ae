//! A user's API tokens.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::error::Result;
use crate::model::account::Credential;
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "account/tokens.html")]
struct TokensPage {
    frame: Frame,
    form: FormState,
    tokens: Vec<Credential>,
    /// Shown this once.
    new_token: Option<String>,
    base_url: String,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum TokenAction {
    Add {
        #[serde(default)]
        name: String,
    },
    Revoke(RowField),
}

#[get("/tokens")]
pub async fn list_tokens(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default(), None).await
}

#[post("/tokens")]
pub async fn change_tokens(
    user: PageUser,
    app: Data<App>,
    form: Form<TokenAction>,
) -> Result<HttpResponse> {
    match form.input {
        TokenAction::Add { name } => match app.accounts.create_token(user.actor(), &name).await {
            Ok(token) => render(&app, &user, FormState::default(), Some(token)).await,
            Err(error) => render(&app, &user, form.state.retry(error)?, None).await,
        },
        TokenAction::Revoke(row) => {
            match app.accounts.revoke_token(user.actor(), row.id()?).await {
                Ok(()) => user.go_with("/-/tokens", &Notice::done("The token is revoked.")),
                Err(error) => render(&app, &user, FormState::default().failed(error), None).await,
            }
        }
    }
}

async fn render(
    app: &App,
    user: &PageUser,
    form: FormState,
    new_token: Option<String>,
) -> Result<HttpResponse> {
    let page = TokensPage {
        frame: Frame::new(user, "tokens"),
        form,
        tokens: app.accounts.tokens(user.actor()).await?,
        new_token,
        base_url: user.caller.base.url(),
    };
    reply::form_page(&page, page.form.error.as_ref())
}
