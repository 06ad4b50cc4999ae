//! Links that change hands, and the clicks that go with them.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jiff::Timestamp;

use crate::harness::{BROWSER, Client, Deployment, Value, at_once, json, sleep, within};

on_both_stores!(
    overviews_add_up_after_links_move_while_they_are_visited,
    a_long_history_follows_its_link_through_two_moves,
    a_purge_lets_a_moved_links_clicks_arrive_first,
    a_move_changes_the_owner_and_nothing_else,
    a_leavers_links_are_handed_over,
);

const LINKS: usize = 12;
const OWNERS: [&str; 3] = ["owner=maker", "team=red", "team=blue"];
const RANGE: &str = "from=2020-01-01&to=2090-01-01&interval=month";

async fn overview(admin: &Client, whose: &str) -> Value {
    admin.get(&format!("/api/v1/stats?{RANGE}&{whose}")).await.is(200).json()
}

/// Checks that each owner's overview is the sum of their links, and returns the sum of all.
async fn checked_total(admin: &Client) -> i64 {
    let mut total = 0;
    for whose in OWNERS {
        let list = admin.get(&format!("/api/v1/links?{whose}")).await.is(200).json();
        let of_links = sum_of_clicks(&list["links"]);
        let overview = overview(admin, whose).await;
        assert_eq!(overview["clicks"], of_links, "{whose}");
        for part in ["series", "referrers", "browsers"] {
            assert_eq!(sum_of_clicks(&overview[part]), of_links, "{part} of {whose}");
        }
        total += of_links;
    }
    assert_eq!(overview(admin, "").await["clicks"], total);
    total
}

fn sum_of_clicks(list: &Value) -> i64 {
    list.as_array().unwrap().iter().map(|item| item["clicks"].as_i64().unwrap()).sum()
}

/// Returns the tokens of an admin, and of `maker`, who owns both teams.
fn furnish(deployment: &Deployment) -> [String; 2] {
    let tokens = ["admin", "maker"].map(|name| deployment.user(name));
    deployment.team("red", &[("maker", "owner")]);
    deployment.team("blue", &[("maker", "owner")]);
    tokens
}

async fn overviews_add_up_after_links_move_while_they_are_visited(deployment: Deployment) {
    let [admin, maker] = furnish(&deployment);
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let admin = nodes[0].token(&admin);
    let links = (0..LINKS).map(|n| json!({"url": "example.com", "key": format!("k{n}")}));
    nodes[0].token(&maker).create_all(links).await;

    let is_moving = AtomicBool::new(true);
    let visits = at_once(2, 2, async |node| {
        let mut count = 0;
        while is_moving.load(SeqCst) {
            nodes[node]
                .flood(100, |n| (format!("/k{}", n % LINKS), format!("user-agent: {BROWSER}")))
                .await;
            count += 100;
            sleep(10).await;
        }
        count
    });
    let moves = async {
        let teams = [json!("red"), json!("blue"), json!(null)];
        for turn in 0..40 {
            let keys: Vec<_> = (0..5).map(|n| format!("k{}", (turn * 7 + n) % LINKS)).collect();
            let edit = json!({"keys": keys, "action": "move", "team": teams[turn % 3]});
            nodes[turn % 2].token(&maker).bulk(edit).await.is(200);
            // The moves span several writes and merges of clicks.
            sleep(100).await;
        }
        is_moving.store(false, SeqCst);
    };
    let (visits, ()) = tokio::join!(visits, moves);
    let visits: i64 = visits.iter().sum();

    within(10, "the moves", async || deployment.count("click_moves") == 0).await;
    within(10, "all clicks", async || overview(&admin, "").await["clicks"] == visits).await;
    assert_eq!(checked_total(&admin).await, visits);
    within(60, "the merge", async || deployment.waiting_parcels() == 0).await;
    assert_eq!(checked_total(&admin).await, visits);
    for whose in OWNERS {
        assert_ne!(overview(&admin, whose).await["clicks"], 0, "{whose}");
    }
}

async fn a_long_history_follows_its_link_through_two_moves(deployment: Deployment) {
    let [admin, maker] = furnish(&deployment);
    let at = |quarter: i64| Timestamp::from_second(1_700_000_000 + quarter * 900).unwrap();
    let history: Vec<_> = (0..2000).map(|n| json!({"at": at(n), "clicks": 2})).collect();
    let link = json!({"type": "link", "key": "k", "url": "https://example.com/", "click_history": history});
    let file = format!("{}\n{link}", json!({"type": "snowlink", "version": 1}));
    assert!(
        deployment.feed(&["import", "-", "--owner", "maker"], file.as_bytes()).status.success()
    );
    let node = deployment.start(&[]);
    let (admin, maker) = (node.token(&admin), node.token(&maker));

    let second_move = async {
        within(10, "the first move", async || maker.link("k").await["team"] == "red").await;
        maker.patch("k", json!({"team": "blue"})).await.is(200)
    };
    tokio::join!(maker.patch("k", json!({"team": "red"})), second_move).0.is(200);
    within(60, "the clicks", async || deployment.count("click_moves") == 0).await;
    assert_eq!(checked_total(&admin).await, 4000);
    assert_eq!(overview(&admin, "team=blue").await["clicks"], 4000);

    maker.send("DELETE", "/api/v1/links/k/stats").await.is(204);
    assert_eq!(checked_total(&admin).await, 0);
}

