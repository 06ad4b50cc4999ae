//! A user changes their own password.

use actix_web::HttpResponse;
use askama::Template;

use crate::error::Result;
use crate::web::body::Form;
use crate::web::pages::{Frame, retry, session, with_form};
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "account/password.html")]
struct PasswordPage<'a> {
    frame: Frame<'a>,
    form: Form,
}

pub async fn form(request: &Request) -> Result<HttpResponse> {
    request.page_user().await?;
    render(request, Form::default())
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let form = request.form().await?;
    let name = request.viewer.get().map_or("", |user| &user.name);
    let (old, new) = (form.get("current"), form.get("password"));
    match request.app().accounts.change_password(name, old, new, caller.client).await {
        Ok(user) => session::start(request, &user, "/-/account?done=password").await,
        Err(error) => render(request, retry(form, error)?),
    }
}

fn render(request: &Request, form: Form) -> Result<HttpResponse> {
    let page = PasswordPage { frame: Frame::new(request, "account"), form };
    with_form(&page, &page.form)
}
