//! Visitors' reports, and grouping anonymous links by their maker.

use crate::harness::{Client, Deployment, Node, Reply, json, within};

on_both_stores!(
    a_report_reaches_the_admin_who_bans_blocks_or_dismisses,
    reports_are_checked_and_limited,
    an_owner_cannot_make_a_report_go_away,
    a_full_queue_makes_room_at_the_cost_of_its_busiest_reporter,
    anonymous_links_are_grouped_by_maker_for_thirty_days,
);

fn start(deployment: &Deployment) -> Node {
    deployment.start(&["--trusted-proxies", "127.0.0.1"])
}

fn visitor(node: &Node, number: u8) -> Client {
    node.with("x-forwarded-for", &format!("192.0.2.{number}"))
}

async fn report(visitor: &Client, url: &str, reason: &str) -> Reply {
    visitor.form("/-/report", &[("url", url), ("reason", reason)]).await
}

async fn a_report_reaches_the_admin_who_bans_blocks_or_dismisses(deployment: Deployment) {
    let node = start(&deployment);
    deployment.user("admin");
    let maker = node.token(&deployment.user("maker"));
    for key in ["one", "two", "three"] {
        maker.create(json!({"url": format!("https://{key}.example/"), "key": key})).await;
        let preview = node.visit(&format!("{key}+")).await.is(200);
        let form = node.get(&format!("/-/report?{}", preview.between("/-/report?", "\""))).await;
        let url = form.between("name=\"url\"", ">").split('"').find(|part| part.contains(key));
        report(&node, url.unwrap(), "<b>Asks for\r\nmy PIN</b>").await.is(303);
    }
    node.visit("one").await.is(301);
    within(5, "the click", async || maker.link("one").await["clicks"] == 1).await;

    let admin = node.login("admin").await;
    admin.get("/-/links").await.says("Visitors have reported 3 links.");
    let queue = admin.get("/-/reports").await.says("https://one.example/").says("1 click<");
    assert!(!queue.says(">maker<").says("Asks for my PIN").text.contains("<b>Asks"));

    admin.outcome("/-/reports", &[("action", "ban"), ("id", "1"), ("reason", "Phishing")]).await;
    node.visit("one").await.problem(410, "banned");
    report(&node, "one", "Still bad").await.is(409).says("taken down already");
    let block = [("action", "block"), ("id", "2"), ("through", "2"), ("host", "two.example")];
    admin.outcome("/-/reports", &block).await;
    node.visit("two").await.problem(410, "blocked");

    // This one comes after the admin has opened the page.
    report(&visitor(&node, 2), "three", "Seen later").await.is(303);
    admin.outcome("/-/reports", &[("action", "dismiss"), ("id", "3"), ("through", "3")]).await;
    node.visit("three").await.is(301);
    assert_eq!(deployment.sql("SELECT reason FROM abuse_reports"), "Seen later");
}

async fn an_owner_cannot_make_a_report_go_away(deployment: Deployment) {
    let node = start(&deployment);
    deployment.user("admin");
    let owner = node.token(&deployment.user("owner")).login("owner").await;
    owner.create(json!({"url": "https://bad.example/1", "key": "changed"})).await;
    owner.create(json!({"url": "https://bad.example/2", "key": "purged"})).await;
    owner.upload("key,url\nundone,https://bad.example/3", "import").await.is(200);
    for key in ["changed", "purged", "undone"] {
        report(&node, key, "Phishing").await.is(303);
    }

    owner.patch("changed", json!({"url": "https://harmless.example/"})).await.is(200);
    owner.send("DELETE", "/api/v1/links/purged?purge=true").await.is(204);
    owner.form("/-/imports/1", &[("action", "undo")]).await.is(303);
    owner.upload("key,url\nundone,https://harmless.example/", "import").await.is(200);
    let admin = node.login("admin").await;
    let queue = admin.get("/-/reports").await;
    let queue = queue.says("bad.example/1").says("bad.example/2").says("bad.example/3");
    let block_button = r#"name="host" value="bad.example""#;
    assert_eq!(queue.text.matches(block_button).count(), 3);

    let block =
        [("action", "block"), ("id", "1"), ("through", "1"), ("host", "bad.example"), ("ask", "1")];
    admin.form("/-/reports", &block).await.is(200).says("Block all of bad.example?");
    assert_eq!(
        admin.outcome("/-/reports", &block[..4]).await,
        "bad.example is blocked, with its subdomains. \
         changed does not lead there now, so its reports stay open."
    );
    assert!(!admin.get("/-/reports").await.says("bad.example/1").text.contains(block_button));
    assert_eq!(
        deployment.count("abuse_reports JOIN links ON links.id = link_id WHERE NOT purged"),
        2
    );
}

async fn a_full_queue_makes_room_at_the_cost_of_its_busiest_reporter(deployment: Deployment) {
    let node = start(&deployment);
    node.create(json!({"url": "example.com", "key": "k"})).await;
    deployment.sql(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 10000)
         INSERT INTO abuse_reports (link_id, reporter, reason, target, reported_at)
         SELECT n + 1, CASE WHEN n <= 50 THEN 1 ELSE n END, 'Flood', '', 0 FROM numbers",
    );
    report(&node, "k", "Real").await.is(303);
    let counts = ["", " WHERE reporter = 1", " WHERE reason = 'Real'"];
    assert_eq!(
        counts.map(|those| deployment.count(&format!("abuse_reports{those}"))),
        [10_000, 49, 1]
    );
}

async fn reports_are_checked_and_limited(deployment: Deployment) {
    let node = start(&deployment);
    node.create(json!({"url": "example.com", "key": "k"})).await;
    for url in ["nothing", "https://elsewhere.example/k", ""] {
        report(&node, url, "Typed with care")
            .await
            .is(400)
            .says("no such short link")
            .says("Typed with care");
    }
    report(&node, "k", " ").await.is(400).says("Say what is wrong");
    report(&node, "k", &"long".repeat(251)).await.is(400).says("1000 characters");

    for _ in 0..5 {
        report(&node, "k", "Spam").await.is(303);
    }
    report(&node, "k", "Spam").await.is(429).says("reports from your address");
    assert_eq!(deployment.count("abuse_reports"), 1);
    for number in 1..=30 {
        report(&visitor(&node, number), "k", "Spam").await.is(303);
    }
    assert_eq!(deployment.count("abuse_reports"), 20);
}

async fn anonymous_links_are_grouped_by_maker_for_thirty_days(mut deployment: Deployment) {
    deployment.set_clock("+0");
    let node = start(&deployment);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    for (key, maker) in [("a", 77), ("b", 78), ("c", 77)] {
        let link = json!({"url": "example.com", "key": key});
        let made = visitor(&node, maker).post("/shorten", link).await.is(201);
        assert_eq!(made.json()["created_by"], json!(null));
    }
    let page = admin.get("/-/blocks").await;
    let by_busiest = format!("created_by={}", page.between("?created_by=", "\""));
    assert_eq!(admin.keys(&by_busiest).await, ["c", "a"]);
    let export = deployment.run(&["export", "--format", "jsonl"]);
    for text in [export, node.log(), admin.get("/-/activity").await.text] {
        assert!(!text.contains("192.0.2"), "{text}");
    }

    deployment.set_clock("+31d");
    let node = start(&deployment);
    let admin = admin.at(&node);
    within(10, "the makers' end", async || admin.keys(&by_busiest).await.is_empty()).await;
    assert_eq!(deployment.count("links WHERE created_by IS NULL"), 3);
}
