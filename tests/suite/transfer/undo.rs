//! Undoing an import, importing its keys again, and erasing clicks.

use super::upload::go_on;
use super::{MAP, MENU, lines_of};
use crate::harness::{BROWSER, Client, Deployment, Value, json, within};

on_both_stores!(
    import_undo_and_import_again,
    undone_keys_go_to_nobody_else,
    a_corrected_file_may_regroup_the_keys,
    a_large_import_is_undone_in_steps,
    only_its_user_or_an_admin_undoes_an_import,
    erased_clicks_leave_every_overview,
    a_purge_takes_out_imported_history_and_leaves_real_clicks,
);

const OWNED: [&str; 2] = ["--owner", "mover"];

/// A link with `clicks` in each of so many `quarters`, from 2025 on.
fn link(key: &str, quarters: i64, clicks: i64) -> Value {
    let entry = |n: i64| {
        let at = jiff::Timestamp::from_second(1_735_689_600 + n * 900).unwrap();
        json!({"at": at, "clicks": clicks, "bots": 1, "referrers": {format!("{key}.test"): clicks}})
    };
    json!({"type": "link", "key": key, "url": MAP, "click_history": (0..quarters).map(entry).collect::<Value>()})
}

fn export(links: impl IntoIterator<Item = Value>) -> String {
    let lines = [json!({"type": "snowlink", "version": 1})].into_iter().chain(links);
    lines.map(|line| format!("{line}\n")).collect()
}

/// The overview of all time, checked to add up.
async fn overview(client: &Client) -> Value {
    let stats = client.get("/api/v1/stats").await.is(200).json();
    for list in ["series", "referrers", "countries", "devices"] {
        let parts = stats[list].as_array().unwrap().iter();
        assert_eq!(
            stats["clicks"],
            parts.map(|part| part["clicks"].as_i64().unwrap()).sum::<i64>()
        );
    }
    stats
}

/// Returns once the click is in SQL.
async fn click(api: &Client, key: &str) {
    let before = api.link(key).await["clicks"].clone();
    api.with("user-agent", BROWSER).visit(key).await.leads_to(MAP);
    within(10, "the click", async || api.link(key).await["clicks"] != before).await;
}

/// Waits for the node to learn of a command's change. It asks by HEAD, which counts no click.
async fn await_status(node: &Client, key: &str, status: u16) {
    let has_status = async || node.send("HEAD", &format!("/{key}")).await.status == status;
    within(2, &format!("{status} for {key}"), has_status).await;
}

