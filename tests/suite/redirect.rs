//! Finding the link that a path means.

use crate::harness::{Deployment, json, within};

on_both_stores!(
    a_lookup_forgives_but_the_exact_key_wins,
    space_invisible_characters_and_any_punctuation_are_forgiven,
    keys_that_look_alike_each_keep_their_own_visitors,
    a_new_link_ends_a_remembered_miss
);

async fn a_lookup_forgives_but_the_exact_key_wins(deployment: Deployment) {
    let node = deployment.start(&["--id-scheme", "snowflake64", "--key-order", "plain"]);
    let admin = node.token(&deployment.user("admin"));
    for key in ["Spring", "büro/2", "🎉", "api", "gone"] {
        admin
            .create(json!({"url": format!("https://example.com/{}", key.len()), "key": key}))
            .await;
    }
    for (path, length) in [
        ("Spring", 6),
        ("sPRING", 6),
        ("Spring/", 6),
        ("spring).", 6),
        ("Spring%22,", 6),
        ("Spring?dropped=1", 6),
        ("b%C3%BCro/2", 7),
        ("bu%CC%88ro%2F2", 7),
        ("B%C3%9CRO/2!", 7),
        ("%F0%9F%8E%89", 4),
        ("api", 3),
    ] {
        node.visit(path).await.leads_to(&format!("https://example.com/{length}"));
    }
    let generated = node.shorten("https://example.com/generated").await.key();
    node.visit(&format!("{generated}.")).await.leads_to("https://example.com/generated");
    let swapped: String = generated
        .chars()
        .map(|c| if c.is_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() })
        .collect();
    for path in [&swapped, "Sprin", "%2553pring", "%00", "%FF", "...", "+", &"x".repeat(5000)] {
        node.visit(path).await.problem(404, "not_found");
    }

    // A tombstone is an exact key too: it does not let a near match through.
    admin.send("DELETE", "/api/v1/links/gone").await.is(204);
    node.visit("gone").await.problem(410, "deleted");
    node.visit("GONE.").await.problem(410, "deleted");
    node.visit("spring+").await.is(200).says("https://example.com/6");
}

async fn space_invisible_characters_and_any_punctuation_are_forgiven(deployment: Deployment) {
    let node = deployment.start(&["--id-scheme", "snowflake64", "--key-order", "plain"]);
    let cases: [(&str, &[&str]); 6] = [
        ("menu", &["menu%20", "menu。", "MENU%C2%A0", "menu”.", "menu؟", "menu%3E", "menu%3F"]),
        ("card", &["card%E2%80%8B", "%E2%80%8Ecard", "Ca%C2%ADrd।"]),
        ("❤️", &["❤", "❤%EF%B8%8E", "❤！"]),
        ("☀", &["☀️"]),
        ("İzmir", &["İZMİR", "izmir", "IZMIR."]),
        ("ılık", &["ILIK"]),
    ];
    for (number, (key, paths)) in cases.into_iter().enumerate() {
        let url = format!("https://example.com/{number}");
        node.create(json!({"url": url, "key": key})).await;
        for path in paths {
            node.visit(path).await.leads_to(&url);
        }
    }
    for path in ["menu+", "menu。+", "MENU+%20"] {
        node.visit(path).await.is(200).says("https://example.com/0");
    }
    for path in ["menu-", "menu_", "me%20nu", "menu。x", "%20", "%E2%80%8B"] {
        node.visit(path).await.problem(404, "not_found");
    }

    let generated = node.shorten("https://example.com/generated").await.key();
    for path in [format!("{generated}%20"), format!("%E2%80%8B{generated}。")] {
        node.visit(&path).await.leads_to("https://example.com/generated");
    }
    let cased = [generated.to_uppercase(), generated.to_lowercase()];
    let other_case = cased.iter().find(|key| **key != generated).unwrap();
    node.visit(&format!("{other_case}。")).await.is(404);
}

async fn keys_that_look_alike_each_keep_their_own_visitors(deployment: Deployment) {
    let keys = ["❤", "❤️", "İzmir", "izmir", "menu", "menu。", "ab", "AB", "c++"];
    let url = |key| format!("https://example.com/{}", keys.iter().position(|k| *k == key).unwrap());
    let rows = keys.map(|key| format!("{key},{}\n", url(key))).concat();
    assert!(
        deployment.feed(&["import", "-"], format!("key,url\n{rows}").as_bytes()).status.success()
    );
    let node = deployment.start(&[]);
    for key in keys {
        node.visit(key).await.leads_to(&url(key));
    }
    let near_misses = [
        ("❤️.", "❤️"),
        ("❤%20", "❤"),
        ("İZMIR", "İzmir"),
        ("IZMIR", "izmir"),
        ("MENU。", "menu。"),
        ("menu。%20", "menu。"),
        ("menu、", "menu"),
        ("AB%20", "AB"),
        ("C++%20", "c++"),
    ];
    for (path, key) in near_misses {
        node.visit(path).await.leads_to(&url(key));
    }
    for path in ["İZMİR", "Ab", "Ab%20", "c"] {
        node.visit(path).await.is(404);
    }
}

async fn a_new_link_ends_a_remembered_miss(deployment: Deployment) {
    let (here, there) = (deployment.start(&[]), deployment.start(&[]));
    here.visit("soon").await.is(404);
    there.visit("soon").await.is(404);
    here.create(json!({"url": "https://example.com/", "key": "soon"})).await;
    here.visit("soon").await.is(301);
    within(1, "the link on the other node", async || there.visit("soon").await.status == 301).await;
}

#[tokio::test]
async fn errors_are_pages_for_browsers_and_problems_for_programs() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let page = node
        .with("accept", "text/html,*/*")
        .visit("nothing")
        .await
        .is(404)
        .says("<h1>Nothing here");
    assert_eq!(page.header("cache-control"), "no-store");
    assert!(page.header("content-security-policy").starts_with("default-src 'none'"));
    node.get("/api/v2/links").await.problem(404, "not_found");
    assert_eq!(
        node.get("/shorten").await.problem(405, "method_not_allowed").header("allow"),
        "POST"
    );
    assert_eq!(node.send("PUT", "/abc").await.is(405).header("allow"), "GET, POST, HEAD");
}

#[tokio::test]
async fn a_redirect_is_cached_no_longer_than_its_link_allows() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&["--redirect-max-age", "3600"]);
    let caching = async |mut fields: serde_json::Value| {
        fields["url"] = "https://example.com/".into();
        node.visit(&node.create(fields).await).await.is(301).header("cache-control").to_owned()
    };
    assert_eq!(caching(json!({})).await, "private, max-age=3600");
    assert_eq!(caching(json!({"max_clicks": 5})).await, "no-store");
    let soon = jiff::Timestamp::now() + std::time::Duration::from_secs(100);
    let seconds: u32 =
        caching(json!({"expires_at": soon})).await.rsplit('=').next().unwrap().parse().unwrap();
    assert!((80..100).contains(&seconds), "{seconds}");
}
