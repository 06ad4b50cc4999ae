//! Writing the addresses of our own pages. They are without the server's sub-path.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

/// `fields` is a flat struct or a list of pairs, which can always be encoded.
pub fn query(fields: impl Serialize) -> String {
    serde_html_form::to_string(fields).unwrap_or_default()
}

/// Without any `fields`, it has no question mark.
pub fn with_query(path: &str, fields: impl Serialize) -> String {
    let query = query(fields);
    if query.is_empty() { path.into() } else { format!("{path}?{query}") }
}

/// The login form, which leads on to the page `next`.
pub fn login(next: &str) -> String {
    format!("/-/login?next={}", utf8_percent_encode(next, NON_ALPHANUMERIC))
}
