//! Links that choose where a visit goes: rules, splits, forwarded paths and the fallback.

mod beneath;
mod editor;
mod every_target;
mod fallback;
mod paths;
mod rules;
mod split;
mod unknown_keys;

use crate::harness::{Value, json};

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 14; Pixel 8) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36";
const BEHIND_A_PROXY: [&str; 4] = ["--trusted-proxies", "127.0.0.1", "--country-header", "country"];
const PAST: &str = "2020-01-01T00:00:00Z";
const FUTURE: &str = "2100-01-01T00:00:00Z";

fn site(name: &str) -> String {
    format!("https://{name}.example/")
}

fn rule(when: Value, name: &str) -> Value {
    json!({"when": when, "url": site(name)})
}

/// The fields of a link with each kind of target, and `more`.
fn choosing(key: &str, more: Value) -> Value {
    let mut fields = json!({
        "key": key,
        "url": site("own"),
        "rules": [rule(json!({"system": ["iOS"]}), "apple")],
        "split": [{"url": site("variant"), "percent": 50}],
        "fallback_url": site("fallback"),
    });
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}
