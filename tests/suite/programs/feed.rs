//! The feed of events.

use std::io::Write;

use nix::sys::signal::Signal;

use super::outline;
use crate::harness::{Deployment, json, within};

on_both_stores!(
    every_change_is_an_event_for_those_who_see_its_link,
    links_that_share_a_stored_event_come_one_by_one_at_any_page_size,
    a_cursor_that_would_miss_events_is_refused,
);

async fn every_change_is_an_event_for_those_who_see_its_link(deployment: Deployment) {
    let node = deployment.start(&[]);
    let app = node.token(&deployment.user("app"));
    let admin = node.token(&deployment.user("admin"));
    deployment.team("crew", &[("app", "owner")]);
    let mut cursor = String::new();
    app.create(json!({"url": "example.com/1", "key": "a", "external_id": "A-1"})).await;
    let changes = json!({
        "url": "example.com/2", "key": "b", "title": "T", "tags": ["t"], "external_id": "A-2",
        "redirect_status": 302, "starts_at": "2020-01-01T00:00:00Z", "expires_at": "2099-01-01T00:00:00Z",
        "max_clicks": 5, "password": "sesame", "forward_query": true, "disabled": true, "forward_path": true,
        "fallback_url": "example.org", "split": [{"url": "example.net", "percent": 5}], "aliases": ["c"],
        "rules": [{"when": {"country": ["DE"]}, "url": "example.de"}],
    });
    app.patch("a", changes.clone()).await.is(200);
    let events = app.events("", &mut cursor).await;
    assert_eq!(outline(&events), ["link.created a", "link.updated b"]);
    let created = json!({
        "key": "a", "domain": null, "short_url": format!("{}/a", node.url), "url": "https://example.com/2",
        "external_id": "A-2", "team": null, "owner": "app",
    });
    assert_eq!((&events[0]["data"], &events[0]["actor"]), (&created, &json!("app")));
    let told = &events[1]["data"]["changes"];
    assert!(told.as_object().unwrap().keys().eq(changes.as_object().unwrap().keys()), "{told}");
    assert_eq!(
        told["url"],
        json!({"old": "https://example.com/1", "new": "https://example.com/2"})
    );
    assert!(!events[1].to_string().contains("sesame"));
    assert_eq!(app.events("", &mut events[0]["id"].as_str().unwrap().into()).await, events[1..]);

    app.send("DELETE", "/api/v1/links/b").await.is(204);
    app.send("POST", "/api/v1/links/b/restore").await.is(200);
    admin.bulk(json!({"keys": ["b"], "action": "ban", "reason": "Spam"})).await.is(200);
    admin.bulk(json!({"keys": ["b"], "action": "unban"})).await.is(200);
    app.patch("b", json!({"team": "crew"})).await.is(200);
    app.patch("b", json!({"url": "example.com/secret"})).await.is(200);
    let events = app.events("", &mut cursor).await;
    let updated = "link.updated b";
    assert_eq!(outline(&events), ["link.deleted b", "link.restored b", updated, updated, updated]);
    assert_eq!(events[2]["data"]["changes"], json!({"ban": {"old": null, "new": "Spam"}}));
    assert!(!json!(events).to_string().contains("secret"), "it has moved away");

    app.send("DELETE", "/api/v1/links/b?purge=true").await.is(204);
    node.create(json!({"url": "example.org", "key": "anonymous"})).await;
    assert_eq!(
        outline(&app.events("team=crew", &mut String::new()).await),
        [updated, updated, "link.deleted b"]
    );
    assert_eq!(app.events("", &mut cursor).await.len(), 0);
    let all = admin.events("", &mut String::new()).await;
    assert_eq!((all.len(), &all[9]["actor"]), (10, &json!(null)));
    assert!(!json!(all).to_string().contains("example.com"), "it is purged");
    assert_eq!(admin.events("owner=admin", &mut String::new()).await.len(), 0);
    assert_eq!(admin.events("", &mut "now".into()).await.len(), 0);
}

