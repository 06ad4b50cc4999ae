//! The redirect itself, and the click that it counts.

use actix_web::HttpResponse;
use actix_web::http::header::{self, HeaderValue};
use actix_web::http::{Method, StatusCode};
use compact_str::CompactString;
use jiff::Timestamp;

use super::prefetch::{is_older_prefetch, is_prefetch};
use super::visitor::visitor_of;
use crate::clicks::Click;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::model::link::cached::CachedLink;
use crate::model::visit::{CachePolicy, Decision, Redirect};
use crate::model::visitor::Visitor;
use crate::web::client::{self, Client, header_bytes};
use crate::web::reply::{self, NO_STORE};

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
        if request.method() != Method::GET || !client::is_key_path(path) || is_prefetch(request) {
            return None;
        }
        let (link, address, rest) = app.visits.remembered(client.domain(), path.get(1..)?)?;
        let visitor = visitor_of(client, &link, rest);
        let now = Timestamp::now();
        match app.visits.decide(&link, &visitor, now) {
            Decision::Redirect(redirect) => {
                self.send_on(client, &link, address.key, &redirect, &visitor, now).ok()
            }
            Decision::Fallback { to, .. } => reply::temporary_redirect(&to).ok(),
            Decision::Gate(_) | Decision::Closed(_) => None,
        }
    }

    /// Also counts the click, unless it is an older browser's prefetch.
    pub fn send_on(
        &self,
        client: Client<'_>,
        link: &CachedLink,
        key: CompactString,
        redirect: &Redirect<'_>,
        visitor: &Visitor<'_>,
        now: Timestamp,
    ) -> Result<HttpResponse> {
        let response = self.response(redirect)?;
        if !is_older_prefetch(client.request) {
            let referrer = header_bytes(client.request, header::REFERER);
            let Visitor { agent, country, .. } = *visitor;
            let click = Click { key, target: redirect.target, agent, referrer, country, at: now };
            client.app.clicks.count(link, click);
        }
        Ok(response)
    }

    pub fn response(&self, redirect: &Redirect<'_>) -> Result<HttpResponse> {
        let status = StatusCode::from_u16(redirect.status.code()).map_err(Error::internal)?;
        reply::redirect(status, &redirect.to, self.cache_control(redirect.cache))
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
