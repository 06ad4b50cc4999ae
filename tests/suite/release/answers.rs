//! Asking a release's questions again, and comparing the answers with those that it gave.

use serde::{Deserialize, Serialize};

use super::body;
use super::saved::{Issued, Saved};
use crate::harness::{Client, Value, json};

const COMPARED_HEADERS: [&str; 4] =
    ["cache-control", "content-disposition", "content-type", "location"];

/// One line of `answers.jsonl`.
#[derive(Serialize, Deserialize)]
pub struct Exchange {
    pub request: Request,
    pub answer: Value,
}

/// A GET request.
#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub path: String,
    /// Whose token it carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
}

impl Request {
    pub async fn send(&self, node: &Client, issued: &Issued) -> Value {
        let mut client = node.clone();
        let mut path = self.path.clone();
        if let Some(user) = &self.user {
            client = issued.client(node, user);
            path = path.replace("{token}", &issued.tokens[user]);
        }
        if let Some(host) = &self.host {
            client = client.with("host", host);
        }
        let reply = client.get(&path).await;
        let body = body::parse(reply.header("content-type"), &reply.text);
        let mut answer = json!({"status": reply.status, "body": body});
        for name in COMPARED_HEADERS {
            if reply.headers.contains_key(name) {
                answer[name] = reply.header(name).into();
            }
        }
        answer
    }
}

/// The output of `snowlink export --format jsonl`. A command merges no clicks, so before any server
/// has started, this reads the release's backlog as it is.
pub fn full_export(saved: &Saved) -> String {
    saved.deployment().run(&["export", "--format", "jsonl"])
}

/// Where `today` changes or lacks something of `released`. Only an object may gain a field.
pub fn differences(place: &str, released: &Value, today: &Value) -> Vec<String> {
    match (released, today) {
        (Value::Object(released), Value::Object(today)) => {
            let compare = |(name, released)| match today.get(name) {
                Some(today) => differences(&format!("{place}.{name}"), released, today),
                None => vec![format!("{place}.{name} is gone")],
            };
            released.iter().flat_map(compare).collect()
        }
        (Value::Array(released), Value::Array(today)) if released.len() == today.len() => {
            let compare =
                |index| differences(&format!("{place}[{index}]"), &released[index], &today[index]);
            (0..released.len()).flat_map(compare).collect()
        }
        _ if released == today => Vec::new(),
        _ => vec![format!("{place} was {released} and is {today}")],
    }
}

#[test]
fn only_a_new_field_is_no_difference() {
    let released = json!({"links": [{"key": "a", "title": null}]});
    let compare = |today| differences("body", &released, &today);
    assert!(compare(json!({"links": [{"key": "a", "title": null, "new": 1}]})).is_empty());
    assert_eq!(compare(json!({"links": [{"key": "a"}]})), ["body.links[0].title is gone"]);
    assert_eq!(
        compare(json!({"links": [{"key": "b", "title": null}]})),
        [r#"body.links[0].key was "a" and is "b""#]
    );
    assert_eq!(compare(json!({"links": [{"key": "a", "title": null}, {}]})).len(), 1);
}
