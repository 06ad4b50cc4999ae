//! The list's filters, its count and its pages, and what a search forgives.

use crate::harness::{Client, Deployment, Reply, json, within};

on_both_stores!(
    each_filter_finds_and_counts_its_links_in_reach_of_a_scan_and_beyond,
    the_page_counts_exactly_up_to_ten_thousand,
    a_short_url_finds_exactly_its_link,
    a_search_ignores_accents_and_quotes_and_looks_inside_unspaced_text,
    previous_and_next_agree_and_an_emptied_page_gives_way,
);

/// So many newer links that only an index finds the older ones.
async fn bury(user: &Client) {
    user.create_all((0..4100).map(|n| json!({"url": "filler.test", "key": format!("f{n}")}))).await;
}

async fn each_filter_finds_and_counts_its_links_in_reach_of_a_scan_and_beyond(
    deployment: Deployment,
) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    admin
        .outcome("/-/domains", &[("action", "add"), ("host", "go.example"), ("keys", "own")])
        .await;
    let links = [
        json!({"key": "open", "url": "https://shop.example/a?b=1", "tags": ["t"]}),
        json!({"key": "soon", "url": "https://eu.shop.example:8443/", "starts_at": "2999-01-01T00:00:00Z"}),
        json!({"key": "past", "url": "https://myshop.example/", "expires_at": "2020-01-01T00:00:00Z"}),
        json!({"key": "spent", "url": "https://a.example/shop.example/", "max_clicks": 1}),
        json!({"key": "off", "url": "mailto:a@shop.example", "disabled": true, "tags": ["t"]}),
        json!({"key": "moved", "url": "https://shop.example.org/", "domain": "go.example"}),
        json!({"key": "spam", "url": "https://www.spam.example/", "tags": ["t"]}),
        json!({"key": "gone", "url": "https://shop.example/", "tags": ["t"]}),
    ];
    admin.create_all(links).await;
    admin.visit("spent").await.is(301);
    admin.send("DELETE", "/api/v1/links/gone").await.is(204);
    admin.outcome("/-/blocks", &[("action", "add"), ("host", "spam.example")]).await;

    let total = async |query: &str| {
        admin.get(&format!("/api/v1/links?count=true&limit=1&{query}")).await.json()["total"]
            .clone()
    };
    let check = async || {
        for (query, keys) in [
            ("state=active&tag=t", &["open"][..]),
            ("state=scheduled", &["soon"]),
            ("state=expired", &["past"]),
            ("state=used_up", &["spent"]),
            ("state=disabled", &["off"]),
            ("state=deleted&tag=t", &["gone"]),
            ("domain=go.example", &["moved"]),
            ("domain=&q=shop+org", &[]),
            ("target_host=shop.example", &["soon", "open"]),
            ("target_host=https://EU.shop.example/x", &["soon"]),
            ("url=https://shop.example/a?b=1", &["open"]),
            ("url=https://shop.example/a", &[]),
        ] {
            assert_eq!(admin.keys(query).await, keys, "{query}");
            assert_eq!(total(query).await, keys.len(), "{query}");
        }
    };
    check().await;
    bury(&admin).await;
    check().await;
    assert_eq!(total("state=active").await, 4102);
    assert_eq!(admin.get("/api/v1/links").await.json().get("total"), None);
    admin.get("/-/links?target_host=filler.test").await.says(">4,100 links<");
    for query in
        ["state=broken", "state=active&deleted=true", "domain=unknown.example", "target_host=a+b"]
    {
        let refusal = admin.get(&format!("/api/v1/links?{query}")).await.is(400);
        refusal.says(query.split('=').next().unwrap());
    }
}

async fn the_page_counts_exactly_up_to_ten_thousand(deployment: Deployment) {
    let token = deployment.user("ana");
    // "winter" is on 10,001 links but on few of the newest, and "frost" is often only a word's start.
    let rows = (0..12_701).map(|n| match n {
        9701.. if n % 10 != 0 => format!("k{n},https://other.test/,,"),
        0..5000 => format!("k{n},https://snow.test/,Winter frost,cold"),
        _ => format!("k{n},https://snow.test/,Winter frosty,cold"),
    });
    let file = deployment.path("links.csv");
    let rows: Vec<_> = rows.collect();
    std::fs::write(&file, format!("key,url,title,tags\n{}", rows.join("\n"))).unwrap();
    deployment.run(&["import", file.to_str().unwrap(), "--owner", "ana"]);
    let node = deployment.start(&[]);
    let ana = node.token(&token).login("ana").await;

    let each_says = async |count| {
        for query in ["q=winter", "q=wint", "q=frost", "tag=cold", "target_host=snow.test"] {
            ana.get(&format!("/-/links?{query}")).await.says(count);
        }
    };
    each_says(">More than 10,000 links<").await;
    ana.send("DELETE", "/api/v1/links/k0").await.is(204);
    each_says(">10,000 links<").await;
    ana.get("/-/links?state=active").await.says(">More than 10,000 links<");
    ana.get("/-/links?q=other").await.says(">2,700 links<");

    let ben = node.token(&deployment.user("ben"));
    assert_eq!(ben.get("/api/v1/links?count=true&tag=cold").await.json()["total"], 0);
    // One more match that is someone else's does not take Ana past the limit.
    ben.create(json!({"url": "https://snow.test/", "title": "Winter frost", "tags": ["cold"]}))
        .await;
    each_says(">10,000 links<").await;
}

