//! Single sign-on: sending the browser to the provider, and taking it back.
//!
//! What the second step needs of the first is in a cookie, so any node can take either.

use actix_web::cookie::Cookie;
use actix_web::cookie::time::Duration;
use actix_web::web::Data;
use actix_web::{HttpResponse, get};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

use super::login::{self, next_page};
use crate::accounts::sign_on::{Attempt, Callback, SignedOn};
use crate::app::App;
use crate::error::{Code, Error, Result, quoted};
use crate::model::credential::LoginWay;
use crate::model::host;
use crate::secret;
use crate::web::extract::cookies::Cookies;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::Viewer;
use crate::web::reply;

const PATH: &str = "/-/login/oidc";
const ATTEMPT_LIFE: Duration = Duration::minutes(15);
/// A browser drops a cookie of over 4 KB.
const MAX_NEXT_BYTES: usize = 2500;

#[derive(Default, Deserialize)]
#[serde(default)]
struct BeginQuery {
    next: String,
    /// `linking_proof`, to link the provider's account to the present one.
    link: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CallbackQuery {
    state: String,
    code: String,
    error: String,
}

/// The cookie's content.
#[derive(Serialize, Deserialize)]
struct PendingSignOn {
    secret: String,
    next: String,
    is_linking: bool,
}

impl PendingSignOn {
    /// Linking is tied to the session that asked for it, so a planted cookie links nothing.
    fn attempt(&self, viewer: &Viewer) -> Attempt {
        let session = viewer.session.as_ref().filter(|_| self.is_linking);
        let session = session.map_or("", |session| &session.secret);
        let secret = format!("{} {} {session}", self.is_linking, self.secret);
        Attempt::new(secret, format!("{}{PATH}/callback", viewer.caller.base.url()))
    }

    fn of(viewer: &Viewer, state: &str) -> Option<Self> {
        let cookie = viewer.request.cookie(&cookie_name(state))?;
        let json = BASE64_URL_SAFE_NO_PAD.decode(cookie.value()).ok()?;
        let pending: Self = serde_json::from_slice(&json).ok()?;
        secret::matches(&pending.attempt(viewer).state_text(), state).then_some(pending)
    }
}

/// Each attempt has its own, so that several tabs can log in at once.
fn cookie_name(state: &str) -> String {
    format!("snowlink_sign_on_{}", &secret::digest(state)[..12])
}

fn removal_cookie(viewer: &Viewer, state: &str) -> Cookie<'static> {
    viewer.cookie(cookie_name(state), PATH, String::new(), Duration::ZERO)
}

/// Linking starts with a plain link, since a form may not lead to another site. This shows that the
/// link is from one of the session's pages.
pub(super) fn linking_proof(viewer: &Viewer) -> Option<String> {
    viewer.csrf_token().map(|token| secret::digest(format!("link {token}")))
}

#[get("/login/oidc")]
pub async fn begin_sign_on(
    viewer: Viewer,
    app: Data<App>,
    QueryString(query): QueryString<BeginQuery>,
) -> Result<HttpResponse> {
    let caller = &viewer.caller;
    let is_linking = !query.link.is_empty();
    // The provider sends the browser back to the base, which cannot read another domain's cookie.
    let is_elsewhere = viewer.site.domain(&caller.host).is_some()
        && !host::name(&caller.host).eq_ignore_ascii_case(host::name(&caller.base.authority));
    if is_elsewhere {
        let page = if is_linking {
            "/-/account".into()
        } else {
            format!("{PATH}?{}", viewer.request.query_string())
        };
        return Ok(reply::see_other(&caller.base.url(), &page));
    }
    let next = Some(query.next).filter(|next| next.len() <= MAX_NEXT_BYTES).unwrap_or_default();
    let pending = PendingSignOn { secret: secret::random() + &secret::random(), next, is_linking };
    if is_linking
        && !linking_proof(&viewer).is_some_and(|proof| secret::matches(&proof, &query.link))
    {
        let error = Error::new(Code::Forbidden, "That page was out of date. Try again from here.");
        return failed(&app, &viewer, &pending, error).await;
    }

    let attempt = pending.attempt(&viewer);
    match app.accounts.sign_on_url(&attempt).await {
        Ok(url) => {
            let json = serde_json::to_vec(&pending).map_err(Error::internal)?;
            let content = BASE64_URL_SAFE_NO_PAD.encode(json);
            let cookie =
                viewer.cookie(cookie_name(&attempt.state_text()), PATH, content, ATTEMPT_LIFE);
            Cookies(vec![cookie]).set_on(reply::see_other("", &url))
        }
        Err(error) => failed(&app, &viewer, &pending, error).await,
    }
}

#[get("/login/oidc/callback")]
pub async fn finish_sign_on(
    viewer: Viewer,
    app: Data<App>,
    QueryString(query): QueryString<CallbackQuery>,
) -> Result<HttpResponse> {
    let Some(pending) = PendingSignOn::of(&viewer, &query.state) else {
        // After Back or a reload.
        if viewer.session.is_some() {
            return Ok(viewer.go_to("/-/links"));
        }
        let detail = "This login has expired, or was not begun in this browser. Log in again.";
        let form = FormState::default().failed(Error::new(Code::Forbidden, detail));
        return login::render(&app, &viewer, form).await;
    };
    let response = match finish(&app, &viewer, &pending, &query).await {
        Ok(response) => response,
        Err(error) => failed(&app, &viewer, &pending, error).await?,
    };
    Cookies(vec![removal_cookie(&viewer, &query.state)]).set_on(response)
}

async fn finish(
    app: &App,
    viewer: &Viewer,
    pending: &PendingSignOn,
    query: &CallbackQuery,
) -> Result<HttpResponse> {
    if query.code.is_empty() {
        let detail =
            format!("The sign-in provider did not let you in. It said {}.", quoted(&query.error));
        return Err(Error::new(Code::Forbidden, detail));
    }
    let attempt = pending.attempt(viewer);
    let callback = Callback { attempt: &attempt, code: &query.code, client: viewer.caller.client };
    if pending.is_linking {
        let notice = if app.accounts.link_sign_on(viewer.actor(), callback).await? {
            Notice::warning(
                "Linked, but the provider does not have you in the admins' group. Logging in with \
                 single sign-on would end your being an admin.",
            )
        } else {
            Notice::done("Linked. You can log in with single sign-on now.")
        };
        return viewer.go_with("/-/account", &notice);
    }
    let SignedOn { user, taken_name } = app.accounts.finish_sign_on(callback).await?;
    let cookies = viewer.log_in(app, &user, LoginWay::SingleSignOn).await?;
    let page = next_page(&pending.next);
    let Some(taken) = taken_name else { return cookies.set_on(viewer.go_to(page)) };
    let text = format!(
        "You have a new account, {}. If {taken} is yours, log in to that one and link single \
         sign-on under Settings.",
        user.name
    );
    cookies.set_on(viewer.go_with(page, &Notice::warning(text))?)
}

/// Shows `error` on the page from which the user can try again.
async fn failed(
    app: &App,
    viewer: &Viewer,
    pending: &PendingSignOn,
    error: Error,
) -> Result<HttpResponse> {
    if pending.is_linking && viewer.session.is_some() {
        return viewer
            .go_with("/-/account", &Notice::warning(format!("Nothing was linked. {error}")));
    }
    login::render(app, viewer, FormState::default().with("next", &pending.next).failed(error)).await
}
