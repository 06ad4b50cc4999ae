//! Making the first admin, by the link that the server printed.

use actix_web::HttpResponse;
use askama::Template;

use crate::error::Result;
use crate::web::body::Form;
use crate::web::pages::{Frame, retry, session, with_form};
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "account/setup.html")]
struct SetupPage<'a> {
    frame: Frame<'a>,
    form: Form,
    /// What `--anonymous` fixes the choice to.
    fixed: Option<bool>,
}

pub async fn form(request: &Request) -> Result<HttpResponse> {
    let form = Form::default().with("token", request.query_form()?.get("token"));
    request.app().accounts.check_invitation(form.get("token")).await?;
    render(request, form)
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let form = request.form().await?;
    let app = request.app();
    match app
        .accounts
        .add_first_admin(form.get("token"), form.get("name"), form.get("password"))
        .await
    {
        Ok(admin) => {
            app.shortener.set_anonymous(admin.actor(), form.get("anonymous") == "true").await?;
            session::start(request, &admin, "/-/links?done=welcome").await
        }
        Err(error) => render(request, retry(form, error)?),
    }
}

fn render(request: &Request, form: Form) -> Result<HttpResponse> {
    let page = SetupPage {
        frame: Frame::new(request, "login"),
        form,
        fixed: request.app().settings.anonymous,
    };
    with_form(&page, &page.form)
}
