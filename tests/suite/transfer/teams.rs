//! Teams, sign-on identities, token limits and bans in exports and imports.

use super::{MAP, lines_of};
use crate::harness::{Deployment, json, within};

on_both_stores!(a_move_carries_teams_identities_and_bans, an_import_for_a_team_goes_to_that_team);

async fn a_move_carries_teams_identities_and_bans(new: Deployment) {
    let old = Deployment::sqlite();
    let (admin, editor) = (old.user("admin"), old.user("editor"));
    assert_eq!(old.exported("snowlink")[0]["version"], 1);
    old.team("crew", &[("admin", "owner"), ("editor", "editor")]);
    old.sql(
        "INSERT INTO identities (issuer, subject, user_id) VALUES ('https://id.example', 's1', 2)",
    );
    let limited = old.token("editor", &["--team", "crew", "--scope", "read", "--expires-in", "9"]);
    let node = old.start(&[]);
    let session = node.login("admin").await;
    session
        .form("/-/domains", &[("action", "add"), ("host", "go.test"), ("keys", "own")])
        .await
        .is(303);
    session
        .form("/-/domains", &[("action", "reserve"), ("id", "1"), ("team_3", "on")])
        .await
        .is(303);
    let maker = node.token(&editor);
    maker.create(json!({"url": MAP, "key": "shared", "team": "crew"})).await;
    maker.create(json!({"url": MAP, "key": "banned"})).await;
    node.token(&admin)
        .bulk(json!({"keys": ["banned"], "action": "ban", "reason": "Spam"}))
        .await
        .is(200);
    node.visit("shared").await.is(301);
    within(5, "the click", async || maker.link("shared").await["clicks"] == 1).await;

    let file = old.run(&["export", "--format", "jsonl"]);
    assert_eq!(lines_of(&file, "snowlink")[0]["version"], 2);
    new.import(&file, &["--dry-run"]).counts(2, 0, 0).says("1 team");
    new.import(&file, &[]).counts(2, 0, 0).says("1 team");
    new.import(&file, &[]).counts(0, 2, 0);
    for kind in ["team", "user", "domain", "link"] {
        assert!(!lines_of(&file, kind).is_empty(), "{kind}");
        assert_eq!(new.exported(kind), lines_of(&file, kind), "{kind}");
    }
    assert_eq!(
        new.sql("SELECT subject FROM identities JOIN users ON id = user_id WHERE name = 'editor'"),
        "s1"
    );

    let node = new.start(&[]);
    let (maker, limited) = (node.token(&editor), node.token(&limited));
    assert_eq!(limited.keys("created_by=editor").await, ["shared"]);
    assert_eq!(limited.get("/api/v1/stats").await.json()["clicks"], 1);
    limited.shorten(MAP).await.is(403);
    maker.post("/shorten", json!({"url": MAP, "domain": "go.test"})).await.is(403);
    node.visit("banned").await.problem(410, "banned");
    maker.patch("banned", json!({"disabled": false})).await.is(403);
    node.token(&admin).bulk(json!({"keys": ["banned"], "action": "unban"})).await.is(200);
    node.visit("banned").await.leads_to(MAP);

    // A spreadsheet keeps them too, where the importer may set them.
    let third = Deployment::sqlite();
    third.user("editor");
    third.team("crew", &[]);
    third.import(old.run(&["export"]), &[]).counts(2, 0, 0);
    let links = third.exported("link");
    assert_eq!((&links[0]["team"], &links[0]["created_by"]), (&json!("crew"), &json!("editor")));
    assert_eq!(links[1]["ban"]["reason"], "Spam");
}

#[tokio::test]
async fn a_move_carries_a_user_who_has_no_way_to_log_in() {
    let (old, new) = (Deployment::sqlite(), Deployment::sqlite());
    let token = old.user("unlinked");
    old.start(&[]).token(&token).create(json!({"url": MAP, "key": "k"})).await;
    old.sql("UPDATE users SET password_hash = ''");
    new.import(old.run(&["export", "--format", "jsonl"]), &[]).counts(1, 0, 0);

    let node = new.start(&[]);
    assert_eq!(node.token(&token).keys("").await, ["k"]);
    node.form("/-/login", &[("name", "unlinked"), ("password", "")]).await.is(401);
}