fn undo(deployment: &Deployment, id: &str) -> String {
    let output = deployment.command(&["imports", "undo", id]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

async fn import_undo_and_import_again(deployment: Deployment) {
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("mover"));
    let admin = node.token(&deployment.user("admin"));
    api.create(json!({"url": MAP, "key": "before"})).await;
    let keyless = json!({"type": "link", "url": MENU, "tags": ["food"], "clicks": 9});
    let file = export([link("gone", 3, 10), link("edited", 1, 5), link("before", 1, 1), keyless]);
    let table = deployment.import(&file, &OWNED).counts(3, 1, 0).says("imports undo 1").table;
    let generated = table.trim_end().rsplit('/').next().unwrap();
    api.patch("edited", json!({"title": "Mine now"})).await.is(200);
    click(&api, "gone").await;
    click(&api, "before").await;
    assert_eq!(overview(&admin).await["clicks"], 37);

    assert!(undo(&deployment, "1").contains("2 links removed, 1 kept"));
    for key in ["gone", generated] {
        await_status(&node, key, 410).await;
        node.visit(key).await.problem(410, "deleted");
    }
    for client in [&api, &admin] {
        let stats = overview(client).await;
        assert_eq!(
            (&stats["clicks"], stats["referrers"].to_string().contains("gone")),
            (&json!(6), false)
        );
    }
    assert_eq!(api.keys("").await, ["edited", "before"]);
    assert!(api.keys("deleted=true").await.is_empty() && api.keys("tag=food").await.is_empty());
    assert!(undo(&deployment, "1").contains("undone already"));

    let corrected = file.replace(MAP, "https://example.org/right");
    deployment.import(&corrected, &[&OWNED[..], &["--dry-run"]].concat()).counts(2, 0, 2);
    assert_eq!(deployment.import(&corrected, &OWNED).counts(2, 0, 2).table, table);
    assert_eq!(overview(&admin).await["clicks"], 36);
    for (key, target) in [("gone", "https://example.org/right"), (generated, MENU)] {
        await_status(&node, key, 301).await;
        node.visit(key).await.leads_to(target);
    }
    within(10, "the new links' clicks", async || overview(&admin).await["clicks"] == 38).await;
    assert_eq!(deployment.exported("link").len(), 4);

    let list = deployment.run(&["imports", "list"]);
    let rows: Vec<Vec<_>> = list.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!((rows.len(), rows[0][0], rows[0][3], rows[1][3]), (2, "2", "finished", "undone"));
    assert_eq!(
        rows[1][4..],
        ["3 imported, 1 already here, 0 refused, 2 removed", "(standard input)"]
    );
    assert!(deployment.refuse(&["imports", "undo", "3"]).contains("no import with the ID 3"));
}

async fn undone_keys_go_to_nobody_else(deployment: Deployment) {
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("mover"));
    let other = node.token(&deployment.user("other")).login("other").await;
    let file = |key: &str| format!("key,url\n{key},{MAP}\n");
    deployment.import(file("owned"), &OWNED).counts(1, 0, 0);
    deployment.import(file("ownerless"), &[]).counts(1, 0, 0);
    deployment.import(file("purged"), &OWNED).counts(1, 0, 0);
    api.send("DELETE", "/api/v1/links/purged?purge=true").await.is(204);
    assert!(!undo(&deployment, "1").contains("warning"));
    assert!(undo(&deployment, "2").contains("nobody can import their keys again"));
    assert!(undo(&deployment, "3").contains("0 links removed, 1 kept"));

    other.upload(file("owned"), "import").await.says("is taken by another link");
    other.post("/shorten", json!({"url": MAP, "key": "owned"})).await.problem(409, "key_taken");
    deployment.import(file("owned"), &["--owner", "other"]).counts(0, 0, 1).says("Only the owner");
    deployment.import(file("owned"), &[]).counts(0, 0, 1);
    deployment.import(file("ownerless"), &[]).counts(0, 0, 1).says("It had no owner");
    deployment.import(file("ownerless"), &OWNED).counts(0, 0, 1);
    deployment.import(file("purged"), &OWNED).counts(0, 0, 1);
    for key in ["owned", "ownerless", "purged"] {
        node.visit(key).await.problem(410, "deleted");
    }
}

async fn a_corrected_file_may_regroup_the_keys(deployment: Deployment) {
    let node = deployment.start(&[]);
    node.token(&deployment.user("other")).create(json!({"url": MAP, "key": "taken"})).await;
    deployment.user("mover");
    let user = node.login("mover").await;
    let file = |rows: &[(&str, &str)]| {
        let rows = rows.iter().map(|(key, aliases)| format!("{key},{MAP},{aliases}\n"));
        format!("key,url,aliases\n{}", rows.collect::<String>())
    };
    user.upload(file(&[("a", "b"), ("c", "d"), ("e", "")]), "import")
        .await
        .says("3 links imported");
    user.form("/-/imports/1", &[("action", "undo")]).await.is(303);
    node.visit("a").await.problem(410, "deleted");

    let regrouped = file(&[("a", "c d"), ("e", "taken")]);
    user.upload(regrouped, "import").await.says("1 link imported, 0 already here, 1 refused");
    for (key, status) in [("a", 301), ("b", 410), ("c", 301), ("d", 301), ("e", 410)] {
        node.visit(key).await.is(status);
    }
    // No key is in the export twice, so it can be restored.
    let all = deployment.run(&["export", "--format", "jsonl"]);
    let keys: Vec<_> = lines_of(&all, "link").iter().map(|link| link["key"].clone()).collect();
    assert_eq!(keys, ["taken", "b", "e", "a"]);
    Deployment::sqlite().import(all, &[]).counts(4, 0, 0);
}

