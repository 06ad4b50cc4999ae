//! Export, the move from one store to another, and backup.

use std::process::Stdio;

use super::{MAP, MENU, lines_of};
use crate::harness::{Client, Deployment, Node, Value, at_once, json, within};

on_both_stores!(
    everything_moves_from_sqlite_into_an_empty_database,
    csv_has_no_formulas_and_can_be_imported_again,
    the_api_exports_only_ones_own_links_and_no_secrets,
    click_history_in_a_written_file_shows_in_the_stats,
);

const KEYS: [&str; 12] = [
    "full", "also", "dropped", "locked", "capped", "off", "later", "deleted", "purged", "blocked",
    "Twin", "twin",
];

/// A server with a link in every state. Returns a token of `maker`'s, and their shared link's key.
async fn furnish(deployment: &Deployment) -> (Node, String, String) {
    deployment.user("admin");
    let token = deployment.user("maker");
    let node = deployment.start(&[]);
    let (admin, api) = (node.login("admin").await, node.token(&token));
    admin
        .form("/-/domains", &[("action", "add"), ("host", "go.test"), ("keys", "own")])
        .await
        .is(303);
    for mut fields in [
        json!({"key": "full", "aliases": ["also", "dropped"], "title": "All", "tags": ["a", "b"],
            "redirect_status": 307, "forward_query": true, "expires_at": "2100-01-01T00:00:00Z"}),
        json!({"key": "full", "domain": "go.test"}),
        json!({"key": "locked", "password": "open sesame"}),
        json!({"key": "capped", "max_clicks": 2}),
        json!({"key": "off", "disabled": true}),
        json!({"key": "later", "starts_at": "2100-01-01T00:00:00Z"}),
        json!({"key": "deleted"}),
        json!({"key": "purged"}),
        json!({"key": "Twin"}),
    ] {
        fields["url"] = MAP.into();
        api.create(fields).await;
    }
    api.create(json!({"key": "blocked", "url": "https://spam.test/"})).await;
    deployment.import(format!("key,url,clicks\ntwin,\"{MENU}\",40"), &[]).counts(1, 0, 0);
    let shared = api.create(json!({"url": MENU})).await;
    api.patch("full", json!({"url": MENU, "aliases": ["also"]})).await.is(200);
    api.send("DELETE", "/api/v1/links/deleted").await.is(204);
    api.send("DELETE", "/api/v1/links/purged?purge=true").await.is(204);
    admin.form("/-/blocks", &[("action", "add"), ("host", "spam.test")]).await.is(303);
    admin.form("/-/blocks", &[("action", "close")]).await.is(303);

    node.visit("capped").await.is(301);
    node.with("user-agent", "curl/8").visit("full").await.is(307);
    node.with("referer", "https://news.test/").visit("also").await.is(307);
    within(10, "the clicks", async || api.link("full").await["clicks"] == 1).await;
    (node, token, shared)
}

/// How each key answers a request that counts no click.
async fn answers(node: &Client) -> Vec<(u16, String)> {
    let mut answers = Vec::new();
    for client in [node.clone(), node.with("host", "go.test")] {
        for key in KEYS {
            let reply = client.send("HEAD", &format!("/{key}?q=1")).await;
            answers.push((reply.status, reply.header("location").to_owned()));
        }
    }
    answers
}

async fn past(api: &Client) -> [Value; 2] {
    let range = "from=2020-01-01&to=2090-01-01&interval=month";
    let mut stats = api.get(&format!("/api/v1/links/full/stats?{range}")).await.is(200).json();
    // The test's own HEAD requests count as bots, some of them only later.
    stats["bots"].take();
    [stats, api.get("/api/v1/links/full/history").await.is(200).json()]
}

async fn everything_moves_from_sqlite_into_an_empty_database(new: Deployment) {
    let old = Deployment::sqlite();
    let (mut node, token, shared) = furnish(&old).await;
    let (before, past_before) = (answers(&node).await, past(&node.token(&token)).await);
    assert_eq!(past_before[0]["referrers"], json!([{"name": "news.test", "clicks": 1}]));
    node.end(nix::sys::signal::Signal::SIGTERM);
    let file = old.run(&["export", "--format", "jsonl"]);

    new.import(&file, &["--dry-run"]).counts(12, 0, 0).says("2 users, 1 domain and 1 blocked host");
    new.import(&file, &[]).counts(12, 0, 0).says("2 users, 1 domain and 1 blocked host");
    new.import(&file, &[]).counts(0, 12, 0);
    let moved = new.run(&["export", "--format", "jsonl"]);
    for kind in ["server", "user", "domain", "block", "counters"] {
        assert!(!lines_of(&file, kind).is_empty(), "{kind}");
        assert_eq!(lines_of(&moved, kind), lines_of(&file, kind), "{kind}");
    }
    // Beside the imported "twin", the custom "Twin" can only come in as imported too.
    let links = |export: &str| {
        let mut links = lines_of(export, "link");
        links.iter_mut().find(|link| link["key"] == "Twin").unwrap()["origin"].take();
        links.sort_by_key(Value::to_string);
        links
    };
    assert_eq!(links(&moved), links(&file));

    let node = new.start(&[]);
    let api = node.token(&token);
    assert_eq!((answers(&node).await, past(&api).await), (before, past_before));
    assert_eq!(api.shorten(MENU).await.is(200).key(), shared);
    node.shorten(MAP).await.is(401);
    node.form("/locked", &[("password", "open sesame")]).await.is(303);
    node.visit("capped").await.is(301);
    node.visit("capped").await.problem(410, "used_up");
    api.post("/shorten", json!({"url": MAP, "key": "purged"})).await.is(409);
    node.login("admin").await.get("/-/users").await.is(200);
}

