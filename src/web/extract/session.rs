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
use crate::accounts::credentials::SESSION_LIFE;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::model::account::{CredentialKind, User};
use crate::model::time::parse_zone;
use crate::secret;
use crate::web::client::Client;
use crate::web::reply;

const COOKIE: &str = "snowlink_session";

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
    let login = Login(find_session(&app, request.request()).await);
    request.extensions_mut().insert(login);
    let response = next.call(request).await?;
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
        self.go_with_cookie(path, secret, SESSION_LIFE.try_into().unwrap_or_default())
    }

    pub fn forget_cookie(&self, path: &str) -> Result<HttpResponse> {
        self.go_with_cookie(path, String::new(), Duration::ZERO)
    }

    fn go_with_cookie(&self, path: &str, value: String, life: Duration) -> Result<HttpResponse> {
        let base = &self.caller.base;
        let cookie = Cookie::build(COOKIE, value)
            .path(if base.path.is_empty() { "/" } else { &base.path })
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(base.https)
            .max_age(life);
        let mut response = self.go_to(path);
        response.add_cookie(&cookie.finish()).map_err(Error::internal)?;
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
