//! A program's own IDs, and finding a link exactly.

use std::collections::BTreeSet;

use crate::harness::{Deployment, Value, at_once, json};

on_both_stores!(
    an_external_id_names_one_link_of_its_owner,
    a_link_is_found_by_exactly_its_id_or_its_target,
    external_ids_survive_an_export_and_refuse_a_row_that_repeats_one,
    the_first_row_with_an_external_id_gets_it_in_a_long_file_too,
);

fn order(id: &str) -> Value {
    json!({"url": "https://example.com/track", "external_id": id})
}

async fn an_external_id_names_one_link_of_its_owner(deployment: Deployment) {
    let token = deployment.user("app");
    deployment.team("crew", &[("app", "owner")]);
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let app = nodes[0].token(&token);
    let plain = app.shorten("https://example.com/track").await.key();
    let replies =
        at_once(30, 30, async |n| app.at(&nodes[n % 2]).post("/shorten", order("A-1")).await).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 201).count(), 1);
    let keys: BTreeSet<_> = replies.iter().map(|reply| reply.key()).collect();
    let [key] = &Vec::from_iter(keys)[..] else { panic!("several links") };
    assert!(*key != plain && app.link(key).await["external_id"] == "A-1");

    let elsewhere = json!({"url": "example.org", "external_id": "A-1"});
    let refusal = app.post("/shorten", elsewhere).await.problem(409, "external_id_taken");
    assert_eq!(refusal.says("a link with another URL").json()["field"], "external_id");
    app.patch(&plain, json!({"external_id": "A-1"})).await.problem(409, "external_id_taken");
    nodes[0].token(&deployment.user("other")).create(order("A-1")).await;
    nodes[0].post("/shorten", order("A-1")).await.problem(403, "forbidden");
    for id in [" ", &"é".repeat(256)] {
        app.post("/shorten", order(id)).await.problem(400, "invalid_field");
    }
    app.create(order(&"é".repeat(255))).await;

    let teams =
        app.create(json!({"url": "example.org", "external_id": "A-1", "team": "crew"})).await;
    app.patch(key, json!({"team": "crew"})).await.is(409).says("another link of the new owner");
    app.patch(&teams, json!({"external_id": null})).await.is(200);
    app.patch(key, json!({"team": "crew"})).await.is(200);

    let again = app.create(order("A-1")).await;
    app.send("DELETE", &format!("/api/v1/links/{again}")).await.is(204);
    app.post("/shorten", order("A-1")).await.is(409).says("a deleted link");
    app.send("DELETE", &format!("/api/v1/links/{again}?purge=true")).await.is(204);
    app.create(order("A-1")).await;
}

async fn a_link_is_found_by_exactly_its_id_or_its_target(deployment: Deployment) {
    let node = deployment.start(&[]);
    let app = node.token(&deployment.user("app"));
    // They differ only beyond what SQLite's index holds.
    let url = |end| format!("https://example.com/{}/{end}", "x".repeat(9000));
    for (key, end, id) in [("a", "1", "50% 'x'"), ("b", "10", "50% 'X'"), ("c", "1", "50")] {
        app.create(json!({"url": url(end), "key": key, "external_id": id})).await;
    }
    node.token(&deployment.user("other"))
        .create(json!({"url": url("1"), "external_id": "50"}))
        .await;
    assert_eq!(app.keys("external_id=50%25+'x'").await, ["a"]);
    assert_eq!(app.keys("external_id=50").await, ["c"]);
    assert_eq!(app.keys("external_id=5").await, [""; 0]);
    assert_eq!(app.keys(&format!("url={}", url("1"))).await, ["c", "a"]);
    for field in ["external_id", "url"] {
        app.get(&format!("/api/v1/links?{field}=")).await.is(400).says("is empty");
        app.bulk(json!({"matching": {field: ""}, "expect": 3, "action": "delete"})).await.is(400);
    }
    app.patch("c", json!({"url": url("10")})).await.is(200);
    assert_eq!(app.keys(&format!("url={}&sort=oldest", url("10"))).await, ["b", "c"]);
    app.get(&format!("/api/v1/links?url={}&q=c&count=true", url("10"))).await.says(r#""total":2"#);
}

async fn external_ids_survive_an_export_and_refuse_a_row_that_repeats_one(deployment: Deployment) {
    let node = deployment.start(&[]);
    let app = node.token(&deployment.user("app"));
    let key = app.create(order("=A1")).await;
    for format in ["csv", "jsonl"] {
        let file = app.get(&format!("/api/v1/export?format={format}")).await.is(200).text;
        let copy = Deployment::sqlite();
        let token = copy.user("app");
        assert!(copy.feed(&["import", "-", "--owner=app"], file.as_bytes()).status.success());
        assert_eq!(copy.start(&[]).token(&token).keys("external_id=%3DA1").await, [key.as_str()]);
    }
    app.get("/api/v1/export?format=jsonl").await.says(r#""version":2"#);

    let file = "key,url,order\n,example.com/t,1\n,example.com/t,2\nx,example.com/x,2\ny,example.com/y,=A1\n";
    let import = ["import", "-", "--owner=app", "--column", "external_id=order"];
    for (more, counts) in [
        (&["--dry-run"][..], ", 0 already here, 2 refused"),
        (&[], ", 0 already here, 2 refused"),
        (&[], ", 2 already here, 2 refused"),
    ] {
        let report = deployment.feed(&[&import, more].concat(), file.as_bytes()).stderr;
        let report = String::from_utf8(report).unwrap();
        assert!(report.contains(counts) && report.contains("belongs to another link"), "{report}");
    }
    assert_eq!(deployment.count("links"), 3);
}

/// On Postgres the rows of one batch are written by several transactions at once.
async fn the_first_row_with_an_external_id_gets_it_in_a_long_file_too(deployment: Deployment) {
    deployment.user("app");
    let row = |number: u32| {
        let (title, id) = if number < 1500 { ("first", number) } else { ("", 1000 + number % 500) };
        format!("k{number},example.com/{number},{title},{id}\n")
    };
    let file = format!("key,url,title,order\n{}", (0..3000).map(row).collect::<String>());
    let import = ["import", "-", "--owner=app", "--column", "external_id=order"];
    deployment.feed(&import, file.as_bytes());
    assert_eq!(deployment.count("links WHERE title = 'first'"), 1500);
    assert_eq!(deployment.count("links"), 1500);
}
