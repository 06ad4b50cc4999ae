//! Reading a request's body within a size and a time. actix's own extractors wait for ever.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use actix_web::dev::{Payload, ServiceRequest};
use actix_web::http::header;
use actix_web::{HttpMessage, HttpRequest};
use futures_util::{Stream, StreamExt};
use tokio::time::{Instant, timeout_at};

use crate::error::{Code, Error, Result};
use crate::web::client::header_text;

/// Room for the longest target with every byte escaped.
pub const LIMIT: usize = 256 << 10;
/// For a body of any size.
const BASE_TIMEOUT: Duration = Duration::from_secs(5);
/// The timeout grows by a second whenever this many bytes have arrived.
const LEAST_BYTES_A_SECOND: usize = 32 << 10;
/// Between two chunks, however far the timeout has grown.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub async fn read(request: &HttpRequest, mut payload: Payload, limit: usize) -> Result<Vec<u8>> {
    let too_large = || {
        Error::new(Code::TooLarge, format!("A request body here has {} KiB at most.", limit >> 10))
    };
    let announced = header_text(request, header::CONTENT_LENGTH).parse::<u64>();
    if announced.is_ok_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    let mut body = Vec::new();
    let start = Instant::now();
    loop {
        let extra = Duration::from_secs((body.len() / LEAST_BYTES_A_SECOND) as u64);
        let deadline = (start + BASE_TIMEOUT + extra).min(Instant::now() + LONGEST_PAUSE);
        match timeout_at(deadline, payload.next()).await {
            Ok(None) => return Ok(body),
            Ok(Some(Ok(chunk))) if body.len() + chunk.len() > limit => return Err(too_large()),
            Ok(Some(Ok(chunk))) => body.extend_from_slice(&chunk),
            Ok(Some(Err(_))) => return Err(Error::malformed("The request body broke off.")),
            Err(_) => {
                let detail = "The request body stopped arriving. Send it again.";
                return Err(Error::new(Code::RequestTimeout, detail));
            }
        }
    }
}

/// Without its parameters. actix's own gives up on a header that is not all ASCII.
pub fn content_type(request: &HttpRequest) -> &str {
    header_text(request, header::CONTENT_TYPE).split(';').next().unwrap_or_default().trim()
}

/// The first of `wanted` is the one that an error recommends.
pub fn expect_type(request: &HttpRequest, wanted: &[&str]) -> Result<()> {
    if wanted.iter().any(|wanted| content_type(request).eq_ignore_ascii_case(wanted)) {
        return Ok(());
    }
    let detail = format!("Send the body with “Content-Type: {}”.", wanted[0]);
    Err(Error::new(Code::UnsupportedMediaType, detail))
}

/// actix drains a dropped chunked body with no limit in size or time, but closes the connection
/// if the body is still held when the answer goes out. So one that is left unread is held a moment.
pub fn hold_if_unread(request: &mut ServiceRequest) {
    if request.headers().contains_key(header::TRANSFER_ENCODING) {
        let held = HeldPayload(Some(request.take_payload()));
        request.set_payload(Payload::Stream { payload: Box::pin(held) });
    }
}

/// Empty once the body is read to its end.
struct HeldPayload(Option<Payload>);

impl Stream for HeldPayload {
    type Item = <Payload as Stream>::Item;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Some(payload) = &mut self.0 else { return Poll::Ready(None) };
        let next = payload.poll_next_unpin(context);
        if let Poll::Ready(None) = next {
            self.0 = None;
        }
        next
    }
}

impl Drop for HeldPayload {
    fn drop(&mut self) {
        if let Some(payload) = self.0.take() {
            actix_web::rt::spawn(async move {
                tokio::time::sleep(Duration::from_secs(1)).await;
                drop(payload);
            });
        }
    }
}
