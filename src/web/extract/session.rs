//! Who is looking at a page, by their login cookie.

use std::future::{Ready, ready};
use std::ops::Deref;
use std::sync::Arc;

use actix_web::body::BoxBody;
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, SameSite};
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse};
use jiff::tz::TimeZone;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::access::Actor;
use crate::accounts::Guesser;
use crate::accounts::credentials::SESSION_LIFE;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::model::account::{CredentialKind, User};
use crate::model::time::parse_zone;
use crate::secret;
use crate::web::client::{self, Client};
use crate::web::reply;

const COOKIE: &str = "snowlink_session";
/// Says that this browser has logged in before. It outlasts a logout, and lets nobody in.
const BROWSER_COOKIE: &str = "snowlink_browser";
/// Browsers keep no cookie for longer.
const BROWSER_COOKIE_LIFE: Duration = Duration::days(400);

#[derive(Clone)]
pub struct Session {
    pub user: Arc<User>,
    pub secret: String,
}

/// Anyone on a page, with or without a login.
pub struct Viewer {
    pub caller: Caller,
    pub session: Option<Session>,
    pub request: HttpRequest,
}

/// A viewer who is logged in. Anyone else is sent to the login form.
pub struct PageUser {
    pub session: Session,
    viewer: Viewer,
}

/// What `identify` found.
#[derive(Clone)]
struct Login(Result<Option<Session>>);

/// The middleware for pages. It looks up the session, and turns a 401 into the login form.
pub async fn identify(
    app: Data<App>,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let session = find_session(&app, request.request()).await;
    let user = session.as_ref().ok().and_then(Option::as_ref).map(|session| session.user.id);
    let party = client::charge_to_user(request.request(), user);
    request.extensions_mut().insert(Login(session));
    let response = party.scope(next.call(request)).await?;
    let error = response.response().error().and_then(|error| error.as_error::<Error>());
    if error.is_some_and(|error| error.code == Code::Unauthorized) {
        let detour = to_login(Client::new(response.request(), &app));
        return Ok(response.into_response(detour));
    }
    Ok(response)
}

async fn find_session(app: &App, request: &HttpRequest) -> Result<Option<Session>> {
    let Some(cookie) = request.cookie(COOKIE) else { return Ok(None) };
    let user = app.accounts.authenticate(CredentialKind::Session, cookie.value()).await?;
    Ok(user.map(|user| Session { user, secret: cookie.value().into() }))
}

/// To the login form, and from there back to the page that was asked for.
fn to_login(client: Client<'_>) -> HttpResponse {
    let request = client.request;
    let mut next = request.path().to_owned();
    if request.method() == Method::GET && !request.query_string().is_empty() {
        next = format!("{next}?{}", request.query_string());
    }
    let next = utf8_percent_encode(&next, NON_ALPHANUMERIC);
    reply::see_other(client.root(), &format!("/-/login?next={next}"))
}

impl Viewer {
    pub fn of(request: &HttpRequest) -> Result<Self> {
        Self::if_identified(request)
            .unwrap_or_else(|| Err(Error::internal("the route lacks session::identify")))
    }

    /// `None` outside the pages.
    pub fn if_identified(request: &HttpRequest) -> Option<Result<Self>> {
        let Login(session) = request.extensions().get::<Login>()?.clone();
        Some(session.and_then(|session| {
            let actor = session.as_ref().map_or(Actor::ANONYMOUS, |found| Actor::of(&found.user));
            let caller = Client::of(request)?.caller(actor);
            Ok(Self { caller, session, request: request.clone() })
        }))
    }

    pub fn actor(&self) -> Actor {
        self.caller.actor
    }

    /// `None` without a login.
    pub fn csrf_token(&self) -> Option<String> {
        self.session.as_ref().map(|session| secret::digest(&format!("csrf {}", session.secret)))
    }

    /// The zone that the page's script reported.
    pub fn zone(&self) -> TimeZone {
        let cookie = self.request.cookie("snowlink_zone");
        cookie.and_then(|zone| parse_zone(zone.value()).ok()).unwrap_or(TimeZone::UTC)
    }

    /// On to one of our own pages.
    pub fn go_to(&self, path: &str) -> HttpResponse {
        reply::see_other(&self.caller.base.path, path)
    }

    /// Logs `user` in, and leads on to `path`.
    pub async fn log_in(&self, app: &App, user: &User, path: &str) -> Result<HttpResponse> {
        let secret = app.accounts.start_session(user).await?;
        let root = &self.caller.base.path;
        let proof = app.accounts.browser_proof(user);
        let session = self.session_cookie(secret, SESSION_LIFE.try_into().unwrap_or_default());
        let mut browser = self.cookie(BROWSER_COOKIE, proof, BROWSER_COOKIE_LIFE);
        // Visits to links never carry it.
        browser.set_path(format!("{root}/-/"));
        self.go_with_cookies(path, &[session, browser])
    }

    /// This viewer, as one who tries an account's password.
    pub fn guesser(&self) -> Guesser {
        let proof = self.request.cookie(BROWSER_COOKIE).map(|cookie| cookie.value().into());
        Guesser { address: self.caller.client, browser_proof: proof }
    }

    pub fn forget_cookie(&self, path: &str) -> Result<HttpResponse> {
        self.go_with_cookies(path, &[self.session_cookie(String::new(), Duration::ZERO)])
    }

    fn session_cookie(&self, secret: String, life: Duration) -> Cookie<'_> {
        let root = &self.caller.base.path;
        let mut cookie = self.cookie(COOKIE, secret, life);
        cookie.set_path(if root.is_empty() { "/" } else { root });
        cookie
    }

    fn cookie(&self, name: &'static str, value: String, life: Duration) -> Cookie<'_> {
        Cookie::build(name, value)
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.caller.base.https)
            .max_age(life)
            .finish()
    }

    fn go_with_cookies(&self, path: &str, cookies: &[Cookie<'_>]) -> Result<HttpResponse> {
        let mut response = self.go_to(path);
        for cookie in cookies {
            response.add_cookie(cookie).map_err(Error::internal)?;
        }
        Ok(response)
    }
}

impl FromRequest for Viewer {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Self::of(request))
    }
}

impl FromRequest for PageUser {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Viewer::of(request).and_then(|viewer| match viewer.session.clone() {
            Some(session) => Ok(Self { session, viewer }),
            None => Err(Error::new(Code::Unauthorized, "This page needs a login.")),
        }))
    }
}

impl Deref for PageUser {
    type Target = Viewer;

    fn deref(&self) -> &Viewer {
        &self.viewer
    }
}
