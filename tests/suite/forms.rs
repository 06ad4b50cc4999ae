//! Forms keep what was typed, and do only what their user meant.

use crate::harness::{Deployment, json, within};

#[tokio::test]
async fn saving_an_old_page_undoes_no_later_edit() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    user.create(json!({"url": "https://example.com/1", "key": "k"})).await;
    let page = user.get("/-/links/1").await;
    let later =
        json!({"url": "example.com/2", "disabled": true, "max_clicks": 5, "aliases": ["printed"]});
    let mut link = user.patch("k", later).await.is(200).json();

    let shown = page.field("shown");
    let untouched = [
        ("url", "https://example.com/1"),
        ("key", "k"),
        ("redirect_status", "301"),
        ("shown", shown),
    ];
    user.form("/-/links/1", &[&untouched[..], &[("title", "New"), ("action", "save")]].concat())
        .await
        .is(303);
    link["title"] = "New".into();
    assert_eq!(user.link("k").await, link);
}

#[tokio::test]
async fn a_refused_form_keeps_a_links_password_and_a_domains_redirects() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let fields = [("url", "example.com"), ("key", "a b"), ("password", "swordfish")];
    node.form("/", &fields).await.is(400).says("value=\"swordfish\"");

    deployment.user("admin");
    let wrong = node.form("/-/login", &[("name", "admin"), ("password", "swordfish")]).await;
    assert!(!wrong.is(401).text.contains("swordfish"));
    let admin = node.login("admin").await;
    admin
        .form("/-/domains", &[("action", "add"), ("host", "go.example"), ("keys", "own")])
        .await
        .is(303);
    let fields = [
        ("action", "save"),
        ("id", "1"),
        ("root_url", "example.com/kept"),
        ("not_found_url", "nonsense"),
    ];
    admin.form("/-/domains", &fields).await.is(400).says("<details open>").says("example.com/kept");
}

#[tokio::test]
async fn a_form_from_an_ended_login_makes_no_ownerless_link() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    deployment.user("user");
    let user = node.login("user").await;
    user.form("/-/logout", &[]).await.is(303);
    user.form("/", &[("url", "example.com/mine"), ("key", "mine")])
        .await
        .is(401)
        .says("example.com/mine");
    node.visit("mine").await.is(404);
}

#[tokio::test]
async fn only_a_button_turns_a_bot_into_a_person() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    for (fields, counted_as) in [
        (json!({"url": "example.com"}), "bots"),
        (json!({"url": "example.com", "max_clicks": 1}), "clicks"),
    ] {
        let key = user.create(fields).await;
        node.with("user-agent", "curl/8.5.0").send("POST", &format!("/{key}")).await.is(303);
        within(2, counted_as, async || user.link(&key).await[counted_as] == 1).await;
    }
}
