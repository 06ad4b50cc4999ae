//! Filtered reports, their pages, shares and missed keys.

mod bounds;
mod misses;
mod pages;
mod recount;
mod routes;
mod shares;

use crate::harness::{Client, Deployment, Node, Value, json, within};

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    Version/17.5 Mobile/15E148 Safari/604.1";

/// A server that takes a visitor's country from the header `country`.
fn start(deployment: &Deployment) -> Node {
    deployment.start(&["--country-header", "country", "--trusted-proxies", "127.0.0.1"])
}

async fn report(client: &Client, path: &str) -> Value {
    client.get(&format!("/api/v1/{path}")).await.is(200).json()
}

async fn await_clicks(client: &Client, path: &str, clicks: usize) {
    within(10, "the clicks", async || report(client, path).await["clicks"] == clicks).await;
}

/// A list of a report as `name=clicks`, by the field `name`.
fn listed(list: &Value, name: &str) -> String {
    let entry =
        |entry: &Value| format!("{}={}", entry[name].as_str().unwrap_or("?"), entry["clicks"]);
    list.as_array().unwrap().iter().map(entry).collect::<Vec<_>>().join(" ")
}

/// Imports links of `user` as an export has them.
fn import(deployment: &Deployment, links: impl IntoIterator<Item = Value>) {
    let mut file = json!({"type": "snowlink", "version": 2}).to_string();
    for mut link in links {
        link["type"] = "link".into();
        file += &format!("\n{link}");
    }
    let output = deployment.feed(&["import", "-", "--owner", "user"], file.as_bytes());
    assert!(output.status.success(), "{output:?}");
}