#[test]
fn an_import_takes_no_sign_on_from_its_user() {
    let (old, new) = (Deployment::sqlite(), Deployment::sqlite());
    old.user("arriving");
    new.user("here");
    for deployment in [&old, &new] {
        deployment.sql("UPDATE users SET password_hash = ''");
        deployment.sql("DELETE FROM credentials");
        deployment.sql("INSERT INTO identities (issuer, subject, user_id) VALUES ('id', 's1', 1)");
    }
    new.import(old.run(&["export", "--format", "jsonl"]), &[]).says("belongs to the account here");
    let holder = "SELECT name FROM users JOIN identities ON id = user_id WHERE NOT disabled";
    assert_eq!(new.sql(holder), "here");
}

#[tokio::test]
async fn a_banned_url_stays_refused_after_a_move() {
    let (old, new) = (Deployment::sqlite(), Deployment::sqlite());
    let token = old.user("admin");
    let node = old.start(&[]);
    let key = node.token(&token).shorten(MAP).await.is(201).key();
    node.token(&token)
        .bulk(json!({"keys": [key], "action": "ban", "reason": "Spam"}))
        .await
        .is(200);
    let file = old.run(&["export", "--format", "jsonl"]);
    new.import(&file, &[]).counts(1, 0, 0);
    new.import(&file, &[]).counts(0, 1, 0);
    new.start(&[]).token(&token).shorten(MAP).await.is(403).says("banned");
}

#[tokio::test]
async fn an_import_says_when_it_leaves_out_a_maker() {
    let deployment = Deployment::sqlite();
    deployment.user("admin");
    let file = |key: &str, maker: &str| {
        let link = json!({"type": "link", "key": key, "url": MAP, "created_by": maker});
        format!("{}\n{link}", json!({"type": "snowlink", "version": 2}))
    };
    let note = "maker is not a user here";
    for (key, maker) in [("known", "admin"), ("unknown", "")] {
        let report = deployment.import(file(key, maker), &[]).counts(1, 0, 0).report;
        assert!(!report.contains(note), "{report}");
    }
    deployment.import(file("gone", "leaver"), &[]).counts(1, 0, 0).says(note);
}

#[tokio::test]
async fn lifting_a_ban_does_not_open_a_link_whose_password_was_left_behind() {
    let (old, new) = (Deployment::sqlite(), Deployment::sqlite());
    let old_node = old.start(&[]);
    let admin = old_node.token(&old.user("admin"));
    admin.create(json!({"url": MAP, "key": "k", "password": "open sesame"})).await;
    admin.bulk(json!({"keys": ["k"], "action": "ban", "reason": "Spam"})).await.is(200);
    new.import(admin.get("/api/v1/export?format=jsonl").await.text, &[]).counts(1, 0, 0);

    let node = new.start(&[]);
    node.token(&new.user("admin")).bulk(json!({"keys": ["k"], "action": "unban"})).await.is(200);
    node.visit("k").await.problem(410, "disabled");
}

async fn an_import_for_a_team_goes_to_that_team(deployment: Deployment) {
    let tokens = ["first", "second"].map(|name| deployment.user(name));
    deployment.team("crew", &[("first", "editor"), ("second", "editor")]);
    deployment.team("closed", &[]);
    let node = deployment.start(&[]);
    let first = node.token(&tokens[0]).login("first").await;
    let second = node.token(&tokens[1]).login("second").await;
    deployment.import(format!("key,url\na,{MAP}"), &["--team", "crew"]).counts(1, 0, 0);
    deployment.import(format!("key,url\na,{MAP}"), &["--team", "none"]).stops("no team named");

    let link =
        json!({"type": "link", "key": "b", "url": MAP, "team": "closed", "created_by": "second"});
    let file = format!("{}\n{link}", json!({"type": "snowlink", "version": 2}));
    first.upload_to("?team=crew", file, "import").await.is(200);
    assert_eq!(second.keys("team=crew&sort=oldest").await, ["a", "b"]);
    assert_eq!(second.link("b").await["created_by"], "first");

    second.form("/-/imports/2", &[("action", "undo")]).await.is(303);
    assert_eq!(first.keys("team=crew").await, ["a"]);
}