async fn a_purge_lets_a_moved_links_clicks_arrive_first(deployment: Deployment) {
    let [admin, maker] = furnish(&deployment);
    let node = deployment.start(&[]);
    let (admin, maker) = (node.token(&admin), node.token(&maker));
    for key in ["single", "bulk"] {
        maker.create(json!({"url": "example.com", "key": key})).await;
        node.visit(key).await.is(301);
    }
    within(30, "the merge", async || deployment.sql("SELECT sum(clicks) FROM links") == "2").await;

    // What a move to the team red leaves, until its clicks have followed.
    let begin_move = |key: &str| {
        deployment.sql(&format!("UPDATE links SET owner_id = 3 WHERE key = '{key}'"));
        deployment.sql(&format!(
            "INSERT INTO click_moves SELECT id, 0, 2 FROM links WHERE key = '{key}'"
        ));
    };
    begin_move("single");
    maker.send("DELETE", "/api/v1/links/single?purge=true").await.is(204);
    begin_move("bulk");
    maker.bulk(json!({"keys": ["bulk"], "action": "purge"})).await.is(200);
    assert_eq!(overview(&admin, "team=red").await["clicks"], 2);
    assert_eq!(overview(&admin, "owner=maker").await["clicks"], 0);
}

async fn a_move_changes_the_owner_and_nothing_else(deployment: Deployment) {
    let [admin, maker] = furnish(&deployment);
    let node = deployment.start(&[]);
    let (admin, maker) = (node.token(&admin), node.token(&maker));
    let link =
        json!({"url": "https://example.com/", "key": "k", "tags": ["print"], "aliases": ["also"]});
    let mut expected = maker.post("/shorten", link).await.is(201).json();
    let plain = maker.shorten("https://example.org/").await.key();

    assert_eq!(maker.patch("k", json!({"team": null})).await.is(200).json(), expected);
    assert_eq!(admin.patch("k", json!({"team": null})).await.is(200).json(), expected);
    maker.patch("k", json!({"owner": "admin"})).await.is(403);
    let all = json!({"matching": {}, "expect": 2, "action": "move", "team": "red"});
    assert_eq!(maker.bulk(all).await.is(200).json(), json!({"changed": 2}));

    expected["team"] = "red".into();
    expected["owner"] = json!(null);
    assert_eq!(maker.link("also").await, expected);
    assert_eq!(maker.keys("team=red&tag=print").await, ["k"]);
    assert_eq!(maker.keys("tag=print").await, [""; 0]);
    assert_ne!(maker.shorten("https://example.org/").await.is(201).key(), plain);
    node.visit(&plain).await.leads_to("https://example.org/");
}

async fn a_leavers_links_are_handed_over(deployment: Deployment) {
    let [admin, maker] = furnish(&deployment);
    let node = deployment.start(&[]);
    let (admin, maker) = (node.token(&admin).login("admin").await, node.token(&maker));
    maker
        .create_all(["live", "deleted"].map(|key| json!({"url": "example.com", "key": key})))
        .await;
    maker.send("DELETE", "/api/v1/links/deleted").await.is(204);
    node.visit("live").await.is(301);
    within(5, "the click", async || admin.link("live").await["clicks"] == 1).await;

    let disabled = admin.form("/-/users", &[("action", "disable"), ("id", "2")]).await.is(303);
    admin.get(disabled.header("location")).await.says("Hand over 2 links").says("the team blue");

    let notice =
        admin.outcome("/-/users/2", &[("action", "hand-over"), ("destination", "team:red")]).await;
    assert_eq!(notice, "Handed 2 links over to the team red.");
    assert_eq!(admin.keys("team=red&state=deleted").await, ["deleted"]);
    assert_eq!(admin.link("live").await["created_by"], "maker");
    assert_eq!(overview(&admin, "team=red").await["clicks"], 1);

    assert!(!admin.get("/-/links/1").await.says("team:blue").text.contains("user:maker"));
    admin.patch("live", json!({"owner": "maker"})).await.is(200);
    deployment.run(&["user", "hand-over", "maker", "--owner", "admin"]);
    assert_eq!(admin.keys("owner=admin").await, ["live"]);
    assert_eq!(overview(&admin, "owner=admin").await["clicks"], 1);

    let back = deployment.feed(&["user", "hand-over", "admin", "--owner", "maker"], b"");
    assert_eq!(
        String::from_utf8(back.stderr).unwrap(),
        "Moved 1 link.\nmaker is disabled, so only admins can manage these links.\n"
    );
}
