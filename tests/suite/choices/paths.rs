//! Forwarded paths, as a visitor meets them.

use super::{IPHONE, rule, site};
use crate::harness::{Client, Deployment, Value, json, within};

on_both_stores!(
    a_key_comes_first_and_then_the_longest_that_forwards,
    a_crowd_of_paths_is_served_from_memory_until_one_becomes_a_key,
);

pub fn forwarding(key: &str, url: &str) -> Value {
    json!({"key": key, "url": url, "forward_path": true})
}

/// The status and the location. A client library would tidy the path first.
async fn raw_visit(node: &Client, path: &str) -> (String, String) {
    let request = format!("GET {path} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n");
    let answer = node.raw(request.as_bytes()).await;
    let location = answer.lines().find_map(|line| line.strip_prefix("location: "));
    (answer[9..12].into(), location.unwrap_or_default().into())
}

async fn a_key_comes_first_and_then_the_longest_that_forwards(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&["--memory-cache", "0"])];
    let user = nodes[0].token(&deployment.user("user"));
    user.create(forwarding("jira", "https://jira.example/browse/{path}?s=1")).await;
    user.create(forwarding("jira/find", "https://jira.example/?q={path}")).await;
    user.create(json!({"key": "jira/new", "url": site("new")})).await;
    user.create(forwarding("büro", "https://office.example/rooms")).await;
    user.patch("büro", json!({"aliases": ["office"], "forward_query": true})).await.is(200);
    assert_eq!(user.link("jira").await["url"], "https://jira.example/browse/{path}?s=1");

    let long = format!("office/{}", "a/".repeat(2000));
    let visits = [
        ("jira/ABC-123", "https://jira.example/browse/ABC-123?s=1"),
        ("JIRA/a%2Fb%ff+", "https://jira.example/browse/a%2Fb%ff+?s=1"),
        ("jira", "https://jira.example/browse/?s=1"),
        ("jira/.", "https://jira.example/browse/?s=1"),
        ("jira/new", "https://new.example/"),
        ("Jira/NEW).", "https://new.example/"),
        ("jira/new/1", "https://jira.example/browse/new/1?s=1"),
        ("jira/find/a%20b/c&d", "https://jira.example/?q=a%20b%2Fc%26d"),
        ("jira/FIND/x", "https://jira.example/?q=x"),
        ("b%C3%BCro/1?a=2", "https://office.example/rooms/1?a=2"),
        (&long, &long.replace("office", "https://office.example/rooms")),
    ];
    // The later rounds find what the earlier ones left in memory.
    for node in [&nodes[0], &nodes[0], &nodes[1]] {
        for (path, url) in visits {
            node.visit(path).await.leads_to(url);
        }
        node.visit("jira/new+").await.is(200).says("leads to new.example");
        node.visit("jira/+").await.is(200).says("leads to jira.example");
        for path in ["jirax/1", "jira./1", "jira%2Fa"] {
            node.visit(path).await.problem(404, "not_found");
        }
    }
    assert_eq!(user.keys("q=/jira/ABC-123").await, ["jira"]);
    nodes[0].form("/-/report", &[("url", "jira/ABC-123"), ("reason", "Spam")]).await.is(303);

    // A printed path never falls through to another link.
    user.send("DELETE", "/api/v1/links/jira%2Ffind").await.is(204);
    nodes[0].visit("jira/find/x").await.problem(410, "deleted");
    user.patch("jira", json!({"forward_path": false})).await.is(200);
    nodes[0].visit("jira/ABC-123").await.problem(404, "not_found");
}

