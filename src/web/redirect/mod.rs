//! `/{key}`: the redirect, and the pages that may stand before it.

mod answer;
mod lookup;
mod methods;
mod pages;
mod prefetch;
mod unknown;
mod visitor;

use actix_web::guard::{self, GuardContext, fn_guard};
use actix_web::web::{self, Data, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use jiff::Timestamp;

pub use self::answer::Redirects;
use self::lookup::find;
use self::pages::{first_visit, preview, show_gate};
pub use self::prefetch::DeclinedPrefetch;
use self::visitor::visitor_of;
use super::client::{self, Client};
use super::reply;
use crate::app::App;
use crate::error::Result;
use crate::model::agent::Agent;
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
    let Some(found) = find(client).await? else { return unknown::answer(client).await };
    let Found { link, address, rest, is_preview } = &found;
    let visitor = visitor_of(client, link, rest);
    let is_head = client::is_head(&request);
    let only_looks = *is_preview
        || is_head
        || visitor.agent == Agent::Bot
        || prefetch::is_older_prefetch(&request);
    let intent = if only_looks { Intent::Look } else { Intent::Go };
    let now = Timestamp::now();
    match app.visits.visit(link, visitor.clone(), intent, now).await?.decision {
        Decision::Closed(why) => Err(why.into()),
        decision if *is_preview => preview(client, &found, &visitor, &decision),
        Decision::Gate(gate) => show_gate(client, gate, first_visit(client)),
        Decision::Fallback { to, .. } => reply::temporary_redirect(&to),
        Decision::Redirect(redirect) if is_head => redirects.response(&redirect),
        Decision::Redirect(redirect) => {
            redirects.send_on(client, link, address.key.clone(), &redirect, &visitor, now)
        }
    }
}