async fn a_large_import_is_undone_in_steps(deployment: Deployment) {
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("mover"));
    let with_aliases = |n: i32| {
        let aliases: Value =
            (0..450).map(|alias| json!({"key": format!("a{n}-{alias}")})).collect();
        json!({"type": "link", "key": format!("a{n}"), "url": MAP, "aliases": aliases})
    };
    let plain = (0..2100).map(|n| link(&format!("k{n}"), i64::from(n % 5 == 0), 1));
    let file =
        export([link("busy", 700, 2)].into_iter().chain((0..13).map(with_aliases)).chain(plain));
    deployment.import(&file, &OWNED).counts(2114, 0, 0);
    node.visit("a12-449").await.leads_to(MAP);

    assert!(undo(&deployment, "1").contains("2114 links removed, 0 kept"));
    within(2, "the undo", async || node.visit("a12-449").await.status == 410).await;
    // The visit above was on its way to SQL meanwhile, and counts for nobody.
    api.create(json!({"url": MAP, "key": "later"})).await;
    click(&api, "later").await;
    within(20, "the merge", async || deployment.waiting_parcels() == 0).await;
    let stats = overview(&api).await;
    assert_eq!((&stats["clicks"], &stats["bots"]), (&json!(1), &json!(0)));
    assert_eq!(deployment.count("click_counts"), 6, "a day and a quarter hour of three subjects");
    deployment.import(&file, &OWNED).counts(2114, 0, 0);
    assert_eq!((deployment.count("links"), &overview(&api).await["clicks"]), (2115, &json!(1821)));
}

async fn only_its_user_or_an_admin_undoes_an_import(deployment: Deployment) {
    let node = deployment.start(&[]);
    for name in ["mover", "admin", "admin-once"] {
        deployment.user(name);
    }
    let former = node.login("admin-once").await;
    let gift = export([json!({"type": "link", "key": "gift", "url": MAP, "owner": "mover"})]);
    let preview = former.upload(gift, "preview").await.says("go to that user, not to you");
    go_on(&former, &preview, &[("action", "import")]).await.says("/-/imports/1");
    let admin = node.login("admin").await;
    admin.form("/-/users", &[("action", "demote"), ("id", "3")]).await.is(303);

    let undo = [("action", "undo")];
    let mover = node.login("mover").await;
    assert!(!mover.get("/-/import").await.is(200).text.contains("Earlier imports"));
    mover.form("/-/imports/1", &undo).await.is(404);
    node.login("admin-once").await.form("/-/imports/1", &undo).await.is(403);
    node.visit("gift").await.leads_to(MAP);
    admin.get("/-/import").await.says("By admin-once").says("1 imported, 0 already here");
    for _ in 0..2 {
        admin.form("/-/imports/1", &undo).await.is(303);
        admin.get("/-/imports/1").await.says("1 link was removed");
    }
}

async fn erased_clicks_leave_every_overview(deployment: Deployment) {
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("mover"));
    let admin = node.token(&deployment.user("admin"));
    let mut capped = link("capped", 1, 2);
    capped["max_clicks"] = json!(2);
    let mut huge = link("huge", 330, 300_000_000);
    huge["clicks"] = json!(99_500_000_000_i64);
    deployment.import(export([huge, capped, link("other", 2, 4)]), &OWNED).counts(3, 0, 0);
    click(&api, "huge").await;

    admin.send("DELETE", "/api/v1/links/huge/stats").await.is(204);
    let page = node.login("mover").await;
    page.get("/-/links/2").await.says("Erase 2 clicks");
    page.form("/-/links/2", &[("action", "erase-clicks")]).await.is(303);
    for client in [&api, &admin] {
        let stats = overview(client).await;
        assert_eq!(
            (&stats["bots"], &stats["referrers"]),
            (&json!(2), &json!([{"name": "other.test", "clicks": 8}]))
        );
    }
    let stats = api.get("/api/v1/links/huge/stats").await.json();
    assert_eq!(
        [&stats["clicks"], &stats["imported_clicks"], &api.link("huge").await["clicks"]],
        [0; 3]
    );
    node.visit("capped").await.problem(410, "used_up");
    click(&api, "huge").await;
    assert_eq!(overview(&admin).await["clicks"], 9);
}

async fn a_purge_takes_out_imported_history_and_leaves_real_clicks(deployment: Deployment) {
    let node = deployment.start(&[]);
    let api = node.token(&deployment.user("mover"));
    deployment.import(export([link("old", 400, 1000)]), &OWNED).counts(1, 0, 0);
    click(&api, "old").await;
    api.patch("old", json!({"title": "Edited"})).await.is(200);
    api.send("DELETE", "/api/v1/links/old?purge=true").await.is(204);
    assert_eq!(overview(&api).await["clicks"], 1);
}