async fn a_crowd_of_paths_is_served_from_memory_until_one_becomes_a_key(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let token = deployment.user("admin");
    let admin = nodes[0].token(&token);
    admin.create(forwarding("docs", "https://docs.example/")).await;
    admin.create(json!({"key": "docs/old", "url": site("old")})).await;
    for node in &nodes {
        for path in ["docs/first", "docs/old"] {
            node.visit(path).await.is(301);
        }
    }
    // By now both nodes have seen the creates in the change log.
    within(5, "a quiet round", async || {
        let mut lookups = 0.0;
        for node in &nodes {
            let from_sql =
                async || node.token(&token).metric(r#"lookups_total{layer="sql"}"#).await;
            let before = from_sql().await;
            let run = rand::random::<u32>();
            let path = |n| (format!("/docs/{}/{run}/{n}", ["old", "a"][n % 2]), "x: y".into());
            node.flood(1000, path).await;
            lookups += from_sql().await - before;
        }
        lookups == 0.0
    })
    .await;

    admin.create(json!({"key": "docs/made", "url": site("made")})).await;
    nodes[0].visit("docs/made").await.leads_to(&site("made"));
    admin.patch("docs%2Fold", json!({"aliases": ["DOCS/alias"]})).await.is(200);
    nodes[0].visit("docs/alias").await.leads_to(&site("old"));
    let file = b"key,url\ndocs/imported,https://imported.example/\n";
    assert!(deployment.feed(&["import", "-", "--owner", "admin"], file).status.success());
    for (path, name) in [("made", "made"), ("alias", "old"), ("imported", "imported")] {
        for node in &nodes {
            let leads_there =
                async || node.visit(&format!("docs/{path}")).await.header("location") == site(name);
            within(2, path, leads_there).await;
        }
    }
}

#[tokio::test]
async fn a_key_with_too_many_beneath_it_to_list_still_finds_each() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create_all((0..1100).map(|n| json!({"key": format!("p/{n}"), "url": site("key")}))).await;
    user.create(forwarding("p", "https://shop.example/")).await;
    node.visit("p/other").await.leads_to("https://shop.example/other");
    let targets = node.flood_locations(1100, |n| (format!("/p/{n}"), "x: y".into())).await;
    assert!(targets.iter().all(|url| *url == site("key")));
}

#[tokio::test]
async fn no_path_leaves_the_target() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(forwarding("docs", "https://docs.example/public/")).await;
    user.create(forwarding("root", "https://docs.example")).await;
    for path in ["/docs/../admin", "/docs/%2e%2E/admin", "/docs/a/.%2e/.%2e", "/docs/..\\admin"] {
        assert_eq!(raw_visit(&node, path).await, ("404".into(), String::new()), "{path}");
    }
    for (path, kept) in [
        ("/root//evil.example", "evil.example"),
        ("/root/\\evil.example", "%5Cevil.example"),
        ("/root/@evil.example", "@evil.example"),
        ("/root/a%0d%0aSet-Cookie:x", "a%0d%0aSet-Cookie:x"),
    ] {
        let expected = ("301".into(), format!("https://docs.example/{kept}"));
        assert_eq!(raw_visit(&node, path).await, expected);
    }

    user.patch("docs", json!({"max_clicks": 1})).await.is(200);
    node.visit("docs/..%2Fadmin").await.problem(404, "not_found").says("cannot pass that path on");
    node.visit("docs/a").await.leads_to("https://docs.example/public/a");
}

#[tokio::test]
async fn the_path_goes_through_rules_gates_and_other_methods() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(forwarding("app", &site("own"))).await;
    let rules = [rule(json!({"system": ["iOS"]}), "apple")];
    user.patch("app", json!({"rules": rules, "redirect_status": 307})).await.is(200);
    let phone = node.with("user-agent", IPHONE);
    assert_eq!(
        phone.send("PUT", "/app/a").await.is(307).header("location"),
        "https://apple.example/a"
    );

    user.patch("app", json!({"password": "secret"})).await.is(200);
    phone.visit("app/a").await.is(200).says("This link has a password");
    let passed = phone.form("/app/a", &[("password", "secret")]).await.is(303);
    assert_eq!(passed.header("location"), "https://apple.example/a");
}
