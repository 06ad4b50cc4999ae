//! `/{key}`: the redirect, and the pages that may stand before it.

mod answer;
mod lookup;
mod methods;
mod pages;
mod prefetch;

use actix_web::guard::{self, GuardContext, fn_guard};
use actix_web::web::{self, Data, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use jiff::Timestamp;

pub use self::answer::Redirects;
use self::answer::clicking_agent;
use self::lookup::{find, no_such_key};
use self::pages::{preview, show_gate};
pub use self::prefetch::DeclinedPrefetch;
use super::client::{self, Client};
use super::extract::form_state::FormState;
use super::reply;
use crate::app::App;
use crate::clicks::Agent;
use crate::error::Result;
use crate::model::visit::Decision;
use crate::visits::{Found, Intent};

/// A key may be any path, and is read from the raw one. So guards pick its routes, not patterns.
pub fn routes(config: &mut ServiceConfig) {
    let is_key = |context: &GuardContext<'_>| client::is_key_path(context.head().uri.path());
    config.service(
        web::scope("")
            .guard(fn_guard(is_key))
            .service(web::scope("").guard(guard::Get()).default_service(web::to(visit)))
            .service(web::scope("").guard(guard::Post()).default_service(web::to(methods::post)))
            .default_service(web::to(methods::other)),
    );
}

async fn visit(
    request: HttpRequest,
    app: Data<App>,
    redirects: Data<Redirects>,
) -> Result<HttpResponse> {
    if prefetch::is_prefetch(&request) {
        app.metrics().prefetches_declined.inc();
        return Ok(prefetch::decline());
    }
    let client = Client::new(&request, &app);
    let Some(Found { link, address, is_preview }) = find(client).await? else {
        return unknown_key(client);
    };
    let is_click = !is_preview && !client::is_head(&request);
    let agent = if is_click { clicking_agent(client) } else { None };
    let intent = match agent {
        Some(Agent::Person { .. }) => Intent::Go,
        Some(Agent::Bot) | None => Intent::Look,
    };
    let now = Timestamp::now();
    match app.visits.visit(&link, request.query_string(), intent, now).await?.decision {
        Decision::Closed(why) => Err(why.into()),
        Decision::Gate(_) if is_preview => preview(client, &link, &address, None),
        Decision::Gate(gate) => show_gate(client, gate, FormState::default()),
        Decision::Redirect(redirect) if is_preview => {
            preview(client, &link, &address, Some(&redirect.to))
        }
        Decision::Redirect(redirect) => redirects.send_on(client, &link, &redirect, agent, now),
    }
}

fn unknown_key(client: Client<'_>) -> Result<HttpResponse> {
    match client.app.site.not_found_redirect(client.host()) {
        Some(url) => reply::domain_redirect(url.as_str()),
        None => Err(no_such_key()),
    }
}
