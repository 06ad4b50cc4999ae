//! Posted forms, and their defence against other sites.
//!
//! A form is taken only from this origin, as the browser tells it. With a session it must also
//! carry a token that only a holder of the cookie can compute.

use actix_web::dev::Payload;
use actix_web::http::header;
use actix_web::{FromRequest, HttpRequest};
use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::body;
use super::form_state::{self, FormState};
use super::multipart::{self, Upload};
use super::session::Viewer;
use crate::error::{Code, Error, Result};
use crate::secret;
use crate::web::client::{Client, header_text};

pub const URL_ENCODED: &str = "application/x-www-form-urlencoded";
/// For the forms that anyone may send. They hold little more than a password.
pub const GUEST_LIMIT: usize = 32 << 10;

/// A form from one of our pages, checked for its origin and for the session's CSRF token.
pub struct Form<T> {
    pub input: T,
    pub state: FormState,
}

/// A form that starts or ends a session, and so may lack its token. Its origin is checked.
pub struct GuestForm<T> {
    pub input: T,
    pub state: FormState,
}

impl<T: DeserializeOwned> FromRequest for Form<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        read_then(request, payload, body::LIMIT, |request, encoded| {
            let state = FormState::parse(encoded)?;
            check_origin_and_token(request, &state)?;
            Ok(Self { input: typed(encoded)?, state })
        })
    }
}

impl<T: DeserializeOwned> FromRequest for GuestForm<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        read_then(request, payload, GUEST_LIMIT, |request, encoded| {
            check_origin(request)?;
            Ok(Self { input: typed(encoded)?, state: FormState::parse(encoded)? })
        })
    }
}

/// A form that anyone may send from anywhere. It must not act for a logged-in user.
pub async fn read_public(request: &HttpRequest, payload: Payload) -> Result<FormState> {
    FormState::parse(&read_encoded(request, payload, GUEST_LIMIT).await?)
}

/// Whether a request's head announces a body that `read_public` would take.
pub fn could_be_public(request: &HttpRequest) -> bool {
    let length = header_text(request, header::CONTENT_LENGTH).parse::<usize>();
    body::content_type(request).eq_ignore_ascii_case(URL_ENCODED)
        && !length.is_ok_and(|length| length > GUEST_LIMIT)
}

/// Like `Form`, for a page that takes a file and sets its own `limit`. A form of ours from before
/// the login changed comes with an error, to be shown again and not carried out.
pub async fn read_with_upload(
    request: &HttpRequest,
    payload: Payload,
    limit: usize,
) -> Result<(FormState, Option<Upload>)> {
    let (state, upload) = read_unchecked(request, payload, limit).await?;
    match check_origin_and_token(request, &state) {
        Ok(()) => Ok((state, upload)),
        Err(error) if is_from_our_page(request)? == Some(true) => {
            let detail = "Your login has changed since this page was opened, so nothing was done. \
                          Send it again to go on with the present login.";
            Ok((state.failed(error.saying(detail)), upload))
        }
        Err(error) => Err(error),
    }
}

/// A form in either encoding, from anywhere. `limit` is for a multipart one.
pub async fn read_unchecked(
    request: &HttpRequest,
    payload: Payload,
    limit: usize,
) -> Result<(FormState, Option<Upload>)> {
    if multipart::is_multipart(request) {
        return multipart::read(request, payload, limit).await;
    }
    Ok((FormState::parse(&read_encoded(request, payload, body::LIMIT).await?)?, None))
}

fn read_then<T>(
    request: &HttpRequest,
    payload: &mut Payload,
    limit: usize,
    finish: impl FnOnce(&HttpRequest, &[u8]) -> Result<T> + 'static,
) -> LocalBoxFuture<'static, Result<T>> {
    let request = request.clone();
    let payload = payload.take();
    Box::pin(async move { finish(&request, &read_encoded(&request, payload, limit).await?) })
}

async fn read_encoded(request: &HttpRequest, payload: Payload, limit: usize) -> Result<Vec<u8>> {
    let encoded = body::read(request, payload, limit).await?;
    // A bare button may send no body, and then no type.
    if !encoded.is_empty() {
        body::expect_type(request, &[URL_ENCODED])?;
    }
    Ok(encoded)
}

fn typed<T: DeserializeOwned>(encoded: &[u8]) -> Result<T> {
    form_state::typed(form_state::parser(encoded)?)
}

pub fn check_origin_and_token(request: &HttpRequest, form: &FormState) -> Result<()> {
    check_origin(request)?;
    if lacks_token(&Viewer::of(request)?, form) { Err(forged_or_stale()) } else { Ok(()) }
}

/// Whether there is a session, and `form` is not from one of its pages.
pub fn lacks_token(viewer: &Viewer, form: &FormState) -> bool {
    viewer.csrf_token().is_some_and(|token| !secret::matches(&token, form.get("csrf")))
}

pub fn check_origin(request: &HttpRequest) -> Result<()> {
    match is_from_our_page(request)? {
        Some(false) => Err(forged_or_stale()),
        Some(true) | None => Ok(()),
    }
}

/// As the browser tells it. `None` for a program, which tells nothing.
pub fn is_from_our_page(request: &HttpRequest) -> Result<Option<bool>> {
    let site = header_text(request, "sec-fetch-site");
    if !site.is_empty() {
        return Ok(Some(matches!(site, "same-origin" | "none")));
    }
    let origin = header_text(request, header::ORIGIN);
    if origin.is_empty() {
        return Ok(None);
    }
    let client = Client::of(request)?;
    let authority = origin.split_once("://").map_or(origin, |(_, authority)| authority);
    Ok(Some(authority.eq_ignore_ascii_case(client.host()) || authority == client.base().authority))
}

fn forged_or_stale() -> Error {
    let detail =
        "This form is out of date or was sent from another site. Go back, reload and try again.";
    Error::new(Code::Forbidden, detail)
}

/// A form with nothing but its button.
#[derive(Deserialize)]
pub struct NoFields {}

/// The row of a list that a button is about.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RowField {
    id: String,
}

impl RowField {
    pub fn id(&self) -> Result<i64> {
        self.id.parse().map_err(|_| Error::not_found("The form does not say which entry is meant."))
    }
}
