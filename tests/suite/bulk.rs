//! One edit to many links: to named ones, and to all that match.

use crate::harness::browser::Browser;
use crate::harness::{Client, Deployment, Reply, Value, json, within};

on_both_stores!(
    a_bulk_edit_changes_all_or_none,
    all_that_match_are_changed_once_and_only_if_their_number_is_known,
    a_refusal_part_way_names_its_link_and_says_how_far_the_edit_got,
    tags_are_renamed_merged_and_spelt_as_in_use,
);

async fn a_bulk_edit_changes_all_or_none(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create_all(["a", "b", "c"].iter().map(|key| json!({"url": "example.com", "key": key})))
        .await;
    node.create(json!({"url": "example.com", "key": "foreign"})).await;
    let bulk = async |keys: &[&str], action| {
        user.post("/api/v1/links/bulk", json!({"keys": keys, "action": action, "tags": ["t"]}))
            .await
    };
    bulk(&["a", "foreign"], "delete").await.problem(404, "not_found").says("foreign");
    bulk(&["a", "b"], "tag").await.is(200);
    bulk(&["b"], "untag").await.is(200);
    assert_eq!(user.keys("tag=t").await, ["a"]);

    let session = node.login("user").await;
    session.form("/-/links", &[("action", "disable"), ("id", "1"), ("id", "2")]).await.is(303);
    session.form("/-/links", &[("action", "delete"), ("id", "3")]).await.is(303);
    session.form("/-/links", &[("action", "delete")]).await.is(400).says("Select at least one");
    node.visit("b").await.problem(410, "disabled");
    node.visit("c").await.problem(410, "deleted");
}

async fn bulk(user: &Client, body: Value) -> Reply {
    user.post("/api/v1/links/bulk", body).await
}

async fn fill(user: &Client, count: usize) {
    let link = |n| json!({"url": format!("https://old.example/{n}?a=%2f"), "key": format!("k{n}")});
    user.create_all((0..count).map(link)).await;
}

async fn all_that_match_are_changed_once_and_only_if_their_number_is_known(deployment: Deployment) {
    let (node, there) = (deployment.start(&[]), deployment.start(&[]));
    let user = node.token(&deployment.user("user"));
    fill(&user, 1100).await;
    user.create(json!({"url": "https://old.example.org/", "key": "near"})).await;
    node.create(json!({"url": "https://old.example/", "key": "foreign"})).await;
    let edit = async |action, matching: Value, expect| {
        let (from, to) = ("https://old.example/", "https://old.example/v2/");
        let body = json!({"action": action, "matching": matching, "expect": expect, "from": from, "to": to});
        bulk(&user, body).await
    };

    edit("replace", json!({}), 1100).await.problem(409, "conflict").says("1,101 links");
    assert_eq!(edit("replace", json!({}), 1101).await.json(), json!({"changed": 1100}));
    for n in [0, 499, 500, 1099] {
        let target = format!("https://old.example/v2/{n}?a=%2f");
        let location = async || there.visit(&format!("k{n}")).await.header("location").to_owned();
        within(2, "the new target", async || location().await == target).await;
    }
    node.visit("near").await.leads_to("https://old.example.org/");
    node.visit("foreign").await.leads_to("https://old.example/");
    assert_eq!(deployment.count("link_history"), 1100);

    let moved = json!({"target_host": "old.example"});
    assert_eq!(edit("delete", moved, 1100).await.json(), json!({"changed": 1100}));
    assert_eq!(
        edit("purge", json!({"deleted": true}), 1100).await.json(),
        json!({"changed": 1100})
    );
    assert_eq!(
        (deployment.count("links WHERE purged"), deployment.count("link_history")),
        (1100, 0)
    );
    assert_eq!(user.keys("").await, ["near"]);

    for body in [
        json!({"action": "delete", "matching": {}}),
        json!({"action": "delete", "matching": {"tags": "t"}, "expect": 1}),
        json!({"action": "delete", "matching": {}, "expect": 1, "keys": ["near"]}),
        json!({"action": "replace", "keys": ["near"], "from": "https://old.example.org/"}),
    ] {
        bulk(&user, body).await.problem(400, "invalid_field");
    }
    node.visit("near").await.leads_to("https://old.example.org/");
}

