//! Export, and the move from one store to another.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use super::{MAP, MENU, lines_of};
use crate::harness::process::Process;
use crate::harness::{Client, Deployment, Node, Value, json, within};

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
    let stats = api.get(&format!("/api/v1/links/full/stats?{range}")).await.is(200).json();
    [stats, api.get("/api/v1/links/full/history").await.is(200).json()]
}

async fn everything_moves_from_sqlite_into_an_empty_database(new: Deployment) {
    let old = Deployment::sqlite();
    let (mut node, token, shared) = furnish(&old).await;
    let (before, past_before) = (answers(&node).await, past(&node.token(&token)).await);
    assert_eq!(past_before[0]["referrers"], json!([{"name": "news.test", "clicks": 1}]));
    assert_eq!(past_before[0]["bots"], 1);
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
    other.import(&file, &[]).says("come in turned off: “locked”.");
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
    let unplaced = other.import(&all, &[]).says("on the default domain and on go.test");
    assert!(!unplaced.succeeded);
    let placed = ["--domain", "go.test=new"];
    let cut = all.trim_end().rsplit_once('\n').unwrap().0;
    other.import(cut, &placed).counts(1512, 0, 1).says("cut short");
    other.start(&[]).visit("locked").await.problem(410, "disabled");
    let thinned: Vec<_> = all.lines().filter(|line| !line.contains("\"k7\"")).collect();
    other.import(thinned.join("\n"), &[]).says("has 1512 links, and this file 1511");
}

#[tokio::test]
async fn a_move_opens_nothing_that_was_closed() {
    let (old, new) = (Deployment::sqlite(), Deployment::sqlite());
    let (_node, token, _) = furnish(&old).await;
    let file = old.run(&["export", "--format", "jsonl"]);
    new.user("maker");
    new.import(&file, &[]).counts(12, 0, 0);
    let node = new.start(&[]);
    node.shorten(MAP).await.is(401);

    node.token(&token).get("/api/v1/links").await.is(200);
    let maker = node.login("maker").await;
    let newest = maker.get("/-/tokens").await.between("name=\"id\" value=\"", "\"").to_owned();
    maker.form("/-/tokens", &[("action", "revoke"), ("id", &newest)]).await.is(303);
    new.import(&file, &[]).counts(0, 12, 0).says("keep their own API tokens");
    node.token(&token).get("/api/v1/links").await.is(401);
}

#[tokio::test]
async fn an_export_names_the_users_and_domains_that_are_added_while_it_runs() {
    let (old, new) = (Deployment::sqlite(), Deployment::sqlite());
    let rows: String = (0..3000).map(|n| format!("k{n},{MAP}\n")).collect();
    old.import(format!("key,url\n{rows}"), &[]).counts(3000, 0, 0);
    let mut command = old.command(&["export", "--format", "jsonl"]);
    let mut export = Process::spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()));
    // It stalls on the full pipe until the rest is read.
    let (mut output, mut file) = (BufReader::new(export.0.stdout.take().unwrap()), String::new());
    output.read_line(&mut file).unwrap();
    old.user("late");
    let options = ["--owner", "late", "--domain", "late.test=new"];
    old.import(format!("short_url,url\nhttps://late.test/k1,{MAP}"), &options).counts(1, 0, 0);
    output.read_to_string(&mut file).unwrap();

    new.import(&file, &[]).counts(3001, 0, 0).says("1 user, 1 domain");
    let last = new.exported("link").pop().unwrap();
    assert_eq!((&last["owner"], &last["domain"]), (&json!("late"), &json!("late.test")));
}

#[tokio::test]
async fn an_export_holds_one_busy_link_in_memory_at_a_time() {
    let deployment = Deployment::sqlite();
    let at = |quarter: i64| jiff::Timestamp::from_second(1_700_000_000 + quarter * 900).unwrap();
    let history: Vec<_> = (0..2500).map(|n| json!({"at": at(n), "clicks": 2})).collect();
    let link =
        |n| json!({"type": "link", "key": format!("k{n}"), "url": MAP, "click_history": history});
    let lines: String = (0..16).map(|n| format!("{}\n", link(n))).collect();
    deployment
        .import(format!("{{\"type\":\"snowlink\",\"version\":1}}\n{lines}"), &[])
        .counts(16, 0, 0);

    let node = deployment.start(&[]);
    let (admin, before) = (node.token(&deployment.user("admin")), node.peak_kib());
    let links = lines_of(&admin.get("/api/v1/export?format=jsonl").await.is(200).text, "link");
    assert!(links.iter().all(|link| link["click_history"].as_array().unwrap().len() == 2500));
    assert_eq!(links.len(), 16);
    assert!(node.peak_kib() < before + 50_000, "from {before} to {} KiB", node.peak_kib());
}

#[tokio::test]
async fn an_imported_key_with_separators_survives_the_form_and_csv() {
    let (deployment, other) = (Deployment::sqlite(), Deployment::sqlite());
    let token = deployment.user("admin");
    deployment.import(format!("key,url,aliases\nend%20,{MAP},a%2Cb"), &[]).counts(1, 0, 0);
    let node = deployment.start(&[]);
    let admin = node.token(&token).login("admin").await;
    let page = admin.get("/-/links/1").await.says("value=\"a%2Cb\"");
    let shown = page.between("name=\"shown\" value=\"", "\"");
    let fields = [("url", MAP), ("key", "end "), ("redirect_status", "301"), ("shown", shown)];
    let edit = [("aliases", "a%2Cb, more"), ("action", "save")];
    admin.form("/-/links/1", &[&fields[..], &edit].concat()).await.is(303);

    other.import(deployment.run(&["export"]), &[]).counts(1, 0, 0);
    let link = other.start(&[]).token(&other.user("admin")).link("more").await;
    assert_eq!((&link["key"], &link["aliases"]), (&json!("end "), &json!(["a,b", "more"])));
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
    let overview = api.get("/api/v1/stats").await.is(200).json();
    assert_eq!((&overview["clicks"], &overview["imported_clicks"]), (&json!(3), &Value::Null));
}
