//! Clicks by the key that was visited, by the target that was chosen, and by where they came from.

use super::{IPHONE, await_clicks, listed, report, start};
use crate::harness::{Deployment, Reply, json};

on_both_stores!(
    each_key_has_its_own_clicks_however_it_is_spelt,
    a_target_keeps_its_clicks_when_the_rules_change,
    a_gate_keeps_the_referrer_of_the_first_visit,
    counting_scans_apart_adds_one_alias_and_draws_it,
);

async fn each_key_has_its_own_clicks_however_it_is_spelt(deployment: Deployment) {
    let node = start(&deployment);
    let user = node.token(&deployment.user("user")).login("user").await;
    let aliases = ["menü", "other", "unused"];
    user.create(
        json!({"url": "example.com", "key": "sale", "aliases": aliases, "forward_path": true}),
    )
    .await;
    // The second round comes from memory.
    for path in ["sale", "SALE", "sale/shoes", "men%C3%BC", "menu%CC%88.", "other"].repeat(2) {
        node.visit(path).await.is(301);
    }
    await_clicks(&user, "stats", 12).await;
    assert_eq!(
        listed(&report(&user, "links/sale/stats").await["keys"], "name"),
        "sale=6 menü=4 other=2"
    );
    assert_eq!(report(&user, "links/sale/stats?key=other").await["clicks"], 2);
    assert_eq!(report(&user, "stats?key=menu%CC%88").await["clicks"], 4);
    assert_eq!(
        report(&node.token(&deployment.user("stranger")), "stats?key=sale").await["clicks"],
        0
    );
    user.get("/-/links/1/stats").await.says("<bdi>unused</bdi></span> <b>0</b>");
    user.get("/api/v1/links/sale/stats?format=csv&rows=all").await.says("key,menü,4,");
}

async fn a_target_keeps_its_clicks_when_the_rules_change(deployment: Deployment) {
    let node = start(&deployment);
    let user = node.token(&deployment.user("user")).login("user").await;
    let phones = json!({"when": {"device": ["phone"]}, "url": "https://phones.example/"});
    let germans = json!({"when": {"country": ["DE"]}, "url": "https://example.de/"});
    user.create(json!({"url": "https://first.example/", "key": "k", "rules": [phones, germans]}))
        .await;
    let phone = node.with("user-agent", IPHONE);
    for visitor in [&phone, &phone, &node.with("country", "DE"), &node] {
        visitor.visit("k").await.is(301);
    }
    let split = json!([{"url": "https://b.example/", "percent": 99}, {"url": "https://c.example/", "percent": 1}]);
    let later = json!({"url": "https://second.example/", "rules": [phones], "split": split});
    user.patch("k", later).await.is(200);
    phone.visit("k").await.leads_to("https://phones.example/");
    await_clicks(&user, "stats", 5).await;

    let targets = &report(&user, "links/k/stats").await["targets"];
    let mut by_url: Vec<_> = listed(targets, "url").split(' ').map(String::from).collect();
    by_url.sort();
    assert_eq!(by_url, ["?=1", "https://first.example/=1", "https://phones.example/=3"]);
    let name = targets[0]["name"].as_str().unwrap();
    assert_eq!(
        listed(&report(&user, &format!("stats?target={name}")).await["devices"], "name"),
        "phone=3"
    );
    let page = user.get("/-/links/1/stats").await.says("Rule 1").says("No longer a target");
    page.says("Variant 1: set to 99% of the split");
}

async fn a_gate_keeps_the_referrer_of_the_first_visit(deployment: Deployment) {
    let node = start(&deployment);
    let user = node.token(&deployment.user("user"));
    user.create(json!({"url": "example.com", "key": "k", "password": "secret"})).await;
    let gate = node.with("referer", "https://l.instagram.com/?u=private").visit("k").await.is(200);
    assert!(!gate.text.contains("u=private"));
    let sender = node.with("referer", &format!("{}/k", node.url));
    assert!(!sender.visit("k").await.text.contains("came_from"), "as from the preview");
    let again =
        sender.form("/k", &[("came_from", gate.field("came_from")), ("password", "wrong")]).await;
    for came_from in [again.field("came_from"), "", "https://<b>/"] {
        sender.form("/k", &[("came_from", came_from), ("password", "secret")]).await.is(303);
    }
    await_clicks(&user, "stats", 3).await;
    assert_eq!(
        listed(&report(&user, "stats").await["sources"], "name"),
        "Instagram=1 direct=1 other=1"
    );

    // A form that is still open is not passed on with its password.
    user.patch("k", json!({"password": null, "redirect_status": 307})).await.is(200);
    let open_form = [("came_from", "https://t.co"), ("password", "secret")];
    Reply::to(sender.request("POST", "/k").form(&open_form)).await.is(303);
}

async fn counting_scans_apart_adds_one_alias_and_draws_it(deployment: Deployment) {
    let node = start(&deployment);
    let user = node.token(&deployment.user("user")).login("user").await;
    user.create(json!({"url": "example.com", "key": "menu", "aliases": ["lunch"]})).await;
    node.create(json!({"url": "example.org", "key": "menu-qr"})).await;
    user.get("/-/links/1").await.says("Count scans apart");
    // The second is from an older tab.
    for _ in 0..2 {
        assert!(user.outcome("/-/links/1/qr", &[]).await.contains("the alias menu-qr2."));
    }
    assert_eq!(user.link("menu").await["aliases"], json!(["lunch", "menu-qr2"]));
    assert!(
        !user.get("/-/links/1").await.says("/-/qr?key=menu-qr2").text.contains("Count scans apart")
    );

    let drawn = async |path: &str| user.get(path).await.is(200).text;
    let of_alias = drawn("/api/v1/links/menu/qr?alias=menu-qr2").await;
    assert_eq!(drawn("/-/links/1/qr?format=svg").await, of_alias);
    assert_ne!(drawn("/-/links/1/qr?format=svg&alias=menu").await, of_alias);
    user.get("/-/links/1/qr?format=svg&alias=gone")
        .await
        .is(400)
        .says("is not an alias of this link");
}