async fn a_short_url_finds_exactly_its_link(deployment: Deployment) {
    let node = deployment.start(&["--base-url", "https://s.example"]);
    let user = node.token(&deployment.user("user"));
    user.create(json!({"url": "example.com", "key": "docs", "aliases": ["manual"]})).await;
    let near = |n| json!({"url": format!("example.com/docs/{n}"), "key": format!("docs-{n}")});
    user.create_all((0..99).map(near)).await;
    for pasted in [
        "https://s.example/docs",
        "s.example/docs",
        "/docs",
        "+s.example/Manual.",
        "/docs%2B",
        "/docs?x=1",
    ] {
        assert_eq!(user.keys(&format!("q={pasted}")).await, ["docs"], "{pasted}");
    }
    assert_eq!(user.keys("q=docs&limit=200").await.len(), 100);
    let other = node.token(&deployment.user("other"));
    assert_eq!(other.keys("q=https://s.example/docs").await, [""; 0]);
}

async fn a_search_ignores_accents_and_quotes_and_looks_inside_unspaced_text(
    deployment: Deployment,
) {
    let token = deployment.user("user");
    let node = deployment.start(&[]);
    let user = node.token(&token);
    let titles = [("k1", "Café “Zur Post”"), ("k2", "İstanbul’da"), ("k3", "春の東京観光ガイド")];
    user.create_all(
        titles.map(|(key, title)| json!({"url": "example.com", "key": key, "title": title})),
    )
    .await;
    let check = async || {
        for (query, key) in [
            ("cafe", "k1"),
            ("\"zur+post\"", "k1"),
            ("istanbul", "k2"),
            ("観光", "k3"),
            ("京", "k3"),
        ] {
            assert_eq!(user.keys(&format!("q={query}")).await, [key], "{query}");
        }
        assert_eq!(user.keys("q=京都").await, [""; 0]);
    };
    check().await;

    // As an earlier release leaves them.
    deployment.sql("UPDATE links SET loose_words = NULL");
    bury(&user).await;
    within(15, "the upkeep", async || deployment.count("links_without_loose_words") == 0).await;
    if deployment.sqlite_file().is_some() {
        let indexed = "link_loose_words WHERE link_loose_words MATCH 'cafe'";
        within(15, "the word index", async || deployment.count(indexed) == 1).await;
    }
    check().await;
    user.patch("k1", json!({"title": "Crème"})).await.is(200);
    assert_eq!(
        (user.keys("q=cafe").await, user.keys("q=creme").await),
        (vec![], vec!["k1".into()])
    );
}

fn ids_on(page: &Reply) -> Vec<&str> {
    let rows = page.text.split("name=\"id\" value=\"").skip(1);
    rows.map(|rest| rest.split('"').next().unwrap()).collect()
}

fn address(page: &Reply, relation: &str) -> String {
    page.between(&format!("rel=\"{relation}\" href=\""), "\"").replace("&#38;", "&")
}

async fn previous_and_next_agree_and_an_emptied_page_gives_way(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    user.create_all(
        (1..=5).map(|n| json!({"url": "example.com", "key": format!("k{n}"), "tags": ["t"]})),
    )
    .await;
    let first = user.get("/-/links?tag=t&limit=2").await.says(">5 links<");
    let second = user.get(&address(&first, "next")).await;
    let last_address = address(&second, "next");
    let last = user.get(&last_address).await.says(">5 links<");
    assert_eq!([&first, &second, &last].map(ids_on), [vec!["5", "4"], vec!["3", "2"], vec!["1"]]);
    assert!(!first.text.contains("rel=\"prev\"") && !last.text.contains("rel=\"next\""));
    assert_eq!(ids_on(&user.get(&address(&last, "prev")).await), ["3", "2"]);
    assert_eq!(ids_on(&user.get(&address(&second, "prev")).await), ["5", "4"]);

    let after = user.form(&last_address, &[("action", "delete"), ("id", "1")]).await.is(303);
    assert_eq!(ids_on(&user.get(after.header("location")).await), ["3", "2"]);

    let deleted = user.get("/-/links?deleted=true").await;
    let by_tag = deleted.between("class=\"badge tag\" href=\"", "\"").replace("&#38;", "&");
    assert_eq!(ids_on(&user.get(&by_tag).await), ["1"]);
}
