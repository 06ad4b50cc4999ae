//! What a filter cannot judge, and reports on more than is listed or merged at once.

use super::{await_clicks, import, listed, report, start};
use crate::harness::{BROWSER, Deployment, json, within};

on_both_stores!(
    under_referrer_spam_rows_stay_bounded_and_folded_clicks_are_unfilterable,
    clicks_without_combinations_keep_their_figures_and_are_unfilterable,
    a_filter_finds_its_top_links_among_those_with_fewest_clicks,
    a_busy_range_finds_its_top_links_beyond_the_favourites,
    the_busiest_links_and_the_overview_do_not_wait_for_a_long_backlog,
);

async fn under_referrer_spam_rows_stay_bounded_and_folded_clicks_are_unfilterable(
    mut deployment: Deployment,
) {
    deployment.set_clock("2026-03-01 12:00:00");
    let node = start(&deployment);
    let user = node.token(&deployment.user("user"));
    user.create_all(["spammed", "calm"].map(|key| json!({"url": "example.com", "key": key}))).await;
    let visit = |key: &str, host: String, country: &str| {
        (
            format!("/{key}"),
            format!("user-agent: {BROWSER}\r\nreferer: https://{host}/\r\ncountry: {country}"),
        )
    };
    node.flood(7, |_| visit("spammed", "t.co".into(), "DE")).await;
    node.flood(5, |_| visit("calm", "t.co".into(), "DE")).await;
    await_clicks(&user, "stats", 12).await;
    within(30, "the merge", async || deployment.waiting_parcels() == 0).await;
    node.flood(4000, |n| visit("spammed", format!("spam{n}.example"), ["DE", "NP"][n % 2])).await;
    await_clicks(&user, "stats", 4012).await;
    within(30, "the merge", async || deployment.waiting_parcels() == 0).await;

    let judged = async |path: &str| {
        let stats = report(&user, path).await;
        ["clicks", "unfilterable_clicks"].map(|field| stats[field].as_u64().unwrap())
    };
    // A link's day has room for 100 referrers, and an overview's for 300.
    assert_eq!(judged("links/spammed/stats?source=X").await, [7, 3901]);
    assert_eq!(judged("stats?source=X").await, [12, 3701]);
    assert_eq!(judged("links/spammed/stats?country=NP").await, [2000, 0]);
    assert_eq!(judged("links/spammed/stats?key=spammed").await, [4007, 0]);
    assert_eq!(judged("stats?source=X&country=US").await, [0, 0]);
    let in_nepal = report(&user, "links/spammed/stats?country=NP").await;
    let referrers = in_nepal["referrers"].as_array().unwrap();
    assert_eq!(referrers.iter().map(|row| row["clicks"].as_u64().unwrap()).sum::<u64>(), 2000);
    assert_eq!(deployment.count("click_combinations"), 4);
    assert_eq!(deployment.count("click_combinations WHERE length(combinations) > 12000"), 0);

    // The link no longer knows most of its referrers, so the overview cannot tell whose they are.
    user.send("DELETE", "/api/v1/links/spammed/stats").await.is(204);
    assert_eq!(judged("stats?country=DE").await, [5, 0]);
    assert_eq!(judged("stats?country=NP").await, [0, 0]);
    assert_eq!(judged("stats?source=X").await.iter().sum::<u64>(), 5);
}

