//! One webhook: its deliveries, its test button, and removing it.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;
use strum::VariantArray;

use crate::access::ManagedWebhook;
use crate::app::App;
use crate::error::Result;
use crate::model::owner::OwnerNames;
use crate::model::text::grouped;
use crate::model::webhook::{
    Delivery, DeliveryId, DeliveryState, KEPT_DELIVERED, KEPT_FAILED, MAX_UNANSWERED, Webhook,
    WebhookId,
};
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::pages::forms::confirm::{self, Confirmation};
use crate::web::pages::frame::Frame;
use crate::web::{href, reply};
use crate::webhooks::deliveries::{DeliveryCounts, DeliveryPage};
use crate::webhooks::message::TEST_TYPE;

#[derive(Template)]
#[template(path = "webhooks/deliveries.html")]
struct DeliveriesPage {
    frame: Frame,
    form: FormState,
    webhook: Webhook,
    names: OwnerNames,
    counts: DeliveryCounts,
    state: Option<DeliveryState>,
    page: DeliveryPage,
}

impl DeliveriesPage {
    fn count(&self, state: DeliveryState) -> i64 {
        self.counts.of(&self.webhook, state)
    }

    fn href(&self, state: Option<DeliveryState>, before: Option<DeliveryId>) -> String {
        let mut query = Vec::new();
        query.extend(state.map(|state| ("state", state.to_string())));
        query.extend(before.map(|id| ("before", id.0.to_string())));
        self.frame.href(href::with_query(&path(&self.webhook), query))
    }
}

fn path(webhook: &Webhook) -> String {
    format!("/-/webhooks/{}", webhook.id.0)
}

#[derive(Default, Deserialize)]
struct DeliveriesQuery {
    state: Option<DeliveryState>,
    before: Option<DeliveryId>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum WebhookAction {
    Test,
    Redeliver(RowField),
    RedeliverAll,
    Remove,
}

#[get("/webhooks/{id}")]
pub async fn show_webhook(
    user: PageUser,
    app: Data<App>,
    id: Path<WebhookId>,
    QueryString(query): QueryString<DeliveriesQuery>,
) -> Result<HttpResponse> {
    let webhook = app.webhooks.get(user.actor(), *id).await?;
    render(&app, &user, &webhook, query, FormState::default()).await
}

#[post("/webhooks/{id}")]
pub async fn change_webhook(
    user: PageUser,
    app: Data<App>,
    id: Path<WebhookId>,
    form: Form<WebhookAction>,
) -> Result<HttpResponse> {
    let webhook = app.webhooks.get(user.actor(), *id).await?;
    let notice = match form.input {
        WebhookAction::Test => app.webhooks.test(&webhook).await.map(outcome),
        WebhookAction::Redeliver(row) => {
            app.webhooks.redeliver(&webhook, DeliveryId(row.id()?)).await.map(outcome)
        }
        WebhookAction::RedeliverAll => app.webhooks.redeliver_all(&webhook).await.map(queued),
        WebhookAction::Remove => return remove(&app, &user, &webhook, form.state).await,
    };
    match notice {
        Ok(notice) => user.go_with(&path(&webhook), &notice),
        Err(error) => {
            let form = FormState::default().failed(error);
            render(&app, &user, &webhook, DeliveriesQuery::default(), form).await
        }
    }
}

fn outcome(tried: Option<Delivery>) -> Notice {
    match tried {
        Some(Delivery { state: DeliveryState::Delivered, outcome, .. }) => {
            Notice::done(format!("Delivered. {outcome}."))
        }
        Some(Delivery { outcome, .. }) => Notice::warning(format!("Not delivered. {outcome}.")),
        None => {
            Notice::warning("It is queued, and has no outcome yet. Reload this page in a moment.")
        }
    }
}

fn queued(count: usize) -> Notice {
    match count {
        0 => Notice::warning("No event is waiting or has failed."),
        1 => Notice::done("1 delivery is queued to be tried now."),
        _ => Notice::done(format!("{} deliveries are queued to be tried now.", grouped(count))),
    }
}

async fn remove(
    app: &App,
    user: &PageUser,
    webhook: &ManagedWebhook,
    form: FormState,
) -> Result<HttpResponse> {
    let host = webhook.terms.host();
    if confirm::is_wanted(&form) {
        let button = format!("Remove the webhook to {host}");
        let consequence = "Deliveries that are waiting are never sent. A new webhook gets another secret, \
                           and only later events.";
        let frame = Frame::new(user, "webhooks");
        let question =
            Confirmation::new(frame, form, button, consequence, &path(webhook)).dangerous();
        return Confirmation { named: vec![webhook.terms.url.clone()], ..question }.reply();
    }
    app.webhooks.remove(user.actor(), webhook).await?;
    user.go_with("/-/webhooks", &Notice::done(format!("The webhook to {host} is removed.")))
}

async fn render(
    app: &App,
    user: &PageUser,
    managed: &ManagedWebhook,
    DeliveriesQuery { state, before }: DeliveriesQuery,
    form: FormState,
) -> Result<HttpResponse> {
    let webhook = Webhook::clone(managed);
    let page = DeliveriesPage {
        frame: Frame::new(user, "webhooks"),
        form,
        names: app.teams.names(user.actor(), webhook.owner_and_maker()).await?,
        counts: app.webhooks.count_deliveries(std::slice::from_ref(&webhook)).await?,
        page: app.webhooks.deliveries(managed, state, before).await?,
        webhook,
        state,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
