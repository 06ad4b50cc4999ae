//! Requests for a link that nobody has clicked yet.

use actix_web::http::StatusCode;
use actix_web::http::header::HeaderName;
use actix_web::{HttpRequest, HttpResponse};

use crate::web::reply;

/// How a browser says that it fetches a link which nobody has clicked yet.
static SEC_PURPOSE: HeaderName = HeaderName::from_static("sec-purpose");
/// How older browsers and some apps say it. They are not known to ask again, so they are answered.
static OLDER_PURPOSES: [HeaderName; 3] = [
    HeaderName::from_static("purpose"),
    HeaderName::from_static("x-purpose"),
    HeaderName::from_static("x-moz"),
];

/// Marks the answer to a prefetch.
pub struct DeclinedPrefetch;

pub fn is_prefetch(request: &HttpRequest) -> bool {
    purpose(request, &SEC_PURPOSE).is_some_and(|purpose| purpose.contains("prefetch"))
}

/// Chromium would use a prefetched redirect without asking again, and the click would go uncounted.
pub fn decline() -> HttpResponse {
    let mut response = reply::private(StatusCode::SERVICE_UNAVAILABLE).finish();
    response.extensions_mut().insert(DeclinedPrefetch);
    response
}

pub fn is_older_prefetch(request: &HttpRequest) -> bool {
    let mut purposes = OLDER_PURPOSES.iter().filter_map(|name| purpose(request, name));
    purposes.any(|purpose| purpose.contains("prefetch") || purpose.contains("preview"))
}

fn purpose<'a>(request: &'a HttpRequest, name: &HeaderName) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}
