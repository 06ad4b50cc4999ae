//! The answer to a key that does not exist. A user is offered similar keys, and to make it.

use actix_web::HttpResponse;
use actix_web::http::header;
use askama::Template;

use super::lookup::{key_path, no_such_key};
use super::prefetch::is_older_prefetch;
use crate::error::Result;
use crate::links::key_policy;
use crate::links::read::SimilarKey;
use crate::model::agent::Agent;
use crate::model::link::address::Address;
use crate::model::link::target::Target;
use crate::web::client::{self, Client, accepts_html, header_bytes};
use crate::web::extract::session::{self, Viewer};
use crate::web::pages::frame::Frame;
use crate::web::{href, reply};

#[derive(Template)]
#[template(path = "unknown_key.html")]
struct UnknownKeyPage {
    frame: Frame,
    short_url: String,
    /// Their short URLs.
    similar: Vec<String>,
    /// The query of the form for a new link. `None` if nobody could choose this key.
    form_query: Option<String>,
    /// Where the domain sends everyone else.
    redirect: Option<Target>,
}

pub async fn answer(client: Client<'_>) -> Result<HttpResponse> {
    count_miss(client);
    let redirect = client.app.site.not_found_redirect(client.host());
    if accepts_html(client.request)
        && let Some(address) = Address::from_path(client.domain(), key_path(client))
        && let Some(user) = Box::pin(session::find_user(client)).await
    {
        let party = client::charge_to_user(client.request, Some(user.actor().id()));
        return Box::pin(party.scope(offer(client, &user, address, redirect))).await;
    }
    match redirect {
        Some(url) => reply::temporary_redirect(url.as_str()),
        None => Err(no_such_key()),
    }
}

/// Only what would have been a click.
fn count_miss(client: Client<'_>) {
    let Client { request, app } = client;
    if app.clicks.agent(header_bytes(request, header::USER_AGENT)) != Agent::Bot
        && !client::is_head(request)
        && !is_older_prefetch(request)
        && let Some(address) = Address::from_path(client.domain(), key_path(client))
    {
        app.misses.count(address, client.network());
    }
}

async fn offer(
    client: Client<'_>,
    user: &Viewer,
    address: Address,
    redirect: Option<Target>,
) -> Result<HttpResponse> {
    let base = &user.caller.base;
    let short_url = |key: &str| base.key_url(&user.site, address.domain, key);
    let path = key_path(client);
    let rest = &path[path.find('/').unwrap_or(path.len())..];
    let similar_url =
        |SimilarKey { key, takes_rest }| short_url(&key) + if takes_rest { rest } else { "" };
    // The key is missing even if the database is too busy to suggest others.
    let similar = client.app.links.similar_keys(user.actor(), &address).await.unwrap_or_default();
    let can_be_made =
        key_policy::chosen(base, &address.key).is_ok_and(|key| key.check_custom().is_ok());
    let page = UnknownKeyPage {
        frame: Frame::new(user, ""),
        short_url: short_url(&address.key),
        similar: similar.into_iter().map(similar_url).collect(),
        form_query: can_be_made.then(|| href::query([("key", &address.key)])),
        redirect,
    };
    reply::form_page(&page, Some(&no_such_key()))
}
