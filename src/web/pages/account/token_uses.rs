//! A new token, ready to use: in a line for the shell, and in a settings file for ShareX.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::model::token::{TokenLimits, TokenScope};

/// The scope that it takes, its path, and what else curl needs.
type Call = (TokenScope, &'static str, &'static str);

const SHORTEN: Call =
    (TokenScope::Create, "/shorten?format=text", r#" --json '{"url": "https://example.com/"}'"#);
/// None changes a link.
const CALLS: [Call; 5] = [
    SHORTEN,
    (TokenScope::Read, "/api/v1/links", ""),
    (
        TokenScope::Write,
        "/api/v1/links/bulk",
        r#" --json '{"matching": {"tag": "example"}, "expect": 0, "action": "disable"}'"#,
    ),
    (TokenScope::Metrics, "/-/metrics", ""),
    (TokenScope::Ids, "/api/v1/ids", " --json '{}'"),
];

pub struct TokenUses {
    pub token: String,
    pub curl: Option<String>,
    /// The file as a `data:` URL, since the server does not keep the token to serve it later.
    pub sharex: Option<String>,
}

impl TokenUses {
    /// `makes_links` is false for the token of a team's viewer, whatever its scopes.
    pub fn new(token: String, limits: &TokenLimits, makes_links: bool, base_url: &str) -> Self {
        let may = |scope| {
            limits.has_scope(scope)
                && (makes_links || ![TokenScope::Create, TokenScope::Write].contains(&scope))
        };
        let curl = CALLS
            .into_iter()
            .find(|(scope, ..)| may(*scope))
            .map(|call| curl(call, &token, base_url));
        let sharex = may(TokenScope::Create).then(|| sharex_file(&token, base_url));
        Self { token, curl, sharex }
    }
}

pub fn curl_to_shorten(token: &str, base_url: &str) -> String {
    curl(SHORTEN, token, base_url)
}

fn curl((_, path, rest): Call, token: &str, base_url: &str) -> String {
    format!(r#"curl "{base_url}{path}" -H "Authorization: Bearer {token}"{rest}"#)
}

fn sharex_file(token: &str, base_url: &str) -> String {
    let uploader = json!({
        "Version": "15.0.0",
        "DestinationType": "URLShortener",
        "RequestMethod": "POST",
        "RequestURL": format!("{base_url}/shorten"),
        "Headers": {"Authorization": format!("Bearer {token}")},
        "Body": "JSON",
        "Data": r#"{"url":"{input}"}"#,
        "URL": "{json:short_url}",
        "ErrorMessage": "{json:detail}",
    });
    format!(
        "data:application/octet-stream;base64,{}",
        BASE64_STANDARD.encode(format!("{uploader:#}"))
    )
}