async fn csv_has_no_formulas_and_can_be_imported_again(deployment: Deployment) {
    let token = deployment.user("maker");
    let node = deployment.start(&[]);
    let api = node.token(&token);
    let titles = ["=1+1", "+1", "@SUM(A1)", "'tis", "NULL", "東京, \"big\""];
    for (title, n) in titles.iter().zip(0..) {
        let (key, aliases) = (format!("-{n}"), [format!("-a{n}"), format!("ü{n}")]);
        let tags = ["=x", "y z"];
        let fields =
            json!({"url": MENU, "key": key, "title": title, "tags": tags, "aliases": aliases});
        api.create(fields).await;
    }
    api.create(json!({"url": MAP, "key": "locked", "password": "open sesame"})).await;

    let file = deployment.run(&["export"]);
    assert!(file.starts_with("\u{feff}key,short_url,url,") && !file.contains("argon2"));
    for row in csv::Reader::from_reader(file.as_bytes()).records() {
        assert!(row.unwrap().iter().all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "{file}");
    }

    let other = Deployment::sqlite();
    other.import(&file, &[]).counts(7, 0, 0).says("a Snowlink export").says("not a user here");
    let links = other.exported("link");
    for (link, title) in links.iter().zip(titles) {
        assert_eq!((&link["title"], &link["tags"]), (&json!(title), &json!(["=x", "y z"])));
    }
    assert_eq!((&links[0]["key"], &links[0]["aliases"][0]["key"]), (&json!("-0"), &json!("-a0")));
    assert_eq!((&links[6]["key"], &links[6]["disabled"]), (&json!("locked"), &json!(true)));
}

async fn the_api_exports_only_ones_own_links_and_no_secrets(deployment: Deployment) {
    let (node, token, _) = furnish(&deployment).await;
    let admin = node.token(&deployment.run(&["token", "create", "admin"]));
    let rows: String = (0..1500).map(|n| format!("k{n},{MAP}\n")).collect();
    deployment.import(format!("key,url\n{rows}"), &["--owner", "admin"]).counts(1500, 0, 0);
    node.get("/api/v1/export").await.problem(401, "unauthorized");
    admin.get("/api/v1/export?format=xls").await.problem(400, "invalid_field");

    let own = node.token(&token).get("/api/v1/export").await.is(200);
    assert_eq!(own.header("content-disposition"), "attachment; filename=\"links.csv\"");
    assert_eq!(own.text.lines().count(), 1 + 9);
    let all = admin.get("/api/v1/export?format=jsonl").await.is(200).text;
    assert_eq!((lines_of(&all, "link").len(), all.lines().count()), (1512, 1514));
    assert!(!all.contains("argon2") && !all.contains("secret"));

    let other = Deployment::sqlite();
    let placed = ["--domain", "go.test=new"];
    let cut = all.trim_end().rsplit_once('\n').unwrap().0;
    other.import(cut, &placed).counts(1512, 0, 1).says("cut short");
    other.start(&[]).visit("locked").await.problem(410, "disabled");
}

async fn click_history_in_a_written_file_shows_in_the_stats(deployment: Deployment) {
    let token = deployment.user("admin");
    let guide = include_str!("../../../docs/migrating.md");
    let example = guide.split_once("```json\n").unwrap().1.split_once("```").unwrap().0;
    let wrong = r#"{"type":"link","url":"https://example.com/","colour":"red"}"#;
    deployment
        .import([example, wrong].concat(), &[])
        .counts(1, 0, 1)
        .says("line 3:")
        .says("colour");

    let node = deployment.start(&[]);
    let api = node.token(&token);
    assert_eq!(api.link("menu").await["clicks"], 10);
    let stats = api.get("/api/v1/links/menu/stats").await.is(200).json();
    assert_eq!((&stats["clicks"], &stats["imported_clicks"]), (&json!(3), &json!(7)));
    assert_eq!(stats["countries"][0], json!({"name": "NP", "clicks": 2}));
    assert_eq!(api.get("/api/v1/stats").await.is(200).json()["clicks"], 3);
}

#[tokio::test]
async fn a_backup_of_a_live_database_holds_every_link_made_before_it() {
    let (live, restored) = (Deployment::sqlite(), Deployment::sqlite());
    let node = live.start(&[]);
    let url = |n: usize| format!("https://example.com/{n}");
    let keys = at_once(100, 10, async |n| node.shorten(&url(n)).await.is(201).key()).await;

    let copy = restored.path("snowlink.db");
    let backup = ["backup", copy.to_str().unwrap()];
    let (mut running, mut made) =
        (live.command(&backup).stderr(Stdio::null()).spawn().unwrap(), keys.len());
    while running.try_wait().unwrap().is_none() {
        node.shorten(&url(made)).await.is(201);
        made += 1;
    }
    assert!(running.wait().unwrap().success());
    assert!(live.refuse(&backup).contains("exists already"));
    assert!(live.refuse(&["backup", "no/such/folder.db"]).contains("cannot write"));

    restored.run(&["restored"]);
    let node = restored.start(&[]);
    for (n, key) in keys.iter().enumerate() {
        node.visit(key).await.leads_to(&url(n));
    }
}

#[test]
#[ignore = "needs Postgres and Redis: tests/run"]
fn backup_on_postgres_names_the_right_tool() {
    assert!(Deployment::postgres().refuse(&["backup", "copy.db"]).contains("pg_dump"));
}
