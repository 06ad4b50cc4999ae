//! Snowlink as a program or a daily tool uses it.

mod cors;
mod deliveries;
mod digests;
mod external_ids;
mod feed;
mod retries;
mod shell;
mod tools;
mod webhooks;

use crate::harness::Value;

/// Each as its type and its link's key.
fn outline(events: &[Value]) -> Vec<String> {
    events
        .iter()
        .map(|event| format!("{} {}", event["type"], event["data"]["key"]).replace('"', ""))
        .collect()
}
