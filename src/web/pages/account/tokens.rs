//! A user's API tokens.

use actix_web::HttpResponse;
use askama::Template;

use crate::error::Result;
use crate::link::user::Credential;
use crate::shortener::Caller;
use crate::web::body::Form;
use crate::web::pages::{Frame, retry, row_id, unknown_action, with_form};
use crate::web::reply;
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "account/tokens.html")]
struct TokensPage<'a> {
    frame: Frame<'a>,
    form: Form,
    tokens: Vec<Credential>,
    /// Shown this once.
    new_token: Option<String>,
    base_url: String,
}

pub async fn list(request: &Request) -> Result<HttpResponse> {
    render(request, &request.page_user().await?, Form::default(), None).await
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let form = request.form().await?;
    let accounts = &request.app().accounts;
    match form.get("action") {
        "add" => match accounts.create_token(caller.actor, form.get("name")).await {
            Ok(token) => render(request, &caller, Form::default(), Some(token)).await,
            Err(error) => render(request, &caller, retry(form, error)?, None).await,
        },
        "revoke" => {
            accounts.revoke_token(caller.actor, row_id(&form)?).await?;
            Ok(reply::see_other(request, "/-/tokens?done=revoked"))
        }
        _ => Err(unknown_action()),
    }
}

async fn render(
    request: &Request,
    caller: &Caller,
    form: Form,
    new_token: Option<String>,
) -> Result<HttpResponse> {
    let tokens = request.app().accounts.tokens(caller.actor).await?;
    let page = TokensPage {
        frame: Frame::new(request, "tokens"),
        form,
        tokens,
        new_token,
        base_url: caller.base.url(),
    };
    with_form(&page, &page.form)
}
