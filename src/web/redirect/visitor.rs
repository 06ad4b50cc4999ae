//! A request, as far as it can decide where a link leads.

use std::iter::once;
use std::sync::LazyLock;

use actix_web::HttpRequest;
use actix_web::http::header::{self, AcceptLanguage};
use compact_str::CompactString;
use quick_cache::sync::Cache;

use crate::model::link::cached::CachedLink;
use crate::model::visitor::Visitor;
use crate::web::client::{Client, header_bytes};

/// Browsers send a few dozen bytes, and parsing a far longer header would be most of a visit's work.
const MAX_LANGUAGES_BYTES: usize = 1024;
const REMEMBERED_HEADERS: usize = 1024;

/// The language and the bucket are worked out only for a link that asks for them.
pub fn visitor_of<'a>(client: Client<'a>, link: &CachedLink, rest: &'a str) -> Visitor<'a> {
    let Client { request, app } = client;
    let user_agent = header_bytes(request, header::USER_AGENT);
    let bucket = || app.visits.bucket(link, client.network(), user_agent);
    Visitor {
        query: request.query_string(),
        rest,
        agent: app.clicks.agent(user_agent),
        country: client.country(),
        language: link.sieve().asks_language.then(|| preferred_language(request)).flatten(),
        bucket: (!link.options().split.is_empty()).then(bucket),
        ..Visitor::default()
    }
}

/// The answers for recent headers are remembered, since few differ and parsing one is slow.
fn preferred_language(request: &HttpRequest) -> Option<CompactString> {
    type Preferences = Cache<Box<[u8]>, Option<CompactString>>;
    static KNOWN: LazyLock<Preferences> = LazyLock::new(|| Cache::new(REMEMBERED_HEADERS));

    let line = request.headers().get(header::ACCEPT_LANGUAGE);
    let line = line.filter(|line| line.len() <= MAX_LANGUAGES_BYTES)?;
    KNOWN.get(line.as_bytes()).unwrap_or_else(|| {
        let languages = AcceptLanguage(header::from_comma_delimited(once(line)).ok()?);
        let preferred = languages.preference().item().map(|tag| tag.as_str().into());
        KNOWN.insert(line.as_bytes().into(), preferred.clone());
        preferred
    })
}
