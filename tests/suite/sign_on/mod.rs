//! Single sign-on, against a real OpenID provider.

mod accounts;
mod browser;
mod faults;
mod passwords;
mod provider;

use self::provider::{Attempt, Provider, cookies_of};
use crate::harness::{Client, Reply, Value, json};

/// The claims of someone who may log in.
fn staff(name: &str) -> Value {
    json!({"preferred_username": name, "groups": ["staff"]})
}

/// Snowlink's answer to a whole login.
async fn try_login(node: &Client, subject: &str) -> Reply {
    Attempt::begin(node).await.log_in_as(subject).await.finish().await
}

/// With the session of a login that has to succeed.
async fn login(node: &Client, subject: &str) -> Client {
    let reply = try_login(node, subject).await.is(303);
    node.with_session(&cookies_of(&reply).join("; ")).await
}

async fn name_of(session: &Client) -> String {
    session.get("/-/settings").await.is(200).between("Logged in as <b><bdi>", "<").into()
}
