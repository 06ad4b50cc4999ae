//! Making and ending webhooks, and what they may reach.

use std::process::Command;

use super::outline;
use crate::harness::process::output_of;
use crate::harness::receiver::{Answer, LOOPBACK, Receiver, Request};
use crate::harness::{Client, Deployment, json, sleep, within};

on_both_stores!(a_webhook_gets_its_owners_later_events_and_ends_with_its_makers_rights);

async fn test(user: &Client, id: u8) -> String {
    user.outcome(&format!("/-/webhooks/{id}"), &[("action", "test")]).await
}

#[tokio::test]
#[ignore = "needs the standardwebhooks package: tests/run"]
async fn the_reference_library_verifies_deliveries() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&LOOPBACK);
    let app = node.token(&deployment.user("app")).login("app").await;
    let receiver = Receiver::started();
    let webhook = receiver.subscribe(&app, &["link.created", "link.clicked"]).await;
    app.create(json!({"url": "example.com/ü", "key": "東京🎉", "external_id": "a\"b\\"})).await;
    node.visit("東京🎉").await.is(301);
    let events = receiver.await_events(2).await;
    assert_eq!(events, app.events("", &mut String::new()).await);
    assert_eq!(test(&app, 1).await, "Delivered. Answered 204 No Content.");

    let mut requests = receiver.requests();
    assert_eq!(requests[0].headers["webhook-id"], events[0]["id"]);
    requests.push(Request {
        body: requests[0].body.replace("created", "deleted"),
        ..requests[0].clone()
    });
    let file = deployment.path("requests.json");
    std::fs::write(&file, json!(requests).to_string()).unwrap();
    let mut verify = Command::new("node");
    verify.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/programs/verify.mjs"));
    let verdicts = output_of(verify.arg(webhook["secret"].as_str().unwrap()).arg(file));
    assert_eq!(verdicts, "link.created\nlink.clicked\nwebhook.test\nNo matching signature found");
}

async fn a_webhook_gets_its_owners_later_events_and_ends_with_its_makers_rights(
    deployment: Deployment,
) {
    let node = deployment.start(&LOOPBACK);
    let [editor, owner, viewer, admin] =
        ["editor", "owner", "viewer", "admin"].map(|name| node.token(&deployment.user(name)));
    deployment.user("admin2");
    deployment.team("crew", &[("editor", "editor"), ("owner", "owner"), ("viewer", "viewer")]);
    let create =
        async |key| owner.create(json!({"url": "example.com", "key": key, "team": "crew"})).await;
    create("before").await;
    let [teams, own, everyones] = [(); 3].map(|()| Receiver::started());
    let new = json!({"url": teams.url, "events": ["link.deleted", "link.created"], "team": "crew"});
    let made = editor.post("/api/v1/webhooks", new).await.is(201).json();
    own.subscribe(&editor, &["link.created"]).await;
    everyones.subscribe(&admin, &["link.created"]).await;

    let listed = owner.get("/api/v1/webhooks?team=crew").await.is(200).json()["webhooks"].clone();
    assert_eq!((&listed[0]["id"], &listed[0]["created_by"]), (&made["id"], &json!("editor")));
    assert!(listed[0].get("secret").is_none() && listed[1].is_null(), "{listed}");
    assert_eq!(viewer.get("/api/v1/webhooks?team=crew").await.json(), json!({"webhooks": []}));

    create("a").await;
    owner.patch("a", json!({"title": "Not listed"})).await.is(200);
    owner.send("DELETE", "/api/v1/links/a").await.is(204);
    editor.create(json!({"url": "example.com", "key": "mine"})).await;
    assert_eq!(outline(&teams.await_events(2).await), ["link.created a", "link.deleted a"]);
    assert_eq!(outline(&own.await_events(1).await), ["link.created mine"]);
    assert_eq!(outline(&everyones.await_events(2).await), ["link.created a", "link.created mine"]);

    deployment.run(&["team", "member", "crew", "editor", "--role", "viewer"]);
    deployment.run(&["user", "demote", "admin"]);
    assert_eq!(deployment.count("webhooks"), 1);
    assert_eq!(
        deployment.count("events WHERE kind = 'webhook_removed' AND subject = '127.0.0.1'"),
        2
    );

    // A disabled user's rests.
    deployment.run(&["user", "disable", "editor"]);
    let other_admin = node.token(&deployment.token("admin2", &[]));
    other_admin.create(json!({"url": "example.com", "key": "given", "owner": "editor"})).await;
    sleep(1500).await;
    assert_eq!(own.events().len(), 1);
    deployment.run(&["user", "enable", "editor"]);
    own.await_events(2).await;
    assert_eq!((teams.events().len(), everyones.events().len()), (2, 2));
}

