//! A provider that is down, slow, set up otherwise or has changed its keys.

use nix::sys::signal::Signal;

use super::{Attempt, Provider, login, staff, try_login};
use crate::harness::{Deployment, at_once, json, within};

const NO_ANSWER: &str = "The sign-in provider did not answer properly, or not in time.";

#[tokio::test]
#[ignore = "needs Node: tests/run"]
async fn a_provider_in_trouble_stops_only_its_own_logins() {
    let mut deployment = Deployment::sqlite();
    let mut provider = Provider::stopped("");
    provider.set_person("s1", staff("user"));
    let node = provider.serve(&mut deployment, &[]);
    node.create(json!({"url": "https://example.com/", "key": "k"})).await;
    deployment.user("local");
    node.get("/-/login/oidc").await.is(503).says(NO_ANSWER);
    assert!(node.log().contains("the sign-in provider gave no usable answer"));

    provider.start();
    within(5, "the provider", async || node.get("/-/login/oidc").await.status == 303).await;
    let attempt = Attempt::begin(&node).await.log_in_as("s1").await;
    provider.signal(Signal::SIGSTOP);
    let others = async {
        node.visit("k").await.leads_to("https://example.com/");
        node.login("local").await;
    };
    let (finished, ()) = tokio::join!(attempt.finish(), others);
    finished.is(503).says(NO_ANSWER);
    for reply in at_once(50, 50, async |_| node.get("/-/login/oidc").await).await {
        reply.is(503).says(NO_ANSWER);
    }

    provider.signal(Signal::SIGCONT);
    within(5, "the provider", async || node.get("/-/login/oidc").await.status == 303).await;
    let attempt = Attempt::begin(&node).await;
    provider.change_key();
    attempt.log_in_as("s1").await.finish().await.is(303);
    login(&node, "s1").await;
}

#[tokio::test]
#[ignore = "needs Node: tests/run"]
async fn a_wrong_setting_is_named_in_the_log() {
    let mut deployment = Deployment::sqlite();
    let mut provider = Provider::started("");
    provider.set_person("s1", staff("user"));
    let node = provider.serve(&mut deployment, &["--oidc-client-secret", "mistyped"]);
    try_login(&node, "s1").await.is(403).says("invalid_client");
    assert!(node.log().contains("check its ID and secret") && !node.log().contains("mistyped"));

    let node = deployment.start(&["--oidc-issuer", &format!("{}/", provider.issuer)]);
    node.get("/-/login/oidc").await.is(503).says("not set up as this server expects");
    assert!(node.log().contains("does not fit --oidc-issuer"), "{}", node.log());
}

#[test]
fn half_a_set_up_stops_the_start() {
    let issuer = "--oidc-issuer=https://id.example";
    for (args, cause) in [
        (&["--oidc-client-id=c"][..], "--oidc-issuer: the other"),
        (&[issuer], "--oidc-client-id"),
        (&[issuer, "--oidc-client-id=c"], "--oidc-user-group"),
        (&["--oidc-issuer=id", "--oidc-client-id=c", "--oidc-user-group=*"], "expected an address"),
    ] {
        let refusal = Deployment::sqlite().refuse(args);
        assert!(refusal.contains(cause), "{refusal}");
    }
}
