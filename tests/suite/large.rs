//! Answers that are too large to hold at once are the same as if they had been.

use jiff::Timestamp;

use crate::harness::{Client, Deployment, Value, json};
use crate::transfer::lines_of;

on_both_stores!(
    a_page_of_long_links_is_whole_in_the_api_and_goes_on_in_the_dashboard,
    a_link_with_a_long_past_is_exported_whole,
    a_bulk_edit_of_too_many_keys_is_refused,
);

fn long_url(number: usize) -> String {
    format!("https://example.com/{number}/{}", "x".repeat(32_000))
}

fn import(deployment: &Deployment, links: &[Value]) {
    let header = json!({"type": "snowlink", "version": 1});
    let file: String = [header].iter().chain(links).map(|line| format!("{line}\n")).collect();
    let imported = deployment.feed(&["import", "-", "--owner", "user"], file.as_bytes());
    assert!(imported.status.success(), "{imported:?}");
}

/// The row numbers on each page of the dashboard's list.
async fn pages_of(user: &Client) -> Vec<Vec<String>> {
    let mut pages = Vec::new();
    let mut query = Some("limit=100".to_owned());
    while let Some(next) = query {
        let page = user.get(&format!("/-/links?{next}")).await.is(200).text;
        let rows = page.split("name=\"id\" value=\"").skip(1);
        pages.push(rows.map(|rest| rest.split('"').next().unwrap().to_owned()).collect());
        let cursors = page.split("cursor=").skip(1).map(|rest| rest.split('"').next().unwrap());
        let unseen = cursors.map(|cursor| format!("limit=100&cursor={cursor}"));
        query = unseen.filter(|query| *query != next).last();
    }
    pages
}

async fn a_page_of_long_links_is_whole_in_the_api_and_goes_on_in_the_dashboard(
    deployment: Deployment,
) {
    let token = deployment.user("user");
    let keys: Vec<_> = (0..150).map(|n| format!("k{n}")).collect();
    let link = |(n, key)| json!({"type": "link", "key": key, "url": long_url(n)});
    import(&deployment, &keys.iter().enumerate().map(link).collect::<Vec<_>>());
    let node = deployment.start(&[]);
    let user = node.token(&token).login("user").await;

    assert_eq!(user.keys("sort=oldest&limit=1000").await, keys);
    let page = user.get("/api/v1/links?sort=oldest&limit=140").await.json();
    assert_eq!(page["links"][139]["url"], long_url(139));
    let cursor = page["next_cursor"].as_str().unwrap();
    assert_eq!(user.keys(&format!("sort=oldest&cursor={cursor}")).await, keys[140..]);

    let edit = json!({"keys": keys, "action": "tag", "tags": ["all"]});
    let edited = user.post("/api/v1/links/bulk", edit).await.is(200).json();
    let tags: Vec<_> =
        edited["links"].as_array().unwrap().iter().map(|link| &link["tags"]).collect();
    assert_eq!(tags, [&json!(["all"]); 150]);
    assert_eq!(user.get("/api/v1/export").await.text.lines().count(), 151);

    let pages = pages_of(&user).await;
    assert!(pages[0].len() < 100);
    assert_eq!(pages.concat(), (1..=150).rev().map(|id| id.to_string()).collect::<Vec<_>>());
}

async fn a_link_with_a_long_past_is_exported_whole(deployment: Deployment) {
    let token = deployment.user("user");
    let at = |n: usize| Timestamp::from_second(1_700_000_100 + 900 * i64::try_from(n).unwrap());
    let past = |n| json!({"url": long_url(n), "replaced_at": at(n).unwrap()});
    let clicks = |n| {
        let names = json!({"unknown": 2});
        json!({"at": at(n).unwrap(), "clicks": 2, "referrers": names, "countries": names,
               "browsers": names, "systems": names, "devices": names})
    };
    let history: Value = (0..70).map(past).collect();
    let click_history: Value = (0..1200).map(clicks).collect();
    let link = |key| json!({"type": "link", "key": key, "url": "https://example.com/"});
    let mut links = ["before", "edited", "busy", "after"].map(link);
    links[1]["history"] = history.clone();
    links[2]["click_history"] = click_history.clone();
    links[2]["clicks"] = 2407.into();
    import(&deployment, &links);

    let export = deployment.run(&["export", "--format", "jsonl"]);
    let exported = lines_of(&export, "link");
    assert_eq!(exported.len(), 4);
    assert!(exported[1]["history"] == history && exported[2]["click_history"] == click_history);
    assert_eq!((&exported[2]["clicks"], &exported[3]["key"]), (&json!(2407), &json!("after")));

    let copy = Deployment::sqlite();
    assert!(copy.feed(&["import", "-"], export.as_bytes()).status.success());
    let node = copy.start(&[]);
    let user = node.token(&token);
    assert!(user.get("/api/v1/links/edited/history").await.json()["history"] == history);
    assert_eq!(user.get("/api/v1/links/busy/stats").await.json()["imported_clicks"], 7);
}

async fn a_bulk_edit_of_too_many_keys_is_refused(deployment: Deployment) {
    let token = deployment.user("user");
    deployment.feed(&["import", "-", "--owner", "user"], b"key,url\nk,example.com");
    deployment.sql(
        "WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 60000)
         INSERT INTO link_keys (domain_id, key, link_id, origin, retired)
         SELECT 0, 'k' || n, 1, 'generated', TRUE FROM counted",
    );
    let node = deployment.start(&[]);
    let edit = json!({"keys": ["k"], "action": "disable"});
    let refusal = node.token(&token).post("/api/v1/links/bulk", edit).await;
    refusal.problem(400, "invalid_field").says("60001 keys");
    node.visit("k").await.is(301);
}