#[tokio::test]
async fn bad_webhooks_are_refused_with_their_cause() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&LOOPBACK);
    let app = node.token(&deployment.user("app"));
    let receiver = Receiver::stopped();
    let long = format!("{}/{}", receiver.url, "x".repeat(2048));
    for (url, events, cause) in [
        ("ftp://127.0.0.1/", json!(["link.created"]), "is not a URL like"),
        ("127.0.0.1/hook", json!(["link.created"]), "is not a URL like"),
        (&long, json!(["link.created"]), "2048 bytes at most"),
        (&receiver.url, json!([]), "at least one type"),
        (&receiver.url, json!(["link.made"]), "link.created"),
    ] {
        app.post("/api/v1/webhooks", json!({"url": url, "events": events}))
            .await
            .is(400)
            .says(cause);
    }
    for _ in 0..20 {
        receiver.subscribe(&app, &["link.created"]).await;
    }
    let one_more = json!({"url": receiver.url, "events": ["link.created"]});
    app.post("/api/v1/webhooks", one_more).await.is(409).says("20 webhooks at most");
}

#[tokio::test]
async fn loopback_is_not_reached_by_address_name_or_proxy_unless_it_is_allowed() {
    let mut deployment = Deployment::sqlite();
    let [receiver, proxy] = [(); 2].map(|()| Receiver::started());
    deployment.env.push(("ALL_PROXY".into(), format!("http://127.0.0.1:{}", proxy.port)));
    let token = deployment.user("app");
    let add = async |user: &Client, host| {
        let url = format!("http://{host}:{}/", receiver.port);
        user.post("/api/v1/webhooks", json!({"url": url, "events": ["link.created"]})).await
    };
    let allowing = deployment.start(&LOOPBACK);
    let app = allowing.token(&token).login("app").await;
    for (id, host) in [(1, "127.0.0.1"), (2, "localhost")] {
        add(&app, host).await.is(201);
        assert_eq!(test(&app, id).await, "Delivered. Answered 204 No Content.");
    }
    drop(allowing);
    deployment.sql("UPDATE feed SET sender_until = 0");

    let node = deployment.start(&[]);
    let app = app.at(&node);
    for host in ["127.0.0.1", "[::ffff:127.0.0.1]", "2130706433"] {
        add(&app, host).await.problem(400, "invalid_field").says("--webhook-networks");
    }
    for id in [1, 2] {
        let refusal = "Not delivered. Not reached: its address is not a public one, and not within --webhook-networks.";
        assert_eq!(test(&app, id).await, refusal);
    }
    assert_eq!((receiver.requests().len(), proxy.requests().len()), (2, 0));
}

#[tokio::test]
async fn no_redirect_is_followed_and_an_answer_is_bounded_in_size_and_time() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&LOOPBACK);
    let app = node.token(&deployment.user("app")).login("app").await;
    let elsewhere = Receiver::started();
    let receiver = Receiver::answering(Answer::RedirectTo(elsewhere.url.clone()));
    receiver.subscribe(&app, &["link.created"]).await;
    assert!(
        test(&app, 1).await.ends_with("307 Temporary Redirect, and redirects are not followed.")
    );
    assert!(elsewhere.requests().is_empty());
    app.get("/-/webhooks/1").await.says("Failed 0");

    receiver.answer(Answer::Endless);
    assert_eq!(test(&app, 1).await, "Delivered. Answered 200 OK.");
    receiver.answer(Answer::Never);
    assert!(test(&app, 1).await.starts_with("It is queued"));
    app.form("/-/webhooks/1", &[("action", "test")]).await.is(409).says("A test is on its way");
    within(20, "the time limit", async || {
        app.get("/-/webhooks/1").await.text.contains("No answer within 10")
    })
    .await;
}
