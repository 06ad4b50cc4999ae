//! `/{key}`: the redirect, and the pages that may stand before it.

use actix_web::HttpResponse;
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::http::{Method, StatusCode};
use askama::Template;
use jiff::Timestamp;

use super::body::Form;
use super::pages::Frame;
use super::reply::{self, Forms};
use super::request::Request;
use crate::clicks::{Agent, Click};
use crate::error::{Code, Error, Result};
use crate::link::route::{Address, Route};
use crate::link::{key, target};
use crate::shortener::{Approach, Found, Passage};

/// How browsers say that nobody has clicked yet.
static PURPOSE: [HeaderName; 4] = [
    HeaderName::from_static("sec-purpose"),
    HeaderName::from_static("purpose"),
    HeaderName::from_static("x-purpose"),
    HeaderName::from_static("x-moz"),
];

pub struct Settings {
    max_age: i64,
    cache_control: HeaderValue,
}

impl Settings {
    pub fn new(settings: &crate::config::Settings) -> Self {
        let max_age = settings.redirect_max_age.into();
        Self { max_age, cache_control: reusable_for(max_age) }
    }

    /// A bare 301 is cached for good, which would defeat edits, expiry and counts.
    fn cache_control(&self, route: &Route, now: Timestamp) -> HeaderValue {
        let rules = route.rules();
        match rules.expires_at.map(|end| end.duration_since(now).as_secs()) {
            _ if rules.guards_target() => NO_STORE,
            Some(left) if left < self.max_age => reusable_for(left),
            _ => self.cache_control.clone(),
        }
    }
}

const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

fn reusable_for(seconds: i64) -> HeaderValue {
    format!("private, max-age={seconds}").try_into().unwrap_or(NO_STORE)
}

#[derive(Template)]
#[template(path = "gate.html")]
struct GatePage<'a> {
    frame: Frame<'a>,
    needs_password: bool,
    form: Form,
}

#[derive(Template)]
#[template(path = "preview.html")]
struct PreviewPage<'a> {
    frame: Frame<'a>,
    short_url: String,
    /// `None` if the link guards it.
    target: Option<&'a str>,
    host: Option<&'a str>,
}

/// The whole of a usual redirect: no future, no lock held and no I/O. `None` leaves the request
/// to `visit`.
pub fn from_memory(request: &Request) -> Option<HttpResponse> {
    if request.http.method() != Method::GET || !request.asks_for_key() {
        return None;
    }
    let route = request.app().shortener.routes.remembered(&address(request)?)?;
    if route.rules().guards_target() {
        return None;
    }
    let now = Timestamp::now();
    let url = request.app().shortener.destination(&route, request.http.query_string(), now).ok()?;
    send_on(request, &route, &url, visitor(request), now).ok()
}

pub async fn visit(request: &Request) -> Result<HttpResponse> {
    let shortener = &request.app().shortener;
    let Some(Found { route, address, preview }) = find(request).await? else {
        return unknown(request);
    };
    let now = Timestamp::now();
    let url = shortener.destination(&route, request.http.query_string(), now)?;
    let visitor = visitor(request).filter(|_| !preview);
    let is_person = visitor.is_some_and(|agent| agent != Agent::Bot);
    let passage = match route.rules().guards_target() {
        true => {
            let approach = if is_person { Approach::Going } else { Approach::Looking };
            Box::pin(shortener.pass(&route, approach)).await?
        }
        false => Passage::Open,
    };
    if preview {
        let target = matches!(passage, Passage::Open).then_some(&*url);
        let short_url = request.base().key_url(&shortener.site(), address.domain, &address.key);
        let host = target.and_then(target::host_of);
        return reply::page(&PreviewPage {
            frame: Frame::new(request, ""),
            short_url,
            target,
            host,
        });
    }
    match passage {
        Passage::Open => send_on(request, &route, &url, visitor, now),
        stopped => gate(request, matches!(stopped, Passage::NeedsPassword), Form::default()),
    }
}

