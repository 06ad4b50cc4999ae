//! A new token, ready to use: in a line for the shell, and in a settings file for ShareX.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::model::token::{TokenLimits, TokenScope};

struct ExampleCall {
    scope: TokenScope,
    path: &'static str,
    json: Option<&'static str>,
}

const SHORTEN: ExampleCall = ExampleCall {
    scope: TokenScope::Create,
    path: "/shorten?format=text",
    json: Some(r#"{"url": "https://example.com/"}"#),
};
/// None of them changes a link that exists.
const CALLS: [ExampleCall; 5] = [
    SHORTEN,
    ExampleCall { scope: TokenScope::Read, path: "/api/v1/links", json: None },
    ExampleCall {
        scope: TokenScope::Write,
        path: "/api/v1/links/bulk",
        json: Some(r#"{"matching": {"tag": "example"}, "expect": 0, "action": "disable"}"#),
    },
    ExampleCall { scope: TokenScope::Metrics, path: "/-/metrics", json: None },
    ExampleCall { scope: TokenScope::Ids, path: "/api/v1/ids", json: Some("{}") },
];

impl ExampleCall {
    fn curl(&self, token: &str, base_url: &str) -> String {
        let path = self.path;
        let body = self.json.map(|json| format!(" --json '{json}'")).unwrap_or_default();
        format!(r#"curl "{base_url}{path}" -H "Authorization: Bearer {token}"{body}"#)
    }
}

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
        let curl =
            CALLS.iter().find(|call| may(call.scope)).map(|call| call.curl(&token, base_url));
        let sharex = may(TokenScope::Create).then(|| sharex_file(&token, base_url));
        Self { token, curl, sharex }
    }
}

pub fn curl_to_shorten(token: &str, base_url: &str) -> String {
    SHORTEN.curl(token, base_url)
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
