//! From a request's path to the link that it means.

use crate::error::{Error, Result};
use crate::visits::Found;
use crate::web::client::Client;

pub async fn find(client: Client<'_>) -> Result<Option<Found>> {
    client.app.visits.find_path(client.domain(), key_path(client)).await
}

/// Without its first slash.
pub fn key_path<'a>(client: Client<'a>) -> &'a str {
    client.request.path().get(1..).unwrap_or_default()
}

pub fn no_such_key() -> Error {
    Error::not_found("No short link has this address. Check it for a typo, or ask whoever sent it.")
}
