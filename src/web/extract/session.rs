//! Who is looking at a page, by their login cookie.

use std::future::{Ready, ready};
use std::ops::Deref;
use std::sync::Arc;

use actix_web::body::BoxBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse};
use jiff::tz::TimeZone;

use super::focus;
use super::notice::Notice;
use crate::access::Actor;
use crate::accounts::LoginWays;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::model::account::User;
use crate::model::link::Link;
use crate::model::owner::Owner;
use crate::model::principal::Principal;
use crate::model::site::Site;
use crate::model::time::parse_zone;
use crate::secret;
use crate::web::client::{self, Client};
use crate::web::{href, reply};

pub(super) const SESSION_COOKIE: &str = "snowlink_session";

#[derive(Clone)]
pub struct Session {
    pub user: Arc<User>,
    pub secret: String,
    actor: Actor,
    /// The same actor, focused on the team or user that the query string names.
    focused: Result<Actor>,
}

impl Session {
    pub(super) async fn new(
        app: &App,
        request: &HttpRequest,
        principal: Arc<Principal>,
        secret: String,
    ) -> Self {
        let user = Arc::clone(&principal.user);
        let actor = Actor::of(principal);
        let focused = focus::of_request(app, request, &actor).await;
        Self { user, secret, actor, focused }
    }

    pub(super) fn attach_to(self, request: &HttpRequest) {
        request.extensions_mut().insert(Login(Ok(Some(self))));
    }
}

/// Anyone on a page, with or without a login.
#[derive(Clone)]
pub struct Viewer {
    pub ways: LoginWays,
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
        let redirect = to_login(response.request(), &root)?;
        return Ok(response.into_response(redirect));
    }
    if !response.status().is_redirection() && Notice::waiting(response.request()).is_some() {
        Notice::clear(&root, response.response_mut())?;
    }
    Ok(response)
}

/// For a route outside the pages. `None` without a login, and if that cannot be looked up.
pub async fn find_user(Client { request, app }: Client<'_>) -> Option<Viewer> {
    find_session(app, request).await.ok()??.attach_to(request);
    Viewer::if_identified(request)?.ok()
}

async fn find_session(app: &App, request: &HttpRequest) -> Result<Option<Session>> {
    let Some(cookie) = request.cookie(SESSION_COOKIE) else { return Ok(None) };
    let Some(principal) = app.accounts.session(cookie.value()).await? else { return Ok(None) };
    Ok(Some(Session::new(app, request, principal, cookie.value().into()).await))
}

/// To the login form, and from there back to the page that was asked for.
fn to_login(request: &HttpRequest, root: &str) -> Result<HttpResponse> {
    let is_get = request.method() == Method::GET;
    // A download would leave the login form on the screen, so the way back is to its page.
    let (download, kept): (Vec<_>, Vec<_>) =
        request.query_string().split('&').partition(|pair| pair.starts_with("format="));
    let query = if is_get { kept.join("&") } else { String::new() };
    let next = format!("{}{}{query}", request.path(), if query.is_empty() { "" } else { "?" });
    let redirect = reply::see_other(root, &href::login(&next));
    let text = if !is_get {
        "You are not logged in, so nothing was changed. Log in, and send the form again."
    } else if !download.is_empty() {
        "You are not logged in, so nothing was downloaded. Log in, and download it again."
    } else {
        return Ok(redirect);
    };
    Notice::warning(text).attach(root, redirect)
}

impl Viewer {
    pub fn of(request: &HttpRequest) -> Result<Self> {
        let mut viewer = Self::if_identified(request)
            .unwrap_or_else(|| Err(Error::internal("the route lacks session::identify")))?;
        if let Some(session) = &viewer.session {
            viewer.caller.actor = session.focused.clone()?;
        }
        Ok(viewer)
    }

    /// `None` outside the pages. It disregards whom the address names, which may be the fault that
    /// an error page is about.
    pub fn if_identified(request: &HttpRequest) -> Option<Result<Self>> {
        let Login(session) = request.extensions().get::<Login>()?.clone();
        Some(session.and_then(|session| {
            let actor = session.as_ref().map_or(Actor::ANONYMOUS, |found| found.actor.clone());
            let client = Client::of(request)?;
            let site = client.app.site.current();
            let ways = client.app.accounts.login_ways();
            Ok(Self { ways, caller: client.caller(actor), session, site, request: request.clone() })
        }))
    }

    pub fn actor(&self) -> &Actor {
        &self.caller.actor
    }

    /// For a page that is about no one owner's links, whomever its address names.
    pub fn unfocused(&self) -> Self {
        let mut viewer = self.clone();
        if let Some(session) = &self.session {
            viewer.caller.actor = session.actor.clone();
        }
        viewer
    }

    /// For a page about `owner`, whomever its address names.
    pub fn focused_on(&self, owner: Owner) -> Result<Self> {
        let mut viewer = self.clone();
        viewer.caller.actor = self.actor().focused_on(owner)?;
        Ok(viewer)
    }

    /// For a page about `link`: the viewer, focused on the link's team if they are in it.
    pub fn for_link(&self, link: &Link) -> Self {
        let viewer = self.unfocused();
        let team =
            viewer.actor().known_owners().find(|owner| owner.is_team && owner.id == link.owner);
        team.and_then(|team| viewer.focused_on(team).ok()).unwrap_or(viewer)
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

    /// On to one of our own pages, about the same links as this one.
    pub fn go_to(&self, path: &str) -> HttpResponse {
        reply::see_other(&self.caller.base.path, &focus::address(path, self.actor().focus()))
    }

    /// The same, and that page announces `notice`.
    pub fn go_with(&self, path: &str, notice: &Notice) -> Result<HttpResponse> {
        notice.attach(&self.caller.base.path, self.go_to(path))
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