async fn links_that_share_a_stored_event_come_one_by_one_at_any_page_size(deployment: Deployment) {
    let node = deployment.start(&[]);
    let app = node.token(&deployment.user("app")).login("app").await;
    let long = format!("example.com/{}", "x".repeat(30_000));
    app.create_all((0..80).map(|n| json!({"url": long, "key": format!("k{n}")}))).await;
    let rows: String = (0..1200).map(|n| format!("i{n},example.com/{n}\n")).collect();
    app.upload(format!("key,url\n{rows}"), "import").await.is(200);
    deployment.run(&["imports", "undo", "1"]);

    let events = app.events("limit=1000", &mut String::new()).await;
    let mut expected: Vec<_> = (0..80).map(|n| format!("link.created k{n}")).collect();
    expected.extend(
        (0..1200).flat_map(|n| [format!("link.created i{n}"), format!("link.deleted i{n}")]),
    );
    let mut seen = outline(&events);
    assert!(seen[1280..].iter().all(|event| event.starts_with("link.deleted")));
    seen.sort();
    expected.sort();
    assert_eq!(seen, expected);
    assert!(events.is_sorted_by(|a, b| a["id"].as_str() < b["id"].as_str()));
    for limit in [37, 500] {
        assert_eq!(app.events(&format!("limit={limit}"), &mut String::new()).await, events);
    }
    assert!(app.get("/api/v1/events?limit=1000").await.bytes.len() < 1_200_000);
    for query in ["limit=0", "limit=1001", "after=17", "type=x"] {
        app.get(&format!("/api/v1/events?{query}")).await.is(400);
    }
    assert_eq!(deployment.count("events WHERE feed_owner_id IS NOT NULL AND feed_count > 500"), 0);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    for reader in [&app, &admin] {
        let page = reader.get("/-/activity").await.says("undid the import of");
        assert!(!page.text.contains("<bdi></bdi>"), "the import's links are in the trail");
    }
}

async fn a_cursor_that_would_miss_events_is_refused(mut deployment: Deployment) {
    let token = deployment.user("app");
    let import = |key| {
        deployment
            .feed(&["import", "-", "--owner=app"], format!("key,url\n{key},example.com").as_bytes())
    };
    let mut node = deployment.start(&[]);
    let mut asleep = String::new();
    node.token(&token).events("", &mut asleep).await;
    assert!(import("a").status.success());
    let mut awake = asleep.clone();
    assert_eq!(outline(&node.token(&token).events("", &mut awake).await), ["link.created a"]);
    node.end(Signal::SIGTERM);

    deployment.set_clock("+31d");
    let mut node = deployment.start(&[]);
    let app = node.token(&token);
    let ask = async |cursor: &str| app.get(&format!("/api/v1/events?after={cursor}")).await;
    within(10, "the import's events are forgotten", async || ask(&asleep).await.status != 200)
        .await;
    ask(&asleep).await.problem(410, "cursor_expired").says("too old");
    app.create(json!({"url": "example.com", "key": "b"})).await;
    assert_eq!(outline(&app.events("", &mut awake).await), ["link.created b"]);
    assert_eq!(outline(&app.events("", &mut String::new()).await), ["link.created b"]);

    node.end(Signal::SIGTERM);
    deployment.run(&["restored"]);
    let node = deployment.start(&[]);
    let refusal = node.token(&token).get(&format!("/api/v1/events?after={awake}")).await;
    refusal.problem(410, "cursor_expired").says("restored from a backup");
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_cursor_does_not_pass_an_event_that_commits_late() {
    let deployment = Deployment::postgres();
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let mut cursor = String::new();
    admin.create(json!({"url": "example.com", "key": "first"})).await;
    assert_eq!(outline(&admin.events("", &mut cursor).await), ["link.created first"]);

    let slow_writer = deployment.hold(
        r#"INSERT INTO events (happened_at, kind, author, subject, feed_links, feed_count)
           VALUES (0, 'link_created', '{"by":"anonymous"}', 'late', '[[0,"late"]]', 1)"#,
    );
    admin.create(json!({"url": "example.com", "key": "early"})).await;
    assert_eq!(outline(&admin.events("", &mut cursor).await), [""; 0]);
    admin.get("/api/v1/events?after=now").await.problem(503, "unavailable");
    writeln!(slow_writer.0.stdin.as_ref().unwrap(), "COMMIT;").unwrap();
    within(5, "the commit", async || deployment.count("events WHERE subject = 'late'") == 1).await;
    assert_eq!(
        outline(&admin.events("", &mut cursor).await),
        ["link.created late", "link.created early"]
    );
}
