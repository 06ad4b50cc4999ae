//! What a link's options do to a visit.

use std::time::Duration;

use jiff::Timestamp;

use crate::harness::{Client, Deployment, at_once, json, sleep, within};

on_both_stores!(
    start_and_expiry_are_exact_from_any_cache,
    a_cap_lets_exactly_that_many_through_two_nodes,
    only_people_use_a_capped_links_clicks,
    a_password_guards_the_target,
);

const TARGET: &str = "https://example.com/hidden";

async fn start_and_expiry_are_exact_from_any_cache(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&["--memory-cache", "0"])];
    let user = nodes[0].token(&deployment.user("user"));
    let start = Timestamp::now() + Duration::from_millis(1500);
    let end = start + Duration::from_secs(1);
    let key = user.create(json!({"url": TARGET, "starts_at": start, "expires_at": end})).await;
    let due = |time: Timestamp| {
        [start, end].iter().filter(|edge| edge.as_millisecond() <= time.as_millisecond()).count()
    };
    let mut seen = [false; 3];
    while !seen[2] {
        for node in &nodes {
            let (before, status, after) =
                (Timestamp::now(), node.visit(&key).await.status, Timestamp::now());
            let phase = [404, 301, 410].iter().position(|&expected| expected == status).unwrap();
            assert!((due(before)..=due(after)).contains(&phase), "{status} at {before}");
            seen[phase] = true;
        }
        sleep(10).await;
    }
    assert_eq!(seen, [true; 3]);
    user.patch(&key, json!({"expires_at": null})).await.is(200);
    nodes[0].visit(&key).await.leads_to(TARGET);
}

async fn a_cap_lets_exactly_that_many_through_two_nodes(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let user = nodes[0].token(&deployment.user("user"));
    let key = user.create(json!({"url": TARGET, "max_clicks": 10})).await;
    let rush = async || {
        let statuses = at_once(100, 100, async |n| nodes[n % 2].visit(&key).await.status).await;
        assert!(statuses.iter().all(|status| [301, 410].contains(status)), "{statuses:?}");
        statuses.iter().filter(|&&status| status == 301).count()
    };
    assert_eq!(rush().await, 10);
    within(2, "the count", async || user.link(&key).await["clicks"] == 10).await;
    user.patch(&key, json!({"max_clicks": 13})).await.is(200);
    assert_eq!(rush().await, 3);
}

/// Every way to look at a link without being a person who clicks it.
async fn nothing_gives_the_target_away(node: &Client, key: &str) {
    let replies = [
        node.with("user-agent", "WhatsApp/2.23.20.0").visit(key).await,
        node.with("purpose", "prefetch").visit(key).await,
        node.send("HEAD", &format!("/{key}")).await,
        node.visit(&format!("{key}+")).await,
        node.get(&format!("/-/qr?key={key}")).await,
    ];
    node.with("sec-purpose", "prefetch;prerender").visit(key).await.is(503);
    for reply in replies {
        assert_eq!((reply.status, reply.header("cache-control")), (200, "no-store"));
        assert!(!format!("{:?}{}", reply.headers, reply.text).contains("example.com"), "{reply:?}");
    }
}

async fn only_people_use_a_capped_links_clicks(deployment: Deployment) {
    let node = deployment.start(&[]);
    let key = node.create(json!({"url": TARGET, "max_clicks": 2, "redirect_status": 308})).await;
    nothing_gives_the_target_away(&node, &key).await;
    assert_eq!(node.visit(&key).await.is(308).header("cache-control"), "no-store");

    let mistaken = node.with("user-agent", "curl/8.5.0");
    mistaken.visit(&key).await.is(200).says("Go on</button>");
    assert_eq!(mistaken.send("POST", &format!("/{key}")).await.is(303).header("location"), TARGET);
    node.visit(&key).await.problem(410, "used_up");
    mistaken.visit(&key).await.problem(410, "used_up");
    mistaken.send("POST", &format!("/{key}")).await.problem(410, "used_up");
}

async fn a_password_guards_the_target(deployment: Deployment) {
    let node = deployment.start(&[]);
    let fields = json!({"url": TARGET, "password": "sésame", "redirect_status": 307, "forward_query": true, "max_clicks": 8});
    let key = node.create(fields).await;
    nothing_gives_the_target_away(&node, &key).await;
    let page = node.visit(&key).await.is(200).says("type=\"password\"");
    assert!(!page.header("content-security-policy").contains("form-action"));

    let guess = async |password| node.form(&format!("/{key}?a=1"), &[("password", password)]).await;
    guess("wrong").await.is(403).says("not the password");
    // Right answers are not throttled, and a wrong one used no click.
    for reply in at_once(7, 7, async |_| guess("se\u{301}same").await).await {
        assert_eq!(
            (reply.status, reply.header("location")),
            (303, "https://example.com/hidden?a=1")
        );
        assert_eq!(reply.header("cache-control"), "no-store");
    }
    for _ in 0..14 {
        guess("wrong").await.is(403);
    }
    assert_ne!(guess("sésame").await.is(429).header("retry-after"), "");
}

#[tokio::test]
async fn a_query_is_forwarded_raw_and_only_if_asked_for() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let url = "https://example.com/?own=a%2fb#part";
    let key = node.create(json!({"url": url, "forward_query": true, "redirect_status": 302})).await;
    let reply = node.visit(&format!("{key}?x=1+2%2B&flag")).await.is(302);
    assert_eq!(reply.header("location"), "https://example.com/?own=a%2fb&x=1+2%2B&flag#part");
    node.visit(&format!("{}?x=1", node.shorten(url).await.key())).await.leads_to(url);
}

#[tokio::test]
async fn the_form_sets_every_option_in_the_viewers_zone() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    let mut form = vec![
        ("url", "example.com"),
        ("key", "k"),
        ("title", "Sale"),
        ("tags", "b, a"),
        ("aliases", "x,y"),
        ("tz", "Asia/Kathmandu"),
        ("starts_at", "2030-01-01T05:45"),
        ("expires_at", "2030-01-02T00:00:07"),
        ("max_clicks", "3"),
        ("password", "pw"),
        ("redirect_status", "302"),
        ("forward_query", "on"),
        ("disabled", "on"),
    ];
    user.form("/", &form).await.is(200);
    let expected = json!({
        "title": "Sale", "tags": ["a", "b"], "aliases": ["x", "y"], "starts_at": "2030-01-01T00:00:00Z",
        "expires_at": "2030-01-01T18:15:07Z", "max_clicks": 3, "has_password": true, "redirect_status": 302,
        "forward_query": true, "disabled": true,
    });
    let mut link = user.link("k").await;
    expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&link[field], value));

    form.retain(|(name, _)| !["password", "disabled", "max_clicks"].contains(name));
    form.push(("action", "save"));
    user.form("/-/links/1", &form).await.is(303);
    (link["disabled"], link["max_clicks"]) = (json!(false), json!(null));
    assert_eq!(user.link("k").await, link, "an empty password field keeps the password");
    form.push(("no_password", "on"));
    user.form("/-/links/1", &form).await.is(303);
    assert_eq!(user.link("k").await["has_password"], false);
}
