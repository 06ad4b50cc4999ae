//! Every click is counted once, and reports add up.

use nix::sys::signal::Signal;

use crate::harness::process::Process;
use crate::harness::servers::PostgresServer;
use crate::harness::{
    BROWSER, Client, Deployment, Lock, Node, Value, at_once, json, provided, sleep, within,
};
use crate::transfer::lines_of;

on_both_stores!(
    a_stop_straight_after_the_last_redirect_loses_no_click,
    people_and_bots_are_counted_apart_and_reports_add_up,
    the_overview_covers_ones_own_links_or_one_tag,
    clicks_on_thousands_of_links_reach_the_order_of_the_list,
    a_report_on_more_than_ten_years_is_by_month,
    a_geoip_file_without_countries_is_warned_of,
);

const BREAKDOWNS: [&str; 5] = ["referrers", "countries", "browsers", "systems", "devices"];

/// A report, checked to add up.
async fn report(client: &Client, path: &str) -> Value {
    let stats = client.get(&format!("/api/v1/{path}")).await.is(200).json();
    for part in BREAKDOWNS.into_iter().chain(["series"]) {
        let sum: i64 = stats[part]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["clicks"].as_i64().unwrap())
            .sum();
        assert_eq!(stats["clicks"], sum, "{part} of {stats}");
    }
    stats
}

/// The entries of a list in a report that have clicks, as `name=clicks`.
fn counted(list: &Value, name: &str) -> Vec<String> {
    let entries = list.as_array().unwrap().iter().filter(|entry| entry["clicks"] != 0);
    entries.map(|entry| format!("{}={}", entry[name].as_str().unwrap(), entry["clicks"])).collect()
}

async fn ten_links(user: &Client) {
    at_once(10, 10, async |n| {
        user.create(json!({"url": "example.com", "key": format!("k{n}")})).await
    })
    .await;
}

async fn click_on_both(nodes: &[Node; 2], each: usize) {
    let visit = |n| (format!("/k{}", n % 10), format!("user-agent: {BROWSER}"));
    at_once(2, 2, async |n| nodes[n].flood(each, visit).await).await;
}

