//! The queue of links that visitors have reported.

use std::sync::Arc;

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::blocks;
use crate::access::Permission;
use crate::app::App;
use crate::error::{Error, Result};
use crate::links::read::LinkRef;
use crate::model::abuse::{AbuseReport, ReportedLink, brief_targets};
use crate::model::link::edit::Edit;
use crate::model::link::target::Target;
use crate::model::link::{LinkId, ban};
use crate::model::site::Site;
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;
use crate::web::reply;

const PAGE: &str = "/-/reports";

#[derive(Template)]
#[template(path = "admin/reports.html")]
struct ReportsPage {
    frame: Frame,
    form: FormState,
    site: Arc<Site>,
    reported: Vec<(LinkView, Vec<AbuseReport>)>,
    total: i64,
}

impl ReportsPage {
    fn targets(&self, view: &LinkView) -> Vec<String> {
        brief_targets(view.link.targets())
    }

    /// Those of the report's targets that the link no longer has.
    fn former_targets<'a>(&self, view: &LinkView, report: &'a AbuseReport) -> Vec<&'a str> {
        let present = self.targets(view);
        report.target.lines().filter(|url| !present.iter().any(|other| other == url)).collect()
    }

    fn unblocked_host(&self, url: &str) -> Option<String> {
        let host = Target::from_stored(url.into()).host()?.to_owned();
        self.site.block_over(&host).is_none().then_some(host)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ban,
    Block,
    Dismiss,
}

#[derive(Deserialize)]
struct VerdictForm {
    action: Verdict,
    /// The link.
    #[serde(flatten)]
    row: RowField,
    /// The last of its reports that the page showed.
    #[serde(default)]
    through: String,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    host: String,
}

#[get("/reports")]
pub async fn list_reports(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default()).await
}

#[post("/reports")]
pub async fn deal_with_report(
    user: PageUser,
    app: Data<App>,
    form: Form<VerdictForm>,
) -> Result<HttpResponse> {
    user.actor().require(Permission::ManageSite)?;
    match apply(&app, &user, &form).await {
        Ok(response) => Ok(response),
        Err(error) => render(&app, &user, FormState::retry_row(error)?).await,
    }
}

async fn apply(app: &App, user: &PageUser, form: &Form<VerdictForm>) -> Result<HttpResponse> {
    let VerdictForm { action, row, through, reason, host } = &form.input;
    let actor = user.actor();
    let id = LinkId(row.id()?);
    let dismiss = async || app.abuse.dismiss(actor, id, through.parse().unwrap_or(0)).await;
    let notice = match action {
        Verdict::Ban => {
            let link = app.links.get_editable(&user.caller, LinkRef::Id(id)).await?;
            if link.is_purged() {
                let detail =
                    "This link has been purged, so there is nothing to ban. Dismiss its reports.";
                return Err(Error::conflict(detail));
            }
            app.links.edit(actor, &link, Edit::Ban(ban::parse_reason(reason)?)).await?;
            Notice::done(format!("{} is banned, and its reports are closed.", link.key))
        }
        Verdict::Block => {
            if let Some(question) = blocks::question(app, user, host, &form.state, PAGE).await? {
                return question.confirmation.reply();
            }
            let link = app.links.get_editable(&user.caller, LinkRef::Id(id)).await?;
            let blocked = blocks::block(app, actor, host).await?.text;
            if app.site.current().block_on_any(link.targets()).is_some() {
                dismiss().await?;
                Notice::done(format!("{blocked} The reports of {} are closed.", link.key))
            } else {
                Notice::warning(format!(
                    "{blocked} {} does not lead there now, so its reports stay open.",
                    link.key
                ))
            }
        }
        Verdict::Dismiss if dismiss().await? > 0 => {
            Notice::done("Dismissed. The link is not changed.")
        }
        Verdict::Dismiss => Notice::warning("Those reports had been dealt with before."),
    };
    user.go_with(PAGE, &notice)
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let actor = user.actor();
    let reported = app.abuse.reported_links(actor).await?;
    let names = app.teams.names_in(actor, reported.iter().map(|reported| &reported.link)).await?;
    let view = |ReportedLink { link, reports }| {
        (LinkView::new(link, &user.caller, &user.site).named(&names, actor), reports)
    };
    let page = ReportsPage {
        frame: Frame::new(user, "reports"),
        form,
        site: Arc::clone(&user.site),
        reported: reported.into_iter().map(view).collect(),
        total: app.abuse.count_reported_links(actor).await?,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
