//! Answers that are read from the database while they are sent.
//!
//! The next part is read only once the client has taken the last. An answer that fails part-way
//! breaks off, and so never passes for a whole one.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::ContentType;
use actix_web::web::Bytes;
use futures_util::{Stream, StreamExt, stream};

use super::reply;
use crate::error::Result;
use crate::json_items::JsonItems;
use crate::limits::party::Party;

/// A body of the parts that `next` gives, until it gives `None`.
pub fn body(
    next: impl AsyncFnMut() -> Result<Option<Vec<u8>>> + 'static,
) -> impl Stream<Item = Result<Bytes>> {
    // The body outlives its request, but its work still counts against the caller.
    let party = Party::current();
    stream::try_unfold(next, move |mut next| {
        party.scope(async move { Ok(next().await?.map(|part| (Bytes::from(part), next))) })
    })
}

/// A JSON object with one long array, between `opening` and `closing`. Each call of `write_part`
/// appends some items, and says whether they were the last.
pub async fn json_array(
    opening: &str,
    mut write_part: impl AsyncFnMut(&mut JsonItems, &mut Vec<u8>) -> Result<bool> + 'static,
    closing: String,
) -> Result<HttpResponse> {
    let mut response = reply::private(StatusCode::OK);
    response.insert_header(ContentType::json());
    let mut items = JsonItems::default();
    let mut first = opening.as_bytes().to_vec();
    // The first part is read before the status is sent. Mostly it is the only one.
    if write_part(&mut items, &mut first).await? {
        first.extend(closing.as_bytes());
        return Ok(response.body(first));
    }

    let mut is_done = false;
    let rest = body(async move || {
        let mut part = Vec::new();
        while part.is_empty() && !is_done {
            is_done = write_part(&mut items, &mut part).await?;
            if is_done {
                part.extend(closing.as_bytes());
            }
        }
        Ok((!part.is_empty()).then_some(part))
    });
    Ok(response.streaming(stream::iter([Ok(first.into())]).chain(rest)))
}