async fn clicks_without_combinations_keep_their_figures_and_are_unfilterable(
    deployment: Deployment,
) {
    let token = deployment.user("user");
    let history = json!([{"at": "2025-01-01T00:00:00Z", "clicks": 3, "countries": {"NP": 3}}]);
    import(
        &deployment,
        [json!({"key": "k", "url": "https://example.com/", "click_history": history})],
    );
    // As a node of the first release writes it.
    deployment.sql(
        r#"INSERT INTO click_backlog (shard, parcel) VALUES
           (0, '{"visitors":[["t.co","NP","Firefox","Linux","desktop"]],"cells":[[1,1,1930000,0,2]]}')"#,
    );
    let version = || deployment.run(&["export", "--format", "jsonl"]).contains(r#""version":1"#);
    assert!(version());
    let node = start(&deployment);
    let user = node.token(&token).login("user").await;
    node.with("country", "NP").visit("k").await.is(301);
    await_clicks(&user, "stats", 6).await;
    assert!(!version());

    for path in ["stats", "links/k/stats"] {
        assert_eq!(listed(&report(&user, path).await["countries"], "name"), "NP=6");
        let filtered = report(&user, &format!("{path}?country=np")).await;
        assert_eq!([&filtered["clicks"], &filtered["unfilterable_clicks"]], [1, 5]);
    }
    assert_eq!(listed(&report(&user, "links/k/stats").await["keys"], "name"), "k=1 unknown=5");
    let page = user.get("/-/links/1/stats?range=all&country=NP").await.says("Could not be judged");
    assert_eq!(page.between("id=\"unfilterable\">", "<"), "5");
    user.get("/api/v1/stats?country=NP&format=csv").await.says("total,unfilterable,5,");
    user.get("/api/v1/stats?country=%00").await.problem(400, "invalid_field");
}

async fn a_filter_finds_its_top_links_among_those_with_fewest_clicks(deployment: Deployment) {
    let token = deployment.user("user");
    let link = |n: usize| {
        let (country, clicks) = if n < 2100 { ("US", 50 + n % 7) } else { ("NP", n - 2099) };
        let names = ["direct", country, "Firefox", "Linux", "desktop", "", ""];
        let quarter = json!({
            "at": "2025-01-01T00:00:00Z", "clicks": clicks,
            "referrers": {"direct": clicks}, "countries": {country: clicks},
            "combinations": {"names": names, "clicks": [[0, 1, 2, 3, 4, 5, 6, clicks]]},
        });
        json!({"key": format!("k{n}"), "url": "https://example.com/", "title": "=1+1", "click_history": [quarter]})
    };
    import(&deployment, (0..2103).map(link));
    let node = start(&deployment);
    let user = node.token(&token).login("user").await;
    user.send("DELETE", "/api/v1/links/k2101").await.is(204);

    for range in ["", "&from=2025-01-01&to=2025-01-02"] {
        let top =
            &report(&user, &format!("stats?country=NP&source=direct{range}")).await["top_links"];
        assert_eq!(listed(top, "key"), "k2102=3 k2101=2 k2100=1");
        assert_eq!([&top[0]["deleted"], &top[1]["deleted"]], [false, true]);
    }
    let links_in = async |path: &str| {
        let file = user.get(path).await.is(200).text;
        let mut keys: Vec<_> = file.lines().filter(|line| line.starts_with("link,")).collect();
        let rows = keys.len();
        keys.sort_unstable();
        keys.dedup();
        assert_eq!(keys.len(), rows);
        rows
    };
    assert_eq!(links_in("/api/v1/stats?format=csv").await, 10);
    assert_eq!(links_in("/api/v1/stats?format=csv&rows=all").await, 2103);
    assert_eq!(links_in("/-/stats?range=all&format=csv&country=US").await, 2100);
    let row = format!("link,k2101,2,'=1+1,,{}/k2101,deleted\n", node.url);
    user.get("/-/stats?range=all&format=csv").await.says(&row);
    user.get("/-/stats?range=all").await.says("?range=all&#38;links=all#by-link\">All links");
    user.get("/-/stats?range=all&links=all").await.says("These are the 500 with most clicks");
}

async fn a_busy_range_finds_its_top_links_beyond_the_favourites(deployment: Deployment) {
    let token = deployment.user("user");
    // The favourites have their clicks from before the import, and few in the range.
    let link = |n: usize| {
        let history =
            json!([{"at": "2025-01-01T00:00:00Z", "clicks": if n == 600 { 9 } else { 2 }}]);
        let ever = if n == 600 { 9 } else { 100 };
        json!({"key": format!("k{n}"), "url": "https://example.com/", "clicks": ever, "click_history": history})
    };
    import(&deployment, (0..=600).map(link));
    let node = start(&deployment);
    let best = async || {
        let stats = report(&node.token(&token), "stats?from=2025-01-01&to=2025-01-02").await;
        stats["top_links"][0]["key"].clone()
    };
    assert_eq!(best().await, "k600");
    deployment.sql(
        "WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 22000)
         INSERT INTO click_counts SELECT n, 96, 1928544, 1, '' FROM numbers",
    );
    assert_eq!(best().await, "k600");
}

async fn the_busiest_links_and_the_overview_do_not_wait_for_a_long_backlog(deployment: Deployment) {
    let token = deployment.user("user");
    import(
        &deployment,
        (0..200).map(|n| json!({"key": format!("k{n}"), "url": "https://example.com/"})),
    );
    let node = start(&deployment);
    let user = node.token(&token);
    // A parcel that nothing can read stands for a backlog that takes too long to, in a far shard.
    deployment.sql(
        r#"WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 600)
           INSERT INTO click_parcels (backlog, shard, parcel)
           SELECT 3, 9, CASE WHEN n < 500 THEN '{"visitors":[],"cells":[]}' ELSE 'unreadable' END
           FROM numbers ORDER BY n"#,
    );
    let key = |n: usize| if n.is_multiple_of(3) { 77 } else { n % 200 };
    node.flood(600, |n| (format!("/k{}", key(n)), format!("user-agent: {BROWSER}"))).await;

    await_clicks(&user, "stats", 600).await;
    within(10, "the order", async || user.keys("sort=clicks&limit=1").await == ["k77"]).await;
    let best = &report(&user, "stats").await["top_links"][0];
    assert_eq!([&best["key"], &best["clicks"]], [&json!("k77"), &json!(202)]);
    assert_ne!(deployment.count("click_parcels WHERE shard = 0 AND backlog = 3"), 0);
}