/// The password form and the go-on button.
pub async fn confirm(request: &Request) -> Result<HttpResponse> {
    let shortener = &request.app().shortener;
    let form = request.plain_form().await?;
    let Found { route, .. } = find(request).await?.ok_or_else(no_such_key)?;
    let now = Timestamp::now();
    let url = shortener.destination(&route, request.http.query_string(), now)?;
    let approach =
        Approach::Confirming { password: form.get("password"), client: request.client() };
    match shortener.pass(&route, approach).await {
        Err(error) if matches!(error.code, Code::WrongPassword | Code::RateLimited) => {
            return gate(request, true, Form::default().failed(error.at("password")));
        }
        passed => passed?,
    };
    let clicks = &request.app().clicks;
    let agent = clicks.agent(request.header_bytes(header::USER_AGENT));
    let agent = if route.rules().guards_target() { agent.as_person() } else { agent };
    // The referrer would be our own page.
    clicks.count(&route, &Click { agent, referrer: &[], country: request.country(), at: now });
    // Whatever the link's own status: a 307 would hand the password to the target.
    redirect(StatusCode::SEE_OTHER, &url, NO_STORE)
}

fn address(request: &Request) -> Option<Address> {
    Some(Address::new(request.domain(), &key::from_path(request.raw_key())?))
}

async fn find(request: &Request) -> Result<Option<Found>> {
    match address(request) {
        Some(address) => request.app().shortener.find(address).await,
        None => Ok(None),
    }
}

/// Who is clicking; `None` for a request that is no click at all.
fn visitor(request: &Request) -> Option<Agent> {
    let is_early =
        |name| ["prefetch", "preview"].iter().any(|word| request.header(name).contains(word));
    let is_click = !request.is_head() && !PURPOSE.iter().any(is_early);
    is_click.then(|| request.app().clicks.agent(request.header_bytes(header::USER_AGENT)))
}

fn send_on(
    request: &Request,
    route: &Route,
    url: &str,
    visitor: Option<Agent>,
    now: Timestamp,
) -> Result<HttpResponse> {
    let status =
        StatusCode::from_u16(route.rules().redirect_status.code()).map_err(Error::internal)?;
    let response = redirect(status, url, request.web.redirects.cache_control(route, now))?;
    if let Some(agent) = visitor {
        let referrer = request.header_bytes(header::REFERER);
        request
            .app()
            .clicks
            .count(route, &Click { agent, referrer, country: request.country(), at: now });
    }
    Ok(response)
}

fn redirect(status: StatusCode, url: &str, cache_control: HeaderValue) -> Result<HttpResponse> {
    let mut response = HttpResponse::new(status);
    let headers = response.headers_mut();
    headers.insert(header::LOCATION, HeaderValue::from_str(url).map_err(Error::internal)?);
    headers.insert(header::CACHE_CONTROL, cache_control);
    Ok(response)
}

/// A domain's redirect for its root or its unknown keys. It may change, and so is never a 301.
pub fn fallback(url: &str) -> Result<HttpResponse> {
    redirect(StatusCode::FOUND, url, NO_STORE)
}

fn unknown(request: &Request) -> Result<HttpResponse> {
    let site = request.app().shortener.changes.peek_site();
    let url =
        site.domain(request.host()).and_then(|domain| domain.settings.not_found_url.as_deref());
    url.map_or_else(|| Err(no_such_key()), fallback)
}

fn no_such_key() -> Error {
    Error::not_found("No short link has this address. Check it for a typo, or ask whoever sent it.")
}

fn gate(request: &Request, needs_password: bool, form: Form) -> Result<HttpResponse> {
    let page = GatePage { frame: Frame::new(request, ""), needs_password, form };
    reply::form_page(&page, page.form.error.as_ref(), Forms::LeadToTarget)
}
