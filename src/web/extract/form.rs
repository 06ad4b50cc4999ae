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

/// A form from one of our pages, checked for its origin and for the session's CSRF token.
pub struct Form<T> {
    pub input: T,
    pub state: FormState,
}

/// A form that starts a session, and so has no token to carry. Its origin is checked.
pub struct GuestForm<T> {
    pub input: T,
    pub state: FormState,
}

/// A form that anyone may send from anywhere. It must not act for a logged-in user.
pub struct PublicForm<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Form<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        read_then(request, payload, |request, encoded| {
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
        read_then(request, payload, |request, encoded| {
            check_origin(request)?;
            Ok(Self { input: typed(encoded)?, state: FormState::parse(encoded)? })
        })
    }
}

impl<T: DeserializeOwned> FromRequest for PublicForm<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        read_then(request, payload, |_, encoded| typed(encoded).map(Self))
    }
}

/// Like `Form`, for a page that takes a file and sets its own `limit`.
pub async fn read_with_upload(
    request: &HttpRequest,
    payload: Payload,
    limit: usize,
) -> Result<(FormState, Option<Upload>)> {
    let (state, upload) = read_unchecked(request, payload, limit).await?;
    check_origin_and_token(request, &state)?;
    Ok((state, upload))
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
    Ok((FormState::parse(&read_encoded(request, payload).await?)?, None))
}

fn read_then<T>(
    request: &HttpRequest,
    payload: &mut Payload,
    finish: impl FnOnce(&HttpRequest, &[u8]) -> Result<T> + 'static,
) -> LocalBoxFuture<'static, Result<T>> {
    let request = request.clone();
    let payload = payload.take();
    Box::pin(async move { finish(&request, &read_encoded(&request, payload).await?) })
}

async fn read_encoded(request: &HttpRequest, payload: Payload) -> Result<Vec<u8>> {
    let encoded = body::read(request, payload, body::LIMIT).await?;
    // A bare button may send no body, and then no type.
    if !encoded.is_empty() {
        body::expect_type(request, &["application/x-www-form-urlencoded"])?;
    }
    Ok(encoded)
}

fn typed<T: DeserializeOwned>(encoded: &[u8]) -> Result<T> {
    form_state::typed(form_state::parser(encoded)?)
}

fn check_origin_and_token(request: &HttpRequest, form: &FormState) -> Result<()> {
    check_origin(request)?;
    match Viewer::of(request)?.csrf_token() {
        // Comparing digests tells a guesser nothing by how long it takes.
        Some(token) if secret::digest(form.get("csrf")) != secret::digest(&token) => {
            Err(forged_or_stale())
        }
        _ => Ok(()),
    }
}

fn check_origin(request: &HttpRequest) -> Result<()> {
    let is_ours = match header_text(request, "sec-fetch-site") {
        "" => {
            let client = Client::of(request)?;
            let origin = header_text(request, header::ORIGIN);
            let authority = origin.split_once("://").map_or(origin, |(_, authority)| authority);
            origin.is_empty()
                || authority.eq_ignore_ascii_case(client.host())
                || authority == client.base().authority
        }
        site => matches!(site, "same-origin" | "none"),
    };
    if is_ours { Ok(()) } else { Err(forged_or_stale()) }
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
