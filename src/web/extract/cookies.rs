//! The cookies that a login sets.

use std::borrow::Cow;

use actix_web::HttpResponse;
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, SameSite};

use super::session::{SESSION_COOKIE, Session, Viewer};
use crate::accounts::Guesser;
use crate::accounts::logins::session_life;
use crate::app::App;
use crate::error::{Error, Result};
use crate::model::account::User;
use crate::model::credential::LoginWay;

/// Says that this browser has logged in before. It outlasts a logout, and lets nobody in.
const BROWSER_COOKIE: &str = "snowlink_browser";
/// Browsers keep no cookie for longer.
const BROWSER_COOKIE_LIFE: Duration = Duration::days(400);

pub struct Cookies(pub Vec<Cookie<'static>>);

impl Cookies {
    pub fn set_on(&self, mut response: HttpResponse) -> Result<HttpResponse> {
        for cookie in &self.0 {
            response.add_cookie(cookie).map_err(Error::internal)?;
        }
        Ok(response)
    }
}

impl Viewer {
    /// Logs `user` in, for the rest of this request too. Returns the cookies for the answer.
    pub async fn log_in(&self, app: &App, user: &User, way: LoginWay) -> Result<Cookies> {
        let (principal, secret) = app.accounts.start_session(user, way).await?;
        Session::new(app, &self.request, principal, secret.clone()).await.attach_to(&self.request);
        let life = session_life(way).try_into().unwrap_or_default();
        let mut cookies = vec![self.cookie(SESSION_COOKIE, "", secret, life)];
        if user.has_password() {
            let proof = app.accounts.browser_proof(user);
            // Visits to links never carry it.
            cookies.push(self.cookie(BROWSER_COOKIE, "/-/", proof, BROWSER_COOKIE_LIFE));
        }
        Ok(Cookies(cookies))
    }

    /// This viewer, as one who tries an account's password.
    pub fn guesser(&self) -> Guesser {
        let proof = self.request.cookie(BROWSER_COOKIE).map(|cookie| cookie.value().into());
        Guesser { address: self.caller.client, browser_proof: proof }
    }

    pub fn forget_session(&self) -> Cookies {
        Cookies(vec![self.cookie(SESSION_COOKIE, "", String::new(), Duration::ZERO)])
    }

    /// `path` is below the server's sub-path. Empty stands for all of it.
    pub fn cookie(
        &self,
        name: impl Into<Cow<'static, str>>,
        path: &str,
        value: String,
        life: Duration,
    ) -> Cookie<'static> {
        let path = format!("{}{path}", self.caller.base.path);
        Cookie::build(name, value)
            .path(if path.is_empty() { "/".into() } else { path })
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.caller.base.https)
            .max_age(life)
            .finish()
    }
}
