//! How a split divides visitors.

use super::{BEHIND_A_PROXY, IPHONE, site};
use crate::harness::{Client, Deployment, at_once, json};

const VISITORS: usize = 10_000;

async fn targets(node: &Client, key: &str) -> Vec<String> {
    let visit = |number: usize| {
        // Visitors share addresses, as behind a router, and user agents.
        let address = format!("10.0.{}.{}", number / 4 / 256, number / 4 % 256);
        let headers = format!("x-forwarded-for: {address}\r\nuser-agent: {IPHONE} {}", number % 4);
        (format!("/{key}"), headers)
    };
    node.flood_locations(VISITORS, visit).await
}

fn percent(count: usize) -> f64 {
    100.0 * count as f64 / VISITORS as f64
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn visitors_divide_by_percent_and_keep_their_target_on_any_node() {
    let deployment = Deployment::postgres();
    let token = deployment.user("user");
    // The hash is keyed by this, so the figures are the same on every run.
    deployment.sql("UPDATE install SET key_secret = 'a fixed secret'");
    let nodes = [deployment.start(&BEHIND_A_PROXY), deployment.start(&BEHIND_A_PROXY)];
    let split = json!([{"url": site("b"), "percent": 50}, {"url": site("c"), "percent": 15}]);
    for key in ["one", "two"] {
        nodes[0].token(&token).create(json!({"url": site("a"), "key": key, "split": split})).await;
    }

    let visits = [(0, "one"), (1, "one"), (1, "two")];
    let got = at_once(3, 3, async |run| targets(&nodes[visits[run].0], visits[run].1).await).await;
    assert!(got[0] == got[1], "the nodes differ");
    for (name, expected) in [("a", 35.0), ("b", 50.0), ("c", 15.0)] {
        let share = percent(got[0].iter().filter(|url| **url == site(name)).count());
        assert!((share - expected).abs() <= 2.0, "{name} has {share}%");
    }
    let pairs = got[0].iter().zip(&got[2]);
    let in_both = percent(pairs.filter(|(one, two)| **one == site("b") && one == two).count());
    assert!((in_both - 25.0).abs() <= 2.0, "{in_both}% get b from both links");

    let reply = nodes[0].visit("one").await.is(301);
    assert_eq!((reply.header("cache-control"), reply.header("set-cookie")), ("no-store", ""));
}
