//! The server's short domains.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result, quoted};
use crate::model::owner::OwnerId;
use crate::model::site::{Domain, DomainId, DomainSettings};
use crate::model::team::Team;
use crate::secret;
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "admin/domains.html")]
struct DomainsPage<'a> {
    frame: Frame,
    form: FormState,
    default_host: &'a str,
    domains: Vec<Domain>,
    teams: Vec<Team>,
    /// A change that was refused, and is shown as it was typed.
    refused: Option<DomainForm>,
}

impl DomainsPage<'_> {
    fn retyped(&self, domain: &Domain) -> Option<DomainSettings> {
        let is_meant = |typed: &&DomainForm| typed.row.id().is_ok_and(|id| id == domain.id.0);
        self.refused.as_ref().filter(is_meant).map(DomainForm::settings)
    }

    fn reserved_for(&self, domain: &Domain) -> String {
        let teams = self.teams.iter().filter(|team| domain.teams.contains(&team.id));
        teams.map(|team| team.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    fn values(&self, domain: &Domain) -> DomainSettings {
        self.retyped(domain).unwrap_or_else(|| domain.settings.clone())
    }
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum DomainAction {
    Add(DomainForm),
    Save(DomainForm),
    /// With a field `team_ID` for each team that is ticked.
    Reserve(RowField),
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
    /// A digest of the domain as the page showed it.
    shown: String,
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
    render(&app, &user, FormState::default(), None).await
}

#[post("/domains")]
pub async fn change_domains(
    user: PageUser,
    app: Data<App>,
    form: Form<DomainAction>,
) -> Result<HttpResponse> {
    let error = match apply(&app, &user.caller, &form).await {
        Ok(notice) => return user.go_with("/-/domains", &notice),
        Err(error) => error,
    };
    match form.input {
        DomainAction::Add(_) => render(&app, &user, form.state.retry(error)?, None).await,
        DomainAction::Save(typed) => {
            render(&app, &user, FormState::retry_row(error)?, Some(typed)).await
        }
        DomainAction::Reserve(_) | DomainAction::Remove(_) => {
            render(&app, &user, FormState::retry_row(error)?, None).await
        }
    }
}

async fn apply(app: &App, caller: &Caller, form: &Form<DomainAction>) -> Result<Notice> {
    match &form.input {
        // There is no default, since own keys break the links already printed with this host.
        DomainAction::Add(typed) if typed.keys.is_empty() => {
            Err(Error::invalid("keys", "Choose which keys it serves."))
        }
        DomainAction::Add(typed) => {
            let host = app.site.add_domain(caller, typed.settings()).await?;
            Ok(Notice::done(format!("{host} is added.")))
        }
        DomainAction::Save(typed) => {
            let id = DomainId(typed.row.id()?);
            let current = app.site.domain(&caller.actor, id)?;
            if !typed.shown.is_empty() && typed.shown != digest(&current) {
                let detail = format!(
                    "Nothing is saved, because {} has changed since you opened this page. Its \
                     root now leads to {}, and its unknown keys to {}. Save again to replace that.",
                    current.host,
                    current.root_url.as_deref().map_or("the home page".into(), quoted),
                    current.not_found_url.as_deref().map_or("the error page".into(), quoted),
                );
                return Err(Error::conflict(detail));
            }
            app.site.update_domain(caller, id, typed.settings()).await?;
            Ok(Notice::done(format!("{} is saved.", app.site.domain(&caller.actor, id)?.host)))
        }
        DomainAction::Reserve(row) => {
            let id = DomainId(row.id()?);
            let host = app.site.domain(&caller.actor, id)?.host;
            let ticked =
                form.state.pairs().filter_map(|(name, _)| name.strip_prefix("team_")?.parse().ok());
            app.site.reserve_domain(&caller.actor, id, ticked.map(OwnerId).collect()).await?;
            let is_open = app.site.current().require_open_to(id, OwnerId::NOBODY).is_ok();
            Ok(Notice::done(if is_open {
                format!("{host} is open to all.")
            } else {
                format!("{host} is reserved. Links that are on it already stay.")
            }))
        }
        DomainAction::Remove(row) => {
            let id = DomainId(row.id()?);
            let host = app.site.domain(&caller.actor, id)?.host;
            app.site.remove_domain(&caller.actor, id).await?;
            Ok(Notice::done(format!("{host} is removed.")))
        }
    }
}

fn digest(settings: &DomainSettings) -> String {
    secret::digest(format!("{settings:?}"))
}

async fn render(
    app: &App,
    user: &PageUser,
    form: FormState,
    refused: Option<DomainForm>,
) -> Result<HttpResponse> {
    let domains = app.site.domains(user.actor())?;
    let teams = app.teams.all(user.actor()).await?;
    let default_host = &user.caller.base.authority;
    let page = DomainsPage {
        frame: Frame::new(user, "domains"),
        form,
        default_host,
        domains,
        teams,
        refused,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
