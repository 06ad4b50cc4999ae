//! The whole flow in Chromium.

use super::{Provider, login, name_of, staff};
use crate::harness::Deployment;
use crate::harness::browser::Browser;

async fn log_in_at_provider(browser: &Browser, subject: &str) {
    browser.fill("[name=login]", subject).await;
    browser.submit("[name=password]", "any").await;
}

#[tokio::test]
#[ignore = "needs Chromium, Node, Postgres and Redis: tests/run"]
async fn a_login_begins_on_one_node_and_ends_on_another_under_a_sub_path() {
    let mut deployment = Deployment::postgres();
    let mut provider = Provider::started("/go");
    provider.set_person("s1", staff("writer"));
    let _second = provider.serve(&mut deployment, &[]);
    // Cookies do not tell ports apart, so the browser takes the two nodes for one site.
    let first = deployment.start(&[]);
    let browser = Browser::start().await;

    browser.open(&format!("{}/go/-/stats?range=7d", first.url)).await;
    browser.press("Log in with single sign-on").await;
    assert!(browser.url().await.starts_with(&provider.issuer));
    log_in_at_provider(&browser, "s1").await;
    assert_eq!(browser.url().await, format!("{}/-/stats?range=7d", provider.base));
    browser.press("Links").await;
    browser.submit("#url", "example.com").await;
    assert_eq!(
        deployment.count("links WHERE owner_id = (SELECT id FROM users WHERE name = 'writer')"),
        1
    );

    browser.click(".menu:last-of-type summary").await;
    browser.press("Log out").await;
    assert_eq!(browser.text("h1").await, "Log in");
    // The provider still knows this browser.
    browser.press("Log in with single sign-on").await;
    assert_eq!(browser.texts("h1").await, ["Links"]);
    assert_eq!(deployment.count("users"), 1);
    assert_eq!(browser.complaints().await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Chromium and Node: tests/run"]
async fn a_user_with_a_password_links_their_sign_on() {
    let mut deployment = Deployment::sqlite();
    let mut provider = Provider::started("");
    provider.set_person("s1", staff("other.name"));
    let node = provider.serve(&mut deployment, &[]);
    deployment.user("admin");
    let browser = Browser::start().await;

    browser.log_in(&node.url, "admin").await;
    browser.open(&format!("{}/-/account", node.url)).await;
    browser.press("Link single sign-on").await;
    log_in_at_provider(&browser, "s1").await;
    assert!(browser.text("#notice").await.ends_with("would end your being an admin."));
    browser.press("Users").await;
    assert_eq!(browser.texts(".rows .badge").await, ["Admin", "Single sign-on"]);
    assert_eq!(name_of(&login(&node, "s1").await).await, "admin");

    browser.open(&format!("{}/-/account", node.url)).await;
    browser.press("Unlink").await;
    assert_eq!(name_of(&login(&node, "s1").await).await, "other.name");
}