async fn a_stop_straight_after_the_last_redirect_loses_no_click(deployment: Deployment) {
    let mut nodes = [deployment.start(&[]), deployment.start(&[])];
    let token = deployment.user("user");
    ten_links(&nodes[0].token(&token)).await;
    click_on_both(&nodes, 50_000).await;
    nodes[1].signal(Signal::SIGTERM);
    assert!(nodes.iter_mut().all(|node| node.end(Signal::SIGTERM).success()));

    let node = deployment.start(&[]);
    assert_eq!(report(&node.token(&token), "stats").await["clicks"], 100_000);
    assert_eq!(node.token(&token).link("k7").await["clicks"], 10_000);
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn ten_seconds_without_postgres_lose_no_click() {
    let mut postgres = PostgresServer::started();
    let deployment = Deployment::on(&postgres.url(), Some(provided("TEST_REDIS_URL")));
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    let user = nodes[0].token(&deployment.user("user"));
    ten_links(&user).await;
    click_on_both(&nodes, 20_000).await;
    postgres.kill();
    tokio::join!(click_on_both(&nodes, 20_000), sleep(10_000));
    postgres.start();
    click_on_both(&nodes, 10_000).await;

    within(10, "all clicks", async || user.get("/api/v1/stats").await.json()["clicks"] == 100_000)
        .await;
    within(60, "the merge", async || deployment.waiting_parcels() == 0).await;
    assert_eq!(report(&user, "stats").await["clicks"], 100_000);
    assert_eq!(deployment.sql("SELECT sum(clicks) FROM links"), "100000");
}

async fn people_and_bots_are_counted_apart_and_reports_add_up(deployment: Deployment) {
    let node =
        deployment.start(&["--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.1"]);
    let user = node.token(&deployment.user("user"));
    ten_links(&user).await;
    let iphone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Instagram 339.0";
    let phone = node
        .with("user-agent", iphone)
        .with("cf-ipcountry", "np")
        .with("referer", "https://-2.example/private?q=1");
    for client in [
        &phone,
        &phone,
        &node,
        &node.with("user-agent", "Slackbot 1.0"),
        &node.with("purpose", "prefetch"),
    ] {
        assert_eq!(client.visit("k1").await.is(301).header("set-cookie"), "");
    }
    node.send("HEAD", "/k1").await.is(301);
    node.visit("k1+").await.is(200);

    within(2, "the counts", async || user.link("k1").await["bots"] == 1).await;
    let stats = report(&user, "links/k1/stats").await;
    assert_eq!((&stats["clicks"], &stats["bots"]), (&json!(3), &json!(1)));
    let expected = [
        "-2.example=2 direct=1",
        "NP=2 unknown=1",
        "Instagram=2 Firefox=1",
        "iOS=2 Linux=1",
        "phone=2 desktop=1",
    ];
    assert_eq!(BREAKDOWNS.map(|part| counted(&stats[part], "name").join(" ")), expected);

    let csv = user.get("/api/v1/links/k1/stats?format=csv").await.is(200);
    csv.says("total,people,3,").says("referrer,'-2.example,2,").says("country,NP,2,");
    for query in [
        "tz=Mars/Olympus",
        "from=yesterday",
        "from=2026-02-01&to=2026-01-01",
        "from=1970-01-01&interval=hour",
    ] {
        user.get(&format!("/api/v1/links/k1/stats?{query}")).await.problem(400, "invalid_field");
    }
}

async fn clicks_on_thousands_of_links_reach_the_order_of_the_list(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let rows: String = (0..4000).map(|n| format!("k{n},https://example.com/{n}\n")).collect();
    let imported = deployment.feed(&["import", "-"], format!("key,url\n{rows}").as_bytes());
    assert!(imported.status.success(), "{imported:?}");
    node.flood(2000, |n| (format!("/k{}", n * 2), format!("user-agent: {BROWSER}"))).await;
    let leaders = ["k1501", "k3999", "k1", "k2501"];
    for (key, clicks) in leaders.into_iter().zip([5, 4, 3, 2]) {
        at_once(clicks, 1, async |_| node.visit(key).await.is(301)).await;
    }
    within(10, "the order", async || admin.keys("sort=clicks&limit=4").await == leaders).await;
    assert_eq!(report(&admin, "stats").await["clicks"], 2014);
}

async fn the_overview_covers_ones_own_links_or_one_tag(deployment: Deployment) {
    let node = deployment.start(&[]);
    let [user, other, admin] =
        ["user", "other", "admin"].map(|name| node.token(&deployment.user(name)));
    for (owner, key, tag, clicks) in
        [(&user, "a", "x", 1), (&user, "b", "y", 2), (&other, "c", "x", 4), (&node, "d", "x", 8)]
    {
        owner.create(json!({"url": "example.com", "key": key, "tags": [tag]})).await;
        at_once(clicks, 1, async |_| node.visit(key).await.is(301)).await;
    }
    within(2, "the counts", async || report(&admin, "stats").await["clicks"] == 15).await;
    for (client, query, top, total) in [
        (&user, "", "b=2 a=1", 3),
        (&user, "tag=x", "a=1", 1),
        (&admin, "tag=x", "d=8 c=4 a=1", 13),
        (&admin, "to=2020-01-01", "", 0),
    ] {
        let stats = report(client, &format!("stats?{query}")).await;
        assert_eq!(
            (counted(&stats["top_links"], "key").join(" "), &stats["clicks"]),
            (top.into(), &json!(total))
        );
    }
}

#[tokio::test]
#[ignore = "needs libfaketime: tests/run"]
async fn a_click_falls_on_the_day_of_the_viewers_zone() {
    for mut deployment in [Deployment::sqlite(), Deployment::postgres()] {
        deployment.set_clock("2026-03-01 00:00:00");
        let node = deployment.start(&[]);
        let user = node.token(&deployment.user("user"));
        ten_links(&user).await;
        // Around the 23-hour day in New York, and around midnight in Kathmandu.
        for time in [
            "08 04:59:59",
            "08 05:00:00",
            "09 03:59:59",
            "09 04:00:00",
            "21 02:00:00",
            "24 18:14:59",
            "24 18:15:00",
        ] {
            deployment.set_clock(&format!("2026-03-{time}"));
            node.visit("k0").await.is(301);
        }
        within(5, "the counts", async || user.link("k0").await["clicks"] == 7).await;
        let series = async |query: &str| {
            counted(&report(&user, &format!("links/k0/stats?{query}")).await["series"], "start")
        };

        let new_york = [
            "07T00:00:00-05:00=1",
            "08T00:00:00-05:00=2",
            "09T00:00:00-04:00=1",
            "20T00:00:00-04:00=1",
            "24T00:00:00-04:00=2",
        ];
        assert_eq!(
            series("tz=America/New_York").await,
            new_york.map(|day| format!("2026-03-{day}"))
        );
        let kathmandu = series("tz=Asia/Kathmandu&from=2026-03-22").await;
        assert_eq!(kathmandu, ["2026-03-24T00:00:00+05:45=1", "2026-03-25T00:00:00+05:45=1"]);
        assert_eq!(
            series("tz=Asia/Kathmandu&from=2026-03-22&to=2026-03-25&interval=hour").await,
            ["2026-03-24T23:00:00+05:45=1"]
        );
        assert_eq!(series("interval=month").await, ["2026-03-01T00:00:00Z=7"]);
        let late = report(&user, "stats?from=2026-03-09T04:00:00Z&to=2026-03-21T02:00:00Z").await;
        assert_eq!((&late["clicks"], &late["previous_clicks"]), (&json!(1), &json!(3)));
    }
}

#[tokio::test]
#[ignore = "takes a minute: tests/run"]
async fn a_million_distinct_visitors_leave_memory_level_and_rows_bounded() {
    let deployment = Deployment::postgres();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    ten_links(&user).await;
    let mut resident = Vec::new();
    for round in 0..5 {
        let visit = |n| {
            (
                "/k0".into(),
                format!(
                    "user-agent: Gecko Firefox/{round}.{n}\r\nreferer: http://r{round}-{n}.example/"
                ),
            )
        };
        node.flood(200_000, visit).await;
        resident.push(node.resident_kib());
    }
    assert!(resident[4] < resident[1] + 20_000, "{resident:?} KiB");

    within(120, "the merge", async || deployment.sql("SELECT sum(clicks) FROM links") == "1000000")
        .await;
    assert_eq!(report(&user, "links/k0/stats").await["clicks"], 1_000_000);
    // Three subjects, each with a day and a quarter hour, or two if the test ran across one's end.
    let stored =
        deployment.sql("SELECT count(*) <= 12 AND sum(length(counts)) < 100000 FROM click_counts");
    assert_eq!(stored, "t");
    let combined =
        "SELECT count(*) <= 6 AND sum(length(combinations)) < 50000 FROM click_combinations";
    assert_eq!(deployment.sql(combined), "t");
}

/// Puts 5,000 clicks for each of `parcels` into the backlogs of owners and of links, every one from
/// a host of its own. They stay there until the result is dropped.
fn spam_the_backlog(deployment: &Deployment, parcels: u32) -> Process {
    let merge_lock = deployment.hold_lock(Lock::ClickMerge);
    let host = "rpad(format('%s-%s.', parcel, n), 100, 'x')";
    let quarter = "extract(epoch FROM now())::bigint / 900";
    deployment.sql(&format!(
        "INSERT INTO click_parcels (backlog, shard, parcel)
         SELECT backlog, 0, json_build_object(
             'visitors', json_agg(json_build_array({host}, 'NP', 'Firefox', 'Linux', 'desktop')),
             'cells', json_agg(CASE backlog
                 WHEN 1 THEN json_build_object('owner', owner_id, 'quarter', {quarter}, 'visitor', n, 'count', 1)
                 ELSE json_build_array(id, owner_id, {quarter}, n, 1, json_build_array(key, 'target')) END))
         FROM links, generate_series(1, 2) backlog, generate_series(1, {parcels}) parcel,
              generate_series(0, 4999) n
         GROUP BY parcel, backlog"
    ));
    merge_lock
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn a_backlog_of_referrer_spam_is_read_and_merged_in_little_memory() {
    let deployment = Deployment::postgres();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(json!({"url": "example.com"})).await;
    let mut peaks = Vec::new();
    let mut total = 0;
    // The first round makes the program's code resident, and what one parcel needs.
    for parcels in [1, 25] {
        let merge_lock = spam_the_backlog(&deployment, parcels);
        total += parcels * 5000;
        assert_eq!(report(&user, "stats").await["clicks"], total);
        let export = user.get("/api/v1/export?format=jsonl").await.is(200).text;
        assert!(export.len() < 200_000, "{} bytes", export.len());
        let links = lines_of(&export, "link");
        let quarters = links[0]["click_history"].as_array().unwrap();
        let exported: u64 =
            quarters.iter().map(|quarter| quarter["clicks"].as_u64().unwrap()).sum();
        assert_eq!(exported, u64::from(total));
        assert_eq!(deployment.waiting_parcels(), 2 * u64::from(parcels));

        drop(merge_lock);
        within(120, "the merge", async || deployment.waiting_parcels() == 0).await;
        assert_eq!(report(&user, "stats").await["clicks"], total);
        peaks.push(node.peak_kib());
    }
    assert!(peaks[1] < peaks[0] + 25_000, "{peaks:?} KiB");
}

async fn a_report_on_more_than_ten_years_is_by_month(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    // 3,660 days, and one more.
    for (to, interval) in [("2020-01-09", "day"), ("2020-01-10", "month")] {
        let stats = report(&user, &format!("stats?from=2010-01-01&to={to}")).await;
        assert_eq!(stats["interval"], interval);
    }
}

/// A MaxMind database in which the upper half of IPv4 has Iceland as its `field`.
fn tiny_geoip(field: &str) -> Vec<u8> {
    let text = |text: &str| [&[0x40 | u8::try_from(text.len()).unwrap()], text.as_bytes()].concat();
    let map = |entries: &[(&str, Vec<u8>)]| {
        let head = vec![0xe0 | u8::try_from(entries.len()).unwrap()];
        entries.iter().fold(head, |bytes, (key, value)| [bytes, text(key), value.clone()].concat())
    };
    let metadata = map(&[
        ("binary_format_major_version", vec![0xa1, 2]),
        ("binary_format_minor_version", vec![0xa0]),
        ("build_epoch", vec![1, 2, 1]),
        ("database_type", text("Test")),
        ("description", map(&[])),
        ("ip_version", vec![0xa1, 4]),
        ("languages", vec![0, 4]),
        ("node_count", vec![0xc1, 1]),
        ("record_size", vec![0xa1, 24]),
    ]);
    let tree = vec![0, 0, 1, 0, 0, 17];
    let record = map(&[(field, map(&[("iso_code", text("IS"))]))]);
    [tree, vec![0; 16], record, b"\xab\xcd\xefMaxMind.com".to_vec(), metadata].concat()
}

async fn a_geoip_file_without_countries_is_warned_of(deployment: Deployment) {
    for (field, is_warned_of) in [("country", false), ("provider", true)] {
        std::fs::write(deployment.path("geo.mmdb"), tiny_geoip(field)).unwrap();
        let log = deployment.start(&["--geoip", "geo.mmdb"]).log();
        assert_eq!(log.contains("found no countries in geo.mmdb"), is_warned_of, "{log}");
    }
}

#[tokio::test]
async fn countries_come_from_geoip_and_nothing_personal_is_stored() {
    let deployment = Deployment::sqlite();
    std::fs::write(deployment.path("geo.mmdb"), tiny_geoip("country")).unwrap();
    let located = deployment.start(&["--geoip", "geo.mmdb", "--trusted-proxies", "127.0.0.1"]);
    let trusting_nobody = deployment.start(&["--country-header", "CF-IPCountry"]);
    let user = located.token(&deployment.user("user"));
    ten_links(&user).await;
    for node in [&located, &trusting_nobody] {
        let client = node.with("x-forwarded-for", "203.0.113.77").with("cf-ipcountry", "FR");
        client.with("referer", "https://mail.example/inbox/42").visit("k0").await.is(301);
    }
    within(2, "the counts", async || user.link("k0").await["clicks"] == 2).await;
    assert_eq!(counted(&report(&user, "stats").await["countries"], "name"), ["IS=1", "unknown=1"]);

    let stored =
        String::from_utf8_lossy(&std::fs::read(deployment.path("snowlink.db-wal")).unwrap())
            .into_owned();
    assert!(stored.contains("mail.example"));
    assert!(["203.0.113.77", "inbox", "Gecko"].iter().all(|personal| !stored.contains(personal)));
    deployment.start(&[]).login("user").await.get("/-/stats").await.says("--geoip FILE");
    trusting_nobody.login("user").await.get("/-/stats").await.says("--geoip FILE");
}
