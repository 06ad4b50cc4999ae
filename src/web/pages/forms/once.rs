//! A form that arrives twice acts once, and its repeat gets the first answer.

use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Data};
use actix_web::{HttpRequest, HttpResponse};
use serde::{Deserialize, Serialize};

use super::held::{self, HoldReason};
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::model::account::UserId;
use crate::model::repeat::Fingerprint;
use crate::repeats::Arrival;
use crate::web::client::Client;
use crate::web::detached::Detached;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::Viewer;

const MAX_STORED_BYTES: usize = 256 << 10;

/// A response extension: what a repeat gets if the answer itself is too large to store.
pub struct ShortAnswer(pub HttpResponse<()>);

#[derive(Serialize, Deserialize)]
struct StoredAnswer {
    sender: Option<UserId>,
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
}

/// `None` for a form without a nonce, such as one that a program wrote.
///
/// The session's cookie is no part of it, since the first arrival may end or replace the session.
/// The form's CSRF token stands for it.
pub fn fingerprint(request: &HttpRequest, form: &FormState) -> Option<Fingerprint> {
    let mut fingerprint = Fingerprint::new(form.nonce())?.with(request.uri().to_string());
    if !form.has("csrf") {
        fingerprint = fingerprint.with(Client::of(request).ok()?.network().to_string());
    }
    for (name, value) in form.pairs() {
        fingerprint = fingerprint.with(name).with(value);
    }
    Some(fingerprint)
}

/// For the middleware. `route` leads to the handler.
pub(super) async fn run_route(
    app: Data<App>,
    request: ServiceRequest,
    form: FormState,
    route: impl AsyncFnOnce(ServiceRequest, FormState) -> actix_web::Result<ServiceResponse> + 'static,
) -> actix_web::Result<ServiceResponse> {
    let fingerprint = fingerprint(request.request(), &form);
    let Some(fingerprint) = fingerprint.filter(|_| !is_harmless_twice(&request, &form)) else {
        return route(request, form).await;
    };
    let detached = match Detached::for_form().await {
        Ok(detached) => detached,
        Err(error) => return Ok(held::answer(request, form, HoldReason::Failed(error))),
    };
    let sender = user_of(request.request());
    let work = async move {
        match app.repeats.arrive(&fingerprint).await {
            Ok(Arrival::First) => {}
            Ok(Arrival::Repeat(answer)) => {
                let response = replay(&answer, sender).unwrap_or_else(HttpResponse::from_error);
                return Ok(request.into_response(response));
            }
            Ok(Arrival::Late) => return Ok(held::answer(request, form, HoldReason::SentBefore)),
            Err(error) => return Ok(held::answer(request, form, HoldReason::Failed(error))),
        }
        let (request, response) = route(request, form).await?.into_parts();
        Ok(ServiceResponse::new(request, store_answer(&app, &fingerprint, sender, response).await))
    };
    detached.run(work).await?
}

/// Anyone can send these with success and at any rate, so they must leave nothing in the database.
fn is_harmless_twice(request: &ServiceRequest, form: &FormState) -> bool {
    ["/-/logout", "/-/report"].contains(&request.path()) || form.has("more")
}

/// For a handler. `None` if the form was carried out too long ago for its answer to be known.
pub async fn run(
    app: Data<App>,
    fingerprint: Option<Fingerprint>,
    sender: UserId,
    act: impl Future<Output = Result<HttpResponse>> + 'static,
) -> Result<Option<HttpResponse>> {
    let Some(fingerprint) = fingerprint else { return act.await.map(Some) };
    let work = async move {
        match app.repeats.arrive(&fingerprint).await? {
            Arrival::First => {
                let response = act.await.unwrap_or_else(HttpResponse::from_error);
                Ok(Some(store_answer(&app, &fingerprint, Some(sender), response).await))
            }
            Arrival::Repeat(answer) => replay(&answer, Some(sender)).map(Some),
            Arrival::Late => Ok(None),
        }
    };
    Detached::for_form().await?.run(work).await?
}

fn user_of(request: &HttpRequest) -> Option<UserId> {
    Some(Viewer::if_identified(request)?.ok()?.session?.user.id)
}

/// Stores `response` for the repeats, and gives it back.
async fn store_answer(
    app: &App,
    fingerprint: &Fingerprint,
    sender: Option<UserId>,
    response: HttpResponse,
) -> HttpResponse {
    // If a write here fails, the answer is still true, and a repeat is told that it is not known.
    if response.status().as_u16() >= 400 {
        let _ = app.repeats.forget(fingerprint).await;
        return response;
    }
    let (head, body) = response.into_parts();
    let (stored, body) = match body.try_into_bytes() {
        Ok(bytes) if bytes.len() <= MAX_STORED_BYTES => {
            (encode(&head, &bytes, sender), BoxBody::new(bytes))
        }
        Ok(bytes) => {
            let extensions = head.extensions();
            let short = extensions.get::<ShortAnswer>();
            (short.and_then(|short| encode(&short.0, &Bytes::new(), sender)), BoxBody::new(bytes))
        }
        Err(stream) => (None, stream),
    };
    let _ = app.repeats.finish(fingerprint, stored).await;
    head.set_body(body)
}

fn encode(head: &HttpResponse<()>, body: &Bytes, sender: Option<UserId>) -> Option<Vec<u8>> {
    let headers = head.headers().iter();
    let headers =
        headers.map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
    let answer = StoredAnswer {
        sender,
        status: head.status().as_u16(),
        headers: headers.collect::<Option<_>>()?,
        body: str::from_utf8(body).ok()?.into(),
    };
    serde_json::to_vec(&answer).ok()
}

fn replay(stored: &[u8], user: Option<UserId>) -> Result<HttpResponse> {
    let answer: StoredAnswer = serde_json::from_slice(stored).map_err(Error::internal)?;
    let status = StatusCode::from_u16(answer.status).map_err(Error::internal)?;
    // A form that ends its own session, like a new password, is answered by a redirect.
    let is_own = user == answer.sender || user.is_none() && status.is_redirection();
    if answer.sender.is_some() && !is_own {
        return Err(Error::new(Code::Forbidden, "This form has been sent under another login."));
    }
    let mut response = HttpResponse::build(status);
    for header in answer.headers {
        response.append_header(header);
    }
    Ok(response.body(answer.body))
}
