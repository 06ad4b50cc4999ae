//! A call that is repeated with the same `Idempotency-Key` gets its first answer again.

use actix_web::body::MessageBody;
use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::{HttpRequest, HttpResponse};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::repeat::ReceiptId;
use crate::repeats::calls::KeyedCall;
use crate::web::client::header_text;
use crate::web::reply;

pub const KEY: HeaderName = HeaderName::from_static("idempotency-key");
pub const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");
const MAX_KEY_BYTES: usize = 255;

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "it describes what `Retries::of` reads")]
pub struct KeyHeader {
    /// For 24 hours, the same caller, key and body get the first answer again. Another body is 422.
    #[param(rename = "Idempotency-Key", nullable = false, min_length = 1, max_length = 255)]
    key: Option<String>,
}

/// A response extension for a batch that an outage cut short. Its status is 200, but it is not
/// stored, so that a repeat makes the missing links.
pub struct Unfinished;

#[derive(Serialize, Deserialize)]
struct StoredAnswer<'a> {
    status: u16,
    content_type: &'a str,
    body: &'a [u8],
}

/// Without an `Idempotency-Key`, `answer` only runs its work.
pub struct Retries<'a> {
    app: &'a App,
    caller: &'a Caller,
    call: Option<KeyedCall>,
}

impl<'a> Retries<'a> {
    pub fn of(
        request: &HttpRequest,
        app: &'a App,
        caller: &'a Caller,
        body: &[u8],
    ) -> Result<Self> {
        let route = || format!("{}?{}", request.path(), request.query_string());
        let call = key(request)?.map(|key| app.repeats.call(caller, key, &route(), body));
        Ok(Self { app, caller, call })
    }

    pub fn receipt_of_link(&self, position: usize) -> Option<ReceiptId> {
        self.call.as_ref().map(|call| call.receipt_of_link(position))
    }

    /// Every link that `work` makes needs its `receipt_of_link`.
    pub async fn answer(
        &self,
        work: impl Future<Output = Result<HttpResponse>>,
    ) -> Result<HttpResponse> {
        let Some(call) = &self.call else { return work.await };
        let repeats = &self.app.repeats;
        if let Some(first) = repeats.earlier_answer(self.caller, call).await? {
            let mut response = decode(&first)?;
            response.headers_mut().insert(REPLAYED, HeaderValue::from_static("true"));
            return Ok(response);
        }
        let response = work.await.unwrap_or_else(HttpResponse::from_error);
        // Its key stays bound to this request, since some of its links are made.
        if response.extensions().contains::<Unfinished>() {
            return Ok(response);
        }
        if !is_final(response.status()) {
            repeats.forget_call(call);
            return Ok(response);
        }
        decode(&repeats.finish_call(call, encode(response)?).await?)
    }
}

fn key(request: &HttpRequest) -> Result<Option<&str>> {
    let key = header_text(request, KEY);
    match request.headers().get_all(KEY).count() {
        0 => Ok(None),
        1 if (1..=MAX_KEY_BYTES).contains(&key.len()) => Ok(Some(key)),
        _ => Err(Error::malformed(format!(
            "Send one Idempotency-Key, as a text of 1 to {MAX_KEY_BYTES} bytes."
        ))),
    }
}

fn is_final(status: StatusCode) -> bool {
    !status.is_server_error()
        && ![StatusCode::UNAUTHORIZED, StatusCode::TOO_MANY_REQUESTS].contains(&status)
}

fn encode(response: HttpResponse) -> Result<Vec<u8>> {
    let (head, body) = response.into_parts();
    let body = body.try_into_bytes().map_err(|_| Error::internal("a stream cannot be kept"))?;
    let content_type =
        head.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let answer = StoredAnswer {
        status: head.status().as_u16(),
        content_type: content_type.unwrap_or_default(),
        body: &body,
    };
    postcard::to_allocvec(&answer).map_err(Error::internal)
}

fn decode(stored: &[u8]) -> Result<HttpResponse> {
    let answer: StoredAnswer = postcard::from_bytes(stored).map_err(Error::internal)?;
    let status = StatusCode::from_u16(answer.status).map_err(Error::internal)?;
    Ok(reply::private(status).content_type(answer.content_type).body(answer.body.to_vec()))
}
