//! From a request's path to the link that it means.

use crate::error::{Error, Result};
use crate::model::link::address::Address;
use crate::visits::Found;
use crate::web::client::Client;

pub fn address(client: Client<'_>, path: &str) -> Option<Address> {
    Address::from_path(client.domain(), path.get(1..)?)
}

pub async fn find(client: Client<'_>) -> Result<Option<Found>> {
    match address(client, client.request.path()) {
        Some(address) => client.app.visits.find(address).await,
        None => Ok(None),
    }
}

pub fn no_such_key() -> Error {
    Error::not_found("No short link has this address. Check it for a typo, or ask whoever sent it.")
}
