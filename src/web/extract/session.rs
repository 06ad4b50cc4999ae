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

use super::notice::Notice;
use crate::access::Actor;
use crate::accounts::Guesser;
use crate::accounts::credentials::SESSION_LIFE;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::model::account::{CredentialKind, User};
use crate::model::site::Site;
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
    pub site: Arc<Site>,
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

/// The middleware for pages. It looks up the session, turns a 401 into the login form, and clears
/// a notice that has been shown.
pub async fn identify(
    app: Data<App>,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let session = find_session(&app, request.request()).await;
    let user = session.as_ref().ok().and_then(Option::as_ref).map(|session| session.user.id);
    let party = client::charge_to_user(request.request(), user);
    request.extensions_mut().insert(Login(session));
    let mut response = party.scope(next.call(request)).await?;
    let root = Client::new(response.request(), &app).root().to_owned();
    let error = response.response().error().and_then(|error| error.as_error::<Error>());
    if error.is_some_and(|error| error.code == Code::Unauthorized) {
        let detour = to_login(response.request(), &root)?;
        return Ok(response.into_response(detour));
    }
    if !response.status().is_redirection() && Notice::waiting(response.request()).is_some() {
        Notice::clear(&root, response.response_mut())?;
    }
    Ok(response)
}

async fn find_session(app: &App, request: &HttpRequest) -> Result<Option<Session>> {
    let Some(cookie) = request.cookie(COOKIE) else { return Ok(None) };
    let user = app.accounts.authenticate(CredentialKind::Session, cookie.value()).await?;
    Ok(user.map(|user| Session { user, secret: cookie.value().into() }))
}

/// To the login form, and from there back to the page that was asked for.
fn to_login(request: &HttpRequest, root: &str) -> Result<HttpResponse> {
    let is_get = request.method() == Method::GET;
    // A download would leave the login form on the screen, so the way back is to its page.
    let (download, kept): (Vec<_>, Vec<_>) =
        request.query_string().split('&').partition(|pair| pair.starts_with("format="));
    let query = if is_get { kept.join("&") } else { String::new() };
    let next = format!("{}{}{query}", request.path(), if query.is_empty() { "" } else { "?" });
    let next = utf8_percent_encode(&next, NON_ALPHANUMERIC);
    let detour = reply::see_other(root, &format!("/-/login?next={next}"));
    let text = if !is_get {
        "You are not logged in, so nothing was changed. Log in, and send the form again."
    } else if !download.is_empty() {
        "You are not logged in, so nothing was downloaded. Log in, and download it again."
    } else {
        return Ok(detour);
    };
    Notice::warning(text).attach(root, detour)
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
            let client = Client::of(request)?;
            let site = client.app.site.current();
            Ok(Self { caller: client.caller(actor), session, site, request: request.clone() })
        }))
    }

    pub fn actor(&self) -> Actor {
        self.caller.actor
    }

    /// `None` without a login.
    pub fn csrf_token(&self) -> Option<String> {
        self.session.as_ref().map(|session| secret::digest(format!("csrf {}", session.secret)))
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

    /// The same, and that page announces `notice`.
    pub fn go_with(&self, path: &str, notice: &Notice) -> Result<HttpResponse> {
        notice.attach(&self.caller.base.path, self.go_to(path))
    }

    /// Logs `user` in, for the rest of this request too. Returns the cookies for the answer.
    pub async fn log_in(&self, app: &App, user: &User) -> Result<Cookies> {
        let secret = app.accounts.start_session(user).await?;
        let found = Session { user: Arc::new(user.clone()), secret: secret.clone() };
        self.request.extensions_mut().insert(Login(Ok(Some(found))));

        let root = &self.caller.base.path;
        let proof = app.accounts.browser_proof(user);
        let session = self.session_cookie(secret, SESSION_LIFE.try_into().unwrap_or_default());
        let mut browser = self.cookie(BROWSER_COOKIE, proof, BROWSER_COOKIE_LIFE);
        // Visits to links never carry it.
        browser.set_path(format!("{root}/-/"));
        Ok(Cookies(vec![session, browser]))
    }

    /// This viewer, as one who tries an account's password.
    pub fn guesser(&self) -> Guesser {
        let proof = self.request.cookie(BROWSER_COOKIE).map(|cookie| cookie.value().into());
        Guesser { address: self.caller.client, browser_proof: proof }
    }

    pub fn forget_session(&self) -> Cookies {
        Cookies(vec![self.session_cookie(String::new(), Duration::ZERO)])
    }

    fn session_cookie(&self, secret: String, life: Duration) -> Cookie<'static> {
        let root = &self.caller.base.path;
        let mut cookie = self.cookie(COOKIE, secret, life);
        cookie.set_path(if root.is_empty() { "/".into() } else { root.clone() });
        cookie
    }

    fn cookie(&self, name: &'static str, value: String, life: Duration) -> Cookie<'static> {
        Cookie::build(name, value)
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.caller.base.https)
            .max_age(life)
            .finish()
    }
}

pub struct Cookies(Vec<Cookie<'static>>);

impl Cookies {
    pub fn set_on(&self, mut response: HttpResponse) -> Result<HttpResponse> {
        for cookie in &self.0 {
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
