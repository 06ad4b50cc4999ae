//! What the next page announces after a form.
//!
//! It travels in a cookie and is shown once. So a crafted link cannot put words on a page, and
//! neither Back nor a reload repeats words that have ceased to be true.

use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, SameSite};
use actix_web::http::Method;
use actix_web::{HttpRequest, HttpResponse};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const COOKIE: &str = "snowlink_notice";
const LIFE: Duration = Duration::seconds(60);

#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub text: String,
    /// Whether less came of the form than its user will have expected.
    pub is_warning: bool,
}

impl Notice {
    pub fn done(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_warning: false }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_warning: true }
    }

    pub fn waiting(request: &HttpRequest) -> Option<Self> {
        let cookie = request.cookie(COOKIE).filter(|_| request.method() == Method::GET)?;
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cookie.value()).ok()?).ok()
    }

    /// `root` is the server's sub-path.
    pub fn attach(&self, root: &str, mut response: HttpResponse) -> Result<HttpResponse> {
        let json = serde_json::to_vec(self).map_err(Error::internal)?;
        let cookie = cookie(root, BASE64_URL_SAFE_NO_PAD.encode(json), LIFE);
        response.add_cookie(&cookie).map_err(Error::internal)?;
        Ok(response)
    }

    /// For the answer that has shown it.
    pub fn clear(root: &str, response: &mut HttpResponse) -> Result<()> {
        response.add_cookie(&cookie(root, String::new(), Duration::ZERO)).map_err(Error::internal)
    }
}

fn cookie(root: &str, value: String, life: Duration) -> Cookie<'_> {
    Cookie::build(COOKIE, value)
        .path(if root.is_empty() { "/" } else { root })
        .http_only(true)
        .same_site(SameSite::Lax)
        .max_age(life)
        .finish()
}
