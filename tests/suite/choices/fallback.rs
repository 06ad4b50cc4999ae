//! The fallback of a link that is closed for now.

use super::{FUTURE, IPHONE, PAST, choosing, site};
use crate::harness::{Deployment, Reply, json, within};

on_both_stores!(a_fallback_stands_in_for_a_closed_link_and_is_no_click);

#[track_caller]
fn falls_back(reply: Reply, url: &str) {
    let reply = reply.is(302);
    assert_eq!((reply.header("location"), reply.header("cache-control")), (url, "no-store"));
}

async fn a_fallback_stands_in_for_a_closed_link_and_is_no_click(deployment: Deployment) {
    let node = deployment.start(&["--redirect-max-age", "600"]);
    let user = node.token(&deployment.user("user"));
    let phone = node.with("user-agent", IPHONE);
    for (key, more) in [
        ("early", json!({"starts_at": FUTURE})),
        ("late", json!({"expires_at": PAST, "redirect_status": 307})),
        ("locked", json!({"expires_at": PAST, "password": "secret"})),
        ("once", json!({"max_clicks": 1})),
    ] {
        user.create(choosing(key, more)).await;
    }
    phone.visit("once").await.leads_to(&site("apple"));
    for key in ["early", "late", "locked", "once"] {
        for method in ["GET", "GET", "HEAD", "POST"] {
            falls_back(phone.send(method, &format!("/{key}")).await, &site("fallback"));
        }
        let preview = phone.visit(&format!("{key}+")).await.is(200).says("That is its fallback");
        assert!(!preview.text.contains("apple.example") && !preview.text.contains("own.example"));
    }

    // Clicks are written in order, so any of those above would be counted by now.
    user.create(json!({"url": site("own"), "key": "last"})).await;
    node.visit("last").await.is(301);
    within(5, "the click", async || user.link("last").await["clicks"] == 1).await;
    let overview = user.get("/api/v1/stats").await.is(200).json();
    assert_eq!((&overview["clicks"], &overview["bots"]), (&json!(2), &json!(0)));

    user.patch("late", json!({"forward_query": true, "forward_path": true})).await.is(200);
    falls_back(node.visit("late/a?b=1").await, "https://fallback.example/?b=1");
    user.patch("late", json!({"fallback_url": "old.example/{path}"})).await.is(200);
    falls_back(node.visit("late/a").await, "https://old.example/a");
    user.patch("late", json!({"fallback_url": null})).await.is(200);
    node.visit("late").await.problem(410, "expired");
}

#[tokio::test]
async fn a_stopped_link_has_no_fallback() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    for key in ["disabled", "deleted", "banned", "blocked"] {
        admin.create(choosing(key, json!({"expires_at": PAST, "url": site(key)}))).await;
        node.visit(key).await.is(302);
    }
    admin.patch("disabled", json!({"disabled": true})).await.is(200);
    admin.send("DELETE", "/api/v1/links/deleted").await.is(204);
    admin.bulk(json!({"keys": ["banned"], "action": "ban", "reason": "Spam"})).await.is(200);
    let block = [("action", "add"), ("host", "blocked.example")];
    node.login("admin").await.form("/-/blocks", &block).await.is(303);
    for key in ["disabled", "deleted", "banned", "blocked"] {
        node.visit(key).await.problem(410, key);
    }
}
