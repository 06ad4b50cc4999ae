//! `/{key}`: the redirect, and the pages that may stand before it.

use actix_web::guard::{self, GuardContext, fn_guard};
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::http::{Method, StatusCode};
use actix_web::web::{self, Data, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;
use jiff::Timestamp;
use serde::Deserialize;

use super::client::{self, Client, header_bytes, header_text};
use super::extract::form::PublicForm;
use super::extract::form_state::FormState;
use super::pages::frame::Frame;
use super::reply::{self, NO_STORE};
use super::routes;
use crate::app::App;
use crate::clicks::{Agent, Click};
use crate::config::Settings;
use crate::error::{Code, Error, Result};
use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;
use crate::model::link::target::Target;
use crate::model::visit::{CachePolicy, Decision, Gate, Redirect, Visitor};
use crate::visits::{Found, Intent};

/// How browsers say that nobody has clicked yet.
static PURPOSE: [HeaderName; 4] = [
    HeaderName::from_static("sec-purpose"),
    HeaderName::from_static("purpose"),
    HeaderName::from_static("x-purpose"),
    HeaderName::from_static("x-moz"),
];

/// A key may be any path, and is read from the raw one. So guards pick its routes, not patterns.
pub fn routes(config: &mut ServiceConfig) {
    let is_key = |context: &GuardContext<'_>| client::is_key_path(context.head().uri.path());
    config.service(
        web::scope("")
            .guard(fn_guard(is_key))
            .service(web::scope("").guard(guard::Get()).default_service(web::to(visit)))
            .service(web::scope("").guard(guard::Post()).default_service(web::to(confirm)))
            .default_service(web::to(routes::unrouted)),
    );
}

/// Answers clicks, and counts them.
pub struct Redirects {
    max_age: i64,
    reusable: HeaderValue,
}

impl Redirects {
    pub fn new(settings: &Settings) -> Self {
        let max_age = settings.redirect_max_age.into();
        Self { max_age, reusable: reusable_for(max_age) }
    }

    /// The whole of a usual redirect: no future, no lock held and no I/O. `None` leaves the
    /// request to `visit`.
    pub fn answer_from_memory(&self, client: Client<'_>, path: &str) -> Option<HttpResponse> {
        let Client { request, app } = client;
        if request.method() != Method::GET || !client::is_key_path(path) {
            return None;
        }
        let link = app.visits.remembered(&address(client, path)?)?;
        let visitor = Visitor { query: request.query_string(), ..Visitor::default() };
        let now = Timestamp::now();
        let Decision::Redirect(redirect) = app.visits.decide(&link, &visitor, now) else {
            return None;
        };
        self.send_on(client, &link, &redirect, clicking_agent(client), now).ok()
    }

    fn send_on(
        &self,
        client: Client<'_>,
        link: &CachedLink,
        redirect: &Redirect<'_>,
        agent: Option<Agent>,
        now: Timestamp,
    ) -> Result<HttpResponse> {
        let status = StatusCode::from_u16(redirect.status.code()).map_err(Error::internal)?;
        let response = reply::redirect(status, &redirect.to, self.cache_control(redirect.cache))?;
        if let Some(agent) = agent {
            let referrer = header_bytes(client.request, header::REFERER);
            let click = Click { agent, referrer, country: client.country(), at: now };
            client.app.clicks.count(link, &click);
        }
        Ok(response)
    }

    /// A bare 301 is cached for good, which would defeat edits, expiry and counts.
    fn cache_control(&self, policy: CachePolicy) -> HeaderValue {
        match policy {
            CachePolicy::Never => NO_STORE,
            CachePolicy::ReusableFor(left) if left < self.max_age => reusable_for(left),
            CachePolicy::ReusableFor(_) | CachePolicy::Reusable => self.reusable.clone(),
        }
    }
}

fn reusable_for(seconds: i64) -> HeaderValue {
    format!("private, max-age={seconds}").try_into().unwrap_or(NO_STORE)
}

#[derive(Template)]
#[template(path = "gate.html")]
struct GatePage {
    frame: Frame,
    needs_password: bool,
    form: FormState,
}

#[derive(Template)]
#[template(path = "preview.html")]
struct PreviewPage<'a> {
    frame: Frame,
    short_url: String,
    /// `None` if the link guards it.
    target: Option<&'a str>,
    host: Option<&'a str>,
}

