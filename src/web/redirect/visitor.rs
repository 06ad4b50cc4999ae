//! A request, as far as it can decide where a link leads.

use actix_web::HttpRequest;
use actix_web::http::header::{self, AcceptLanguage, Header};
use compact_str::CompactString;

use crate::model::link::cached::CachedLink;
use crate::model::visitor::Visitor;
use crate::web::client::{Client, header_bytes};

/// Browsers send a few dozen bytes, and parsing a far longer header would be most of a visit's work.
const MAX_LANGUAGES_BYTES: usize = 1024;

/// The language and the bucket are worked out only for a link that asks for them.
pub fn visitor_of<'a>(client: Client<'a>, link: &CachedLink, rest: &'a str) -> Visitor<'a> {
    let Client { request, app } = client;
    let options = link.options();
    let user_agent = header_bytes(request, header::USER_AGENT);
    let asks_language = options.rules.iter().any(|rule| rule.when.language.is_some());
    let bucket = || app.visits.bucket(link, client.network(), user_agent);
    Visitor {
        query: request.query_string(),
        rest,
        agent: app.clicks.agent(user_agent),
        country: client.country(),
        language: asks_language.then(|| preferred_language(request)).flatten(),
        bucket: (!options.split.is_empty()).then(bucket),
        ..Visitor::default()
    }
}

fn preferred_language(request: &HttpRequest) -> Option<CompactString> {
    let lines = request.headers().get_all(header::ACCEPT_LANGUAGE);
    if lines.map(|line| line.len()).sum::<usize>() > MAX_LANGUAGES_BYTES {
        return None;
    }
    Some(AcceptLanguage::parse(request).ok()?.preference().item()?.as_str().into())
}
