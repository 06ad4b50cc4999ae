//! The list of the unknown keys that people ask for.

use super::{report, start};
use crate::harness::{Client, Deployment, Value, at_once, json, within};

on_both_stores!(
    a_misprinted_key_is_listed_and_made_a_link,
    scanners_and_floods_do_not_grow_the_list
);

async fn missed(admin: &Client) -> String {
    let misses = report(admin, "misses").await;
    let entry = |miss: &Value| format!("{}={}", miss["key"].as_str().unwrap(), miss["visits"]);
    misses["misses"].as_array().unwrap().iter().map(entry).collect::<Vec<_>>().join(" ")
}

async fn a_misprinted_key_is_listed_and_made_a_link(deployment: Deployment) {
    let nodes = [start(&deployment), start(&deployment)];
    let admin = nodes[0].token(&deployment.user("admin")).login("admin").await;
    admin
        .form("/-/domains", &[("action", "add"), ("host", "go.example"), ("keys", "own")])
        .await
        .is(303);
    let printed = nodes[0].with("host", "go.example");
    for (visitor, key) in [
        (&printed, "sumer"),
        (&printed, "sumer"),
        (&printed, "sumer"),
        (&nodes[0], "men%C3%BC"),
        (&nodes[1], "men%C3%BC"),
        (&nodes[1], "Lunch"),
    ] {
        visitor.visit(key).await.is(404);
    }
    within(5, "the misses", async || missed(&admin).await == "sumer=3 menü=2 Lunch=1").await;
    assert_eq!(report(&admin, "misses").await["misses"][0]["domain"], "go.example");

    let make = |url| [("action", "make"), ("key", "sumer"), ("domain", "go.example"), ("url", url)];
    admin.form("/-/misses", &make("no link")).await.is(400).says("value=\"no link\"");
    assert_eq!(
        admin.outcome("/-/misses", &make("example.com/summer")).await,
        "sumer is a link now."
    );
    printed.visit("sumer").await.leads_to("https://example.com/summer");
    admin.outcome("/-/misses", &[("action", "dismiss"), ("key", "menü"), ("domain", "")]).await;
    admin.create(json!({"url": "example.com", "key": "lunch"})).await;
    let meant = format!("{}/lunch", admin.url);
    let misprint =
        |domain| [("action", "make"), ("key", "lnuch"), ("domain", domain), ("url", &meant)];
    admin.form("/-/misses", &misprint("go.example")).await.is(400).says("on another domain");
    assert_eq!(admin.outcome("/-/misses", &misprint("")).await, "lnuch is an alias of lunch now.");
    within(5, "the empty list", async || missed(&admin).await.is_empty()).await;
}

async fn scanners_and_floods_do_not_grow_the_list(deployment: Deployment) {
    let node = start(&deployment);
    let admin = node.token(&deployment.user("admin"));
    for key in ["wp-login.php", ".env", "%3Cscript%3E", &"long".repeat(40)] {
        node.visit(key).await.is(404);
    }
    node.with("user-agent", "curl/8.5.0").visit("by-a-program").await.is(404);
    node.send("HEAD", "/only-looked-at").await.is(404);
    node.visit("first").await.is(404);
    within(5, "the miss", async || missed(&admin).await == "first=1").await;

    deployment.sql(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 999)
         INSERT INTO misses SELECT 0, 'old' || n, 5, visited_at - 1000 FROM numbers, misses",
    );
    at_once(3000, 8, async |n| {
        let key = if n % 100 == 0 { "poster".into() } else { format!("random{}", n / 2) };
        let address = if key == "poster" { "192.0.2.1" } else { "192.0.2.2" };
        node.with("x-forwarded-for", address).visit(&key).await.is(404);
    })
    .await;
    within(5, "the poster", async || missed(&admin).await.starts_with("poster=30 ")).await;
    assert!(deployment.count("misses") <= 1000);
}
