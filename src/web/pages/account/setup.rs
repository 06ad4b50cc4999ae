//! Making the first admin, by the link that the server printed.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::error::Result;
use crate::model::credential::LoginWay;
use crate::web::extract::form::GuestForm;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::Viewer;
use crate::web::pages::frame::Frame;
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
    let SetupForm { token, name, anonymous } = &form.input;
    let added =
        async { app.accounts.add_first_admin(token, name, form.state.new_password()?).await };
    match added.await {
        Ok(admin) => {
            let actor = app.accounts.actor_of(admin.clone()).await?;
            app.site.set_anonymous(&actor, anonymous == "true").await?;
            let notice = Notice::done("You are the admin of this server. Welcome.");
            viewer
                .log_in(&app, &admin, LoginWay::Password)
                .await?
                .set_on(viewer.go_with("/-/links", &notice)?)
        }
        Err(error) => render(&app, &viewer, form.state.retry(error)?),
    }
}

fn render(app: &App, viewer: &Viewer, form: FormState) -> Result<HttpResponse> {
    let page =
        SetupPage { frame: Frame::new(viewer, "login"), form, fixed: app.settings.anonymous };
    reply::form_page(&page, page.form.error.as_ref())
}
