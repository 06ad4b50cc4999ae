//! Making the first admin, by the link that the server printed.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::Actor;
use crate::app::App;
use crate::error::Result;
use crate::web::extract::form::GuestForm;
use crate::web::extract::form_state::FormState;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::Viewer;
use crate::web::pages::frame::Frame;
use crate::web::pages::notice::Notice;
use crate::web::reply;

#[derive(Template)]
#[template(path = "account/setup.html")]
struct SetupPage {
    frame: Frame,
    form: FormState,
    /// What `--anonymous` fixes the choice to.
    fixed: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Invitation {
    token: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SetupForm {
    token: String,
    name: String,
    password: String,
    anonymous: String,
}

#[get("/setup")]
pub async fn show_setup(
    viewer: Viewer,
    app: Data<App>,
    QueryString(invitation): QueryString<Invitation>,
) -> Result<HttpResponse> {
    app.accounts.check_invitation(&invitation.token).await?;
    render(&app, &viewer, FormState::default().with("token", invitation.token))
}

#[post("/setup")]
pub async fn set_up(
    viewer: Viewer,
    app: Data<App>,
    form: GuestForm<SetupForm>,
) -> Result<HttpResponse> {
    let SetupForm { token, name, password, anonymous } = &form.input;
    match app.accounts.add_first_admin(token, name, password).await {
        Ok(admin) => {
            app.site.set_anonymous(Actor::of(&admin), anonymous == "true").await?;
            viewer.log_in(&app, &admin, &Notice::Welcome.on("/-/links")).await
        }
        Err(error) => render(&app, &viewer, form.state.retry(error)?),
    }
}

fn render(app: &App, viewer: &Viewer, form: FormState) -> Result<HttpResponse> {
    let page =
        SetupPage { frame: Frame::new(viewer, "login"), form, fixed: app.settings.anonymous };
    reply::form_page(&page, page.form.error.as_ref())
}
