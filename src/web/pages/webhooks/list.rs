//! The webhooks of a user, a team or the server, and the switch for click events in the feed.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;
use strum::VariantArray;

use crate::app::App;
use crate::error::Result;
use crate::model::feed::{EventType, KEPT_DAYS};
use crate::model::owner::OwnerNames;
use crate::model::webhook::{DeliveryState, Webhook};
use crate::web::extract::focus;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;
use crate::webhooks::deliveries::DeliveryCounts;

#[derive(Template)]
#[template(path = "webhooks/list.html")]
struct WebhooksPage {
    frame: Frame,
    form: FormState,
    webhooks: Vec<Webhook>,
    counts: DeliveryCounts,
    names: OwnerNames,
    /// Its secret is shown this once.
    added: Option<Webhook>,
    feed_url: String,
    has_clicks: bool,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum WebhooksAction {
    /// With a field for each type of event that is ticked, named like the type.
    Add {
        #[serde(default)]
        url: String,
    },
    ClicksOn,
    ClicksOff,
}

#[get("/webhooks")]
pub async fn list_webhooks(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default(), None).await
}

#[post("/webhooks")]
pub async fn change_webhooks(
    user: PageUser,
    app: Data<App>,
    form: Form<WebhooksAction>,
) -> Result<HttpResponse> {
    match &form.input {
        WebhooksAction::Add { url } => {
            let is_ticked = |one: &EventType| form.state.has(&one.to_string());
            let types: Vec<_> = EventType::VARIANTS.iter().copied().filter(is_ticked).collect();
            match app.webhooks.add(&user.caller, url, &types).await {
                Ok(added) => render(&app, &user, FormState::default(), Some(added)).await,
                Err(error) => render(&app, &user, form.state.retry(error)?, None).await,
            }
        }
        WebhooksAction::ClicksOn => {
            set_clicks(&app, &user, true, "The feed has click events from now on.").await
        }
        WebhooksAction::ClicksOff => {
            set_clicks(
                &app,
                &user,
                false,
                "Click events are turned off, unless a webhook or an admin asks for them.",
            )
            .await
        }
    }
}

async fn set_clicks(app: &App, user: &PageUser, is_on: bool, notice: &str) -> Result<HttpResponse> {
    app.feed.set_clicks(user.actor(), is_on).await?;
    user.go_with("/-/webhooks", &Notice::done(notice))
}

async fn render(
    app: &App,
    user: &PageUser,
    form: FormState,
    added: Option<Webhook>,
) -> Result<HttpResponse> {
    let actor = user.actor();
    let webhooks = app.webhooks.list(actor).await?;
    let page = WebhooksPage {
        frame: Frame::new(user, "webhooks"),
        form,
        counts: app.webhooks.count_deliveries(&webhooks).await?,
        names: app.teams.names(actor, webhooks.iter().flat_map(Webhook::owner_and_maker)).await?,
        webhooks,
        added,
        feed_url: user.caller.base.url() + &focus::address("/api/v1/events", actor.focus()),
        has_clicks: app.feed.has_clicks(actor).await?,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
