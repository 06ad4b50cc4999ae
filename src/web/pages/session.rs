//! The login cookie, and the defence of forms against other sites.
//!
//! A form is taken only from this origin, as the browser tells it. With a session it must also
//! carry a token that only a holder of the cookie can compute.

use std::sync::Arc;

use actix_web::HttpResponse;
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, SameSite};
use actix_web::http::header;

use crate::accounts::SESSION_LIFE;
use crate::error::{Code, Error, Result};
use crate::link::user::{Actor, CredentialKind, User};
use crate::secret;
use crate::shortener::Caller;
use crate::web::body::Form;
use crate::web::reply;
use crate::web::request::Request;

const COOKIE: &str = "snowlink_session";

pub fn secret(request: &Request) -> Option<String> {
    request.http.cookie(COOKIE).map(|cookie| cookie.value().to_owned())
}

/// Empty without a login.
pub fn csrf_token(request: &Request) -> String {
    secret(request)
        .filter(|_| request.viewer.get().is_some())
        .map(|session| secret::digest(&format!("csrf {session}")))
        .unwrap_or_default()
}

/// Logs `user` in, and leads on to `path`.
pub async fn start(request: &Request, user: &User, path: &str) -> Result<HttpResponse> {
    let secret = request.app().accounts.start_session(user).await?;
    with_cookie(request, path, secret, SESSION_LIFE.try_into().unwrap_or_default())
}

pub fn forget(request: &Request, path: &str) -> Result<HttpResponse> {
    with_cookie(request, path, String::new(), Duration::ZERO)
}

fn with_cookie(
    request: &Request,
    path: &str,
    value: String,
    life: Duration,
) -> Result<HttpResponse> {
    let cookie = Cookie::build(COOKIE, value)
        .path(if request.root().is_empty() { "/" } else { request.root() })
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(request.base().https)
        .max_age(life);
    let mut response = reply::see_other(request, path);
    response.add_cookie(&cookie.finish()).map_err(Error::internal)?;
    Ok(response)
}

impl Request {
    /// Whoever the session cookie belongs to; anonymous without a valid one.
    pub async fn page_caller(&self) -> Result<Caller> {
        let user = match secret(self) {
            Some(secret) => {
                self.app().accounts.authenticate(CredentialKind::Session, &secret).await?
            }
            None => None,
        };
        let user = user.map(|user| self.viewer.get_or_init(|| Arc::clone(&user)));
        Ok(self.caller(user.map_or(Actor::ANONYMOUS, |user| user.actor())))
    }

    pub async fn page_user(&self) -> Result<Caller> {
        let caller = self.page_caller().await?;
        caller.actor.require_login()?;
        Ok(caller)
    }

    /// A posted form that came from one of our pages. Ask for the caller first.
    pub async fn form(&self) -> Result<Form> {
        let form = self.plain_form().await?;
        self.check_origin(form.get("csrf"))?;
        Ok(form)
    }

    pub fn check_origin(&self, token: &str) -> Result<()> {
        let origin = self.header(header::ORIGIN);
        let is_ours = match self.header("sec-fetch-site") {
            "" => {
                let authority = origin.split_once("://").map_or(origin, |(_, authority)| authority);
                origin.is_empty()
                    || authority.eq_ignore_ascii_case(self.host())
                    || authority == self.base().authority
            }
            site => matches!(site, "same-origin" | "none"),
        };
        // Comparing digests tells a guesser nothing by how long it takes.
        let has_token = self.viewer.get().is_none()
            || secret::digest(token) == secret::digest(&csrf_token(self));
        (is_ours && has_token).then_some(()).ok_or(Error::new(
            Code::Forbidden,
            "This form is out of date or was sent from another site. Go back, reload and try again.",
        ))
    }
}
