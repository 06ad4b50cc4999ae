//! What holds for a link's target holds for those of its rules, its split and its fallback.

use super::{IPHONE, choosing, rule, site};
use crate::harness::{Deployment, Value, json};

on_both_stores!(each_is_searched_filtered_and_replaced, a_block_on_any_stops_the_link);

const OTHERS: [&str; 3] = ["apple", "variant", "fallback"];

#[tokio::test]
async fn each_is_checked() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(json!({"url": site("own"), "key": "app"})).await;
    let ours = format!("{}/app", node.url);
    for (url, cause) in [
        ("javascript:alert(1)", "not allowed"),
        ("https://https://a.example", "starts twice"),
        (&ours, "short link of this server"),
        (" ", "Enter the URL"),
    ] {
        for (field, value) in [
            ("rules", json!([{"when": {"device": ["tv"]}, "url": url}])),
            ("split", json!([{"url": url, "percent": 5}])),
            ("fallback_url", json!(url)),
        ] {
            let refusal =
                user.patch("app", json!({field: value})).await.problem(400, "invalid_url");
            assert_eq!(refusal.says(cause).json()["field"], field);
        }
    }
}

async fn each_is_searched_filtered_and_replaced(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    let words: String = (0..2000).map(|number| format!("w{number}/")).collect();
    user.create(choosing("app", json!({"url": site("own") + &words, "forward_query": true}))).await;
    let decoy = rule(json!({"query": {"url": site("apple")}}), "other");
    user.create(json!({"url": site("other"), "key": "decoy", "rules": [decoy]})).await;
    for name in OTHERS.into_iter().chain(["own"]) {
        assert_eq!(user.keys(&format!("q={name}")).await, ["app"]);
        assert_eq!(user.keys(&format!("target_host={name}.example")).await, ["app"]);
    }

    let session = node.login("user").await;
    for name in OTHERS {
        let from = format!("{name}.example");
        let to = format!("moved.example/{name}~");
        let form = [("action", "replace"), ("id", "1"), ("id", "2"), ("from", &from), ("to", &to)];
        session.form("/-/links", &form).await.is(200).says("This changes 1 link").says(&to);
        let replace =
            json!({"keys": ["app", "decoy"], "action": "replace", "from": from, "to": to});
        user.bulk(replace).await.is(200);
        assert!(user.keys(&format!("target_host={from}")).await.is_empty());
    }
    assert_eq!(user.keys("q=moved+~").await, ["app"]);
    let link = user.link("app").await;
    assert_eq!(link["split"][0]["url"], "https://moved.example/variant~");
    assert_eq!(link["fallback_url"], "https://moved.example/fallback~");
    let phone = node.with("user-agent", IPHONE);
    phone.visit("app?a=1").await.leads_to("https://moved.example/apple~?a=1");
}

async fn a_block_on_any_stops_the_link(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let session = node.login("admin").await;
    admin.create(choosing("app", json!({}))).await;
    node.form("/-/report", &[("url", "app"), ("reason", "Phishing on phones")]).await.is(303);
    for name in OTHERS {
        let host = format!("{name}.example");
        session.get("/-/reports").await.says(&format!("Block host {host}"));
        session.form("/-/blocks", &[("action", "add"), ("host", &host)]).await.is(303);
        node.visit("app").await.problem(410, "blocked");
        session.get("/-/links/1").await.says(&format!("{host}, which is blocked"));
        assert!(admin.keys("state=active").await.is_empty());
        admin.post("/shorten", choosing("new", json!({}))).await.problem(400, "host_blocked");
        // What it has already stands in the way of no edit.
        admin.patch("app", choosing("app", json!({"title": name}))).await.is(200);
        session.form("/-/blocks", &[("action", "remove"), ("host", &host)]).await.is(303);
        assert_eq!(admin.keys("state=active").await, ["app"]);
    }

    admin.patch("app", json!({"rules": []})).await.is(200);
    let reports = session.get("/-/reports").await;
    reports.says("When this was reported, it led to").says("apple.example");
}

#[tokio::test]
async fn the_preview_lists_each_unless_the_link_guards_them() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    let phone = node.with("user-agent", IPHONE);
    let shown = async |path: &str| {
        let page = phone.with("user-agent", "bot").visit(path).await.is(200).text;
        let names = OTHERS.into_iter().chain(["own"]);
        names.filter(|name| page.contains(&site(name))).count()
    };
    let guarded: [(&str, Value); 2] =
        [("locked", json!({"password": "secret"})), ("capped", json!({"max_clicks": 5}))];
    user.create(choosing("open", json!({}))).await;
    assert_eq!(shown("open+").await, 4);
    phone.visit("open+").await.says("This link leads you to apple.example");
    for (key, guard) in guarded {
        user.create(choosing(key, guard)).await;
        assert_eq!((shown(key).await, shown(&format!("{key}+")).await), (0, 0));
        let passed = phone.form(&format!("/{key}"), &[("password", "secret")]).await.is(303);
        assert_eq!(passed.header("location"), site("apple"));
    }
}