async fn a_refusal_part_way_names_its_link_and_says_how_far_the_edit_got(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    fill(&admin, 600).await;
    admin
        .patch("k550", json!({"tags": (0..32).map(|n| n.to_string()).collect::<Vec<_>>()}))
        .await
        .is(200);
    let body = json!({"action": "tag", "tags": ["new"], "matching": {}, "expect": 600});
    bulk(&admin, body).await.is(400).says("“k550”").says("after changing 500 links");
    assert_eq!(deployment.count("link_tags WHERE tag = 'new'"), 500);

    // On a page, a second tap must not start again, and the edit can go on.
    let once = admin.get("/-/links").await.field("once").to_owned();
    let fields =
        [("action", "tag"), ("tags", "page"), ("all", "on"), ("expect", "600"), ("once", &once)];
    let stopped = admin.form("/-/links", &fields).await.is(200).says("500 of 600 are done");
    assert_eq!(admin.form("/-/links", &fields).await.text, stopped.text);
    let progress = stopped.field("progress").replace("&#34;", "\"");
    let rest = [&fields[..4], &[("progress", &progress)]].concat();
    // On a busy machine the first page ends before it reaches the link that refuses.
    admin.form("/-/links", &rest).await.is(200).says("after changing 500 links");
    admin.patch("k550", json!({"tags": []})).await.is(200);
    assert_eq!(admin.outcome("/-/links", &rest).await, "Tagged 600 links.");

    admin.outcome("/-/blocks", &[("action", "add"), ("host", "spam.example")]).await;
    let body =
        json!({"action": "replace", "keys": ["k1"], "from": "old.example", "to": "spam.example"});
    bulk(&admin, body).await.problem(400, "host_blocked").says("“k1”");
}

async fn tags_are_renamed_merged_and_spelt_as_in_use(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    let other = node.token(&deployment.user("other"));
    let link = |key, tags: &[&str]| json!({"url": "example.com", "key": key, "tags": tags});
    user.create_all([
        link("a", &["Spring"]),
        link("b", &["Spring", "spring"]),
        link("c", &["Spring"]),
    ])
    .await;
    other.create(link("theirs", &["Spring", "Private"])).await;
    user.send("DELETE", "/api/v1/links/c").await.is(204);

    let names = [("from", "Spring"), ("to", "spring")];
    let question = user.form("/-/tags", &[names[0], names[1], ("ask", "1")]).await;
    let question = question.says("Merge “Spring” into “spring”?").says("3 links");
    let outcome =
        user.outcome("/-/tags", &[names[0], names[1], ("expect", question.field("expect"))]).await;
    assert_eq!(outcome, "“Spring” is now “spring” on 3 links.");
    user.send("POST", "/api/v1/links/c/restore").await.is(200);

    user.form("/", &[("url", "example.com"), ("key", "d"), ("tags", "SPRING, private")])
        .await
        .is(200);
    assert_eq!(user.keys("tag=spring").await, ["d", "c", "b", "a"]);
    assert_eq!(user.link("b").await["tags"], json!(["spring"]));
    assert_eq!(user.link("d").await["tags"], json!(["private", "spring"]));
    assert_eq!(other.link("theirs").await["tags"], json!(["Private", "Spring"]));
    assert!(!user.get("/-/tags").await.says("4 links").text.contains("Private"));
}

#[tokio::test]
#[ignore = "needs Chromium, Postgres and Redis: tests/run"]
async fn a_long_edit_shows_its_progress_and_goes_on_by_itself() {
    let (browser, deployment) = (Browser::start().await, Deployment::postgres());
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    fill(&user, 700).await;
    // This makes the first stretch longer than a page of progress waits.
    deployment.sql(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
             'BEGIN PERFORM pg_sleep(1.1); RETURN NEW; END';
         CREATE TRIGGER dawdle BEFORE UPDATE ON links FOR EACH ROW WHEN (OLD.id = 1)
         EXECUTE FUNCTION dawdle()",
    );
    let fields = [("action", "disable"), ("all", "on"), ("expect", "700")];
    user.form("/-/links", &fields).await.is(200).says("500 of 700 are done");

    browser.log_in(&node.url, "user").await;
    browser.click("[data-select-all]").await;
    assert_eq!(browser.text("#selected").await, "50 selected");
    browser.click(".bulk [name=all]").await;
    assert_eq!(browser.text("#selected").await, "700 links selected");
    browser.press("Delete").await;
    user.create(json!({"url": "example.com/late"})).await;
    browser.press("Delete 700 links").await;
    assert!(browser.text("[role=alert]").await.contains("701 links now"));
    browser.press("Delete 701 links").await;
    assert_eq!(browser.text("#notice").await, "Deleted 701 links.");
    assert_eq!(user.keys("").await, [""; 0]);
}
