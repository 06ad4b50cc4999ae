//! Who is calling the API, by their bearer token.

use std::future::{Ready, ready};

use actix_web::body::BoxBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::header;
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{FromRequest, HttpMessage, HttpRequest};

use crate::access::Actor;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::web::client::{self, Client, header_text};

/// Anonymous without a token, and refused with a bad one.
pub struct ApiCaller(pub Caller);

/// The holder of a valid token.
pub struct ApiUser(pub Caller);

/// What `identify` found: `None` if the request has no token.
#[derive(Clone)]
struct Bearer(Result<Option<Actor>>);

/// The middleware for routes that take an `ApiCaller` or an `ApiUser`.
pub async fn identify(
    app: Data<App>,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let holder = bearer(&app, request.request()).await;
    let user = holder.as_ref().ok().and_then(|holder| holder.as_ref().map(Actor::id));
    let party = client::charge_to_user(request.request(), user);
    request.extensions_mut().insert(Bearer(holder));
    party.scope(next.call(request)).await
}

/// The holder of the token in `Authorization`, or `None` without that header.
pub async fn bearer(app: &App, request: &HttpRequest) -> Result<Option<Actor>> {
    match sent(request)? {
        Some(token) => app.accounts.token_holder(token).await.map(Some),
        None => Ok(None),
    }
}

/// The token in `Authorization`, or `None` without that header.
pub fn sent(request: &HttpRequest) -> Result<Option<&str>> {
    if !request.headers().contains_key(header::AUTHORIZATION) {
        return Ok(None);
    }
    match header_text(request, header::AUTHORIZATION).split_once(' ') {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(Some(token.trim())),
        _ => Err(Error::new(Code::Unauthorized, "Send the token as “Authorization: Bearer …”.")),
    }
}

pub fn missing() -> Error {
    let detail =
        "This needs an API token in “Authorization: Bearer …”. A login does not count here.";
    Error::new(Code::Unauthorized, detail)
}

/// `without_token` is who, if anyone, a request without a token acts as.
fn caller(request: &HttpRequest, without_token: Option<Actor>) -> Result<Caller> {
    let found = request.extensions().get::<Bearer>().cloned();
    let Bearer(actor) = found.ok_or_else(|| Error::internal("the route lacks token::identify"))?;
    let actor = actor?.or(without_token).ok_or_else(missing)?;
    Ok(Client::of(request)?.caller(actor))
}

impl FromRequest for ApiCaller {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(caller(request, Some(Actor::ANONYMOUS)).map(Self))
    }
}

impl FromRequest for ApiUser {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(caller(request, None).map(Self))
    }
}
