//! The server's short domains.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::site::{Domain, DomainId, DomainSettings};
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::notice::Notice;
use crate::web::reply;

#[derive(Template)]
#[template(path = "admin/domains.html")]
struct DomainsPage<'a> {
    frame: Frame,
    form: FormState,
    default_host: &'a str,
    domains: Vec<Domain>,
    /// The domain whose redirects were refused, and are shown as they were typed.
    retyped: Option<DomainId>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum DomainAction {
    Add(DomainForm),
    Save(DomainForm),
    Remove(RowField),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DomainForm {
    #[serde(flatten)]
    row: RowField,
    host: String,
    /// `shared` or `own`.
    keys: String,
    root_url: String,
    not_found_url: String,
}

impl DomainForm {
    fn settings(&self) -> DomainSettings {
        DomainSettings {
            host: self.host.clone(),
            shares_keys: self.keys == "shared",
            root_url: Some(self.root_url.clone()),
            not_found_url: Some(self.not_found_url.clone()),
        }
    }
}

#[get("/domains")]
pub async fn list_domains(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default(), None)
}

#[post("/domains")]
pub async fn change_domains(
    user: PageUser,
    app: Data<App>,
    form: Form<DomainAction>,
) -> Result<HttpResponse> {
    let error = match apply(&app, &user.caller, &form.input).await {
        Ok(notice) => return Ok(user.go_to(&notice.on("/-/domains"))),
        Err(error) => error,
    };
    match form.input {
        DomainAction::Add(_) => render(&app, &user, form.state.retry(error)?, None),
        DomainAction::Save(typed) => render(&app, &user, FormState::retry_row(error)?, Some(typed)),
        DomainAction::Remove(_) => render(&app, &user, FormState::retry_row(error)?, None),
    }
}

async fn apply(app: &App, caller: &Caller, action: &DomainAction) -> Result<Notice> {
    match action {
        // Own keys stop the links already printed with a host, so they are never assumed.
        DomainAction::Add(typed) if typed.keys.is_empty() => {
            Err(Error::invalid("keys", "Choose which keys it serves."))
        }
        DomainAction::Add(typed) => {
            app.site.add_domain(caller, typed.settings()).await?;
            Ok(Notice::Added)
        }
        DomainAction::Save(typed) => {
            app.site
                .update_domain(caller.actor, DomainId(typed.row.id()?), typed.settings())
                .await?;
            Ok(Notice::Saved)
        }
        DomainAction::Remove(row) => {
            app.site.remove_domain(caller.actor, DomainId(row.id()?)).await?;
            Ok(Notice::Removed)
        }
    }
}

fn render(
    app: &App,
    user: &PageUser,
    form: FormState,
    refused: Option<DomainForm>,
) -> Result<HttpResponse> {
    let mut domains = app.site.domains(user.actor())?;
    let retyped = refused.and_then(|typed| {
        let id = DomainId(typed.row.id().ok()?);
        let shown = &mut domains.iter_mut().find(|domain| domain.id == id)?.settings;
        shown.root_url = Some(typed.root_url);
        shown.not_found_url = Some(typed.not_found_url);
        Some(id)
    });
    let default_host = &user.caller.base.authority;
    let page =
        DomainsPage { frame: Frame::new(user, "domains"), form, default_host, domains, retyped };
    reply::form_page(&page, page.form.error.as_ref())
}