async fn visit(
    request: HttpRequest,
    app: Data<App>,
    redirects: Data<Redirects>,
) -> Result<HttpResponse> {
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
    match app.visits.visit(&link, request.query_string(), intent, now).await? {
        Decision::Closed(why) => Err(why.into()),
        Decision::Gate(_) if is_preview => preview(client, &link, &address, None),
        Decision::Gate(gate) => show_gate(client, gate, FormState::default()),
        Decision::Redirect(redirect) if is_preview => {
            preview(client, &link, &address, Some(&redirect.to))
        }
        Decision::Redirect(redirect) => redirects.send_on(client, &link, &redirect, agent, now),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GateForm {
    password: String,
}

/// The password form and the go-on button.
async fn confirm(
    request: HttpRequest,
    app: Data<App>,
    PublicForm(form): PublicForm<GateForm>,
) -> Result<HttpResponse> {
    let client = Client::new(&request, &app);
    let Found { link, .. } = find(client).await?.ok_or_else(no_such_key)?;
    let intent = Intent::Confirm { password: &form.password, client: client.network() };
    let now = Timestamp::now();
    let redirect = match app.visits.visit(&link, request.query_string(), intent, now).await {
        Ok(Decision::Redirect(redirect)) => redirect,
        Ok(Decision::Gate(gate)) => return show_gate(client, gate, FormState::default()),
        Ok(Decision::Closed(why)) => return Err(why.into()),
        Err(error) if matches!(error.code, Code::WrongPassword | Code::RateLimited) => {
            let form = FormState::default().failed(error.at("password"));
            return show_gate(client, Gate::Password, form);
        }
        Err(error) => return Err(error),
    };
    let agent = app.clicks.agent(header_bytes(&request, header::USER_AGENT));
    let agent = if link.options().guards_target() { agent.as_person() } else { agent };
    // The referrer would be our own page.
    app.clicks.count(&link, &Click { agent, referrer: &[], country: client.country(), at: now });
    // Whatever the link's own status: a 307 would hand the password to the target.
    reply::redirect(StatusCode::SEE_OTHER, &redirect.to, NO_STORE)
}

fn address(client: Client<'_>, path: &str) -> Option<Address> {
    Address::from_path(client.domain(), path.get(1..)?)
}

async fn find(client: Client<'_>) -> Result<Option<Found>> {
    match address(client, client.request.path()) {
        Some(address) => client.app.visits.find(address).await,
        None => Ok(None),
    }
}

/// `None` for a prefetch, which is no click.
fn clicking_agent(Client { request, app }: Client<'_>) -> Option<Agent> {
    let is_early = |name| {
        let purpose = header_text(request, name);
        purpose.contains("prefetch") || purpose.contains("preview")
    };
    let is_click = !PURPOSE.iter().any(is_early);
    is_click.then(|| app.clicks.agent(header_bytes(request, header::USER_AGENT)))
}

fn unknown_key(client: Client<'_>) -> Result<HttpResponse> {
    let site = client.app.site.peek();
    let domain = site.domain(client.host());
    match domain.and_then(|domain| domain.settings.not_found_url.as_deref()) {
        Some(url) => reply::domain_redirect(url),
        None => Err(no_such_key()),
    }
}

fn no_such_key() -> Error {
    Error::not_found("No short link has this address. Check it for a typo, or ask whoever sent it.")
}

fn show_gate(client: Client<'_>, gate: Gate, form: FormState) -> Result<HttpResponse> {
    let frame = Frame::for_visitor(client.root());
    let page = GatePage { frame, needs_password: gate == Gate::Password, form };
    reply::gate_page(&page, page.form.error.as_ref())
}

fn preview(
    client: Client<'_>,
    link: &CachedLink,
    address: &Address,
    target: Option<&str>,
) -> Result<HttpResponse> {
    reply::page(&PreviewPage {
        frame: Frame::for_visitor(client.root()),
        short_url: client.base().key_url(&client.app.site.peek(), address.domain, &address.key),
        target,
        host: target.and(link.target.as_ref()).and_then(Target::host),
    })
}
