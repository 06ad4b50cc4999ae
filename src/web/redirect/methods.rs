//! A link's answer to POST and the other methods: its gate's form, or a 307 or 308 that the client
//! follows with the same method.

use actix_web::http::StatusCode;
use actix_web::web::{Data, Payload};
use actix_web::{HttpRequest, HttpResponse};
use jiff::Timestamp;

use super::answer::Redirects;
use super::lookup::{find, no_such_key};
use super::pages::{REFERRER, first_visit, show_gate};
use super::visitor::visitor_of;
use crate::app::App;
use crate::clicks::Click;
use crate::error::{Code, Result};
use crate::model::repeat::Fingerprint;
use crate::model::visit::{Decision, Gate};
use crate::model::visitor::Visitor;
use crate::visits::{Found, Intent};
use crate::web::client::Client;
use crate::web::detached::Detached;
use crate::web::extract::form;
use crate::web::extract::form_state::FormState;
use crate::web::reply::{self, NO_STORE};
use crate::web::routes::{self, Routes};

/// A POST: mostly the password form or the go-on button.
pub async fn post(
    request: HttpRequest,
    app: Data<App>,
    redirects: Data<Redirects>,
    payload: Payload,
) -> Result<HttpResponse> {
    let client = Client::new(&request, &app);
    let form = match find(client).await?.filter(passes_any_method) {
        Some(found) => match read_own_form(&request, payload).await? {
            Some(form) => form,
            None => return pass_on(&redirects, client, &found),
        },
        None => form::read_public(&request, payload.into_inner()).await?,
    };
    // The link may have changed while the form arrived.
    let found = find(client).await?.ok_or_else(no_such_key)?;
    if found.link.options().max_clicks.is_some() && !form.nonce().is_empty() {
        // A click that is used has to be counted too, even if the visitor taps again meanwhile.
        let work = async move { confirm(Client::new(&request, &app), &found, &form).await };
        return Detached::for_visit().await?.run(work).await?;
    }
    confirm(client, &found, &form).await
}

async fn confirm(client: Client<'_>, found: &Found, form: &FormState) -> Result<HttpResponse> {
    let app = client.app;
    let link = &found.link;
    let visitor = visitor_of(client, link, &found.rest);
    let Visitor { agent, country, .. } = visitor;
    let address = client.network();
    let fingerprint = Fingerprint::new(form.nonce());
    let receipt =
        fingerprint.map(|fingerprint| fingerprint.with(format!("{} {address}", link.id)).receipt());
    let password = form.get("password");
    let intent = Intent::Confirm { password, client: address, receipt: receipt.as_ref() };
    let now = Timestamp::now();
    let again = || FormState::default().with(REFERRER, form.get(REFERRER));
    let visit = match app.visits.visit(link, visitor, intent, now).await {
        Ok(visit) => visit,
        Err(error) if matches!(error.code, Code::WrongPassword | Code::RateLimited) => {
            return show_gate(client, Gate::Password, again().failed(error.at("password")));
        }
        Err(error) => return Err(error),
    };
    let redirect = match visit.decision {
        Decision::Redirect(redirect) => redirect,
        Decision::Gate(gate) => return show_gate(client, gate, again()),
        Decision::Fallback { to, .. } => return reply::temporary_redirect(&to),
        Decision::Closed(why) => return Err(why.into()),
    };
    if !visit.is_repeat {
        let agent = if link.options().guards_target() { agent.as_person() } else { agent };
        // The header would name our own page.
        let referrer = form.get(REFERRER).as_bytes();
        let key = found.address.key.clone();
        let click = Click { key, target: redirect.target, agent, referrer, country, at: now };
        app.clicks.count(link, click);
    }
    // Whatever the link's own status: a 307 would hand the password to the target.
    reply::redirect(StatusCode::SEE_OTHER, &redirect.to, NO_STORE)
}

/// Our gate page may have been opened before the link lost its password or its cap. Its form must
/// not be passed on, or the target would get the password.
async fn read_own_form(request: &HttpRequest, payload: Payload) -> Result<Option<FormState>> {
    if !form::could_be_public(request) {
        return Ok(None);
    }
    let form = match form::read_public(request, payload.into_inner()).await {
        Ok(form) => form,
        Err(error) if error.code == Code::RequestTimeout => return Err(error),
        Err(_) => return Ok(None),
    };
    let names: Vec<_> =
        form.pairs().map(|(name, _)| name).filter(|name| *name != REFERRER).collect();
    let is_ours = match names[..] {
        ["password"] | ["once", "password"] => true,
        [] | ["once"] => form::is_from_our_page(request)? == Some(true),
        _ => false,
    };
    Ok(is_ours.then_some(form))
}

/// Any method but GET, HEAD and POST.
pub async fn other(
    request: HttpRequest,
    app: Data<App>,
    redirects: Data<Redirects>,
    routes: Data<Routes>,
) -> Result<HttpResponse> {
    let client = Client::new(&request, &app);
    match find(client).await?.filter(passes_any_method) {
        Some(found) => pass_on(&redirects, client, &found),
        None => routes::unrouted(request, routes).await,
    }
}

fn passes_any_method(found: &Found) -> bool {
    !found.is_preview && found.link.options().keeps_method()
}

fn pass_on(redirects: &Redirects, client: Client<'_>, found: &Found) -> Result<HttpResponse> {
    let link = &found.link;
    let visitor = visitor_of(client, link, &found.rest);
    let now = Timestamp::now();
    match client.app.visits.decide(link, &visitor, now) {
        Decision::Redirect(redirect) => {
            redirects.send_on(client, link, found.address.key.clone(), &redirect, &visitor, now)
        }
        Decision::Fallback { to, .. } => reply::temporary_redirect(&to),
        Decision::Gate(gate) => show_gate(client, gate, first_visit(client)),
        Decision::Closed(why) => Err(why.into()),
    }
}
