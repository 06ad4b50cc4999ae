//! An admin's ban, and that it holds.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::harness::{Client, Deployment, Node, json, sleep, within};

on_both_stores!(
    a_ban_holds_against_the_owner_by_every_route,
    a_ban_outlasts_an_import_and_its_undo,
    lifting_a_ban_leaves_the_link_as_it_was,
    shortening_a_banned_links_url_again_is_refused,
    one_step_bans_a_user_with_their_links,
    a_users_ban_covers_the_links_that_they_are_making,
    one_step_bans_all_that_match_a_search,
);

const TARGET: &str = "https://example.com/prize";

/// An admin and the user `owner`, each with a token and a session.
async fn furnish(deployment: &Deployment) -> (Node, Client, Client) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    let owner = node.token(&deployment.user("owner")).login("owner").await;
    (node, admin, owner)
}

async fn ban(admin: &Client, key: &str) {
    admin.bulk(json!({"keys": [key], "action": "ban", "reason": "Phishing"})).await.is(200);
}

async fn a_ban_holds_against_the_owner_by_every_route(deployment: Deployment) {
    let (node, admin, owner) = furnish(&deployment).await;
    let other_node = deployment.start(&[]);
    deployment.team("crew", &[("owner", "owner")]);
    owner.create(json!({"url": TARGET, "key": "k", "aliases": ["also"], "tags": ["old"]})).await;
    owner.create(json!({"url": TARGET, "key": "fine", "tags": ["old"]})).await;
    other_node.visit("also").await.leads_to(TARGET);

    admin.bulk(json!({"keys": ["k"], "action": "ban"})).await.is(400).says("Give a reason");
    ban(&admin, "k").await;
    within(2, "the ban", async || other_node.visit("also").await.status == 410).await;
    let settings = async || {
        let mut link = owner.link("k").await;
        // The visits above are still being counted.
        link["clicks"].take();
        link
    };
    let banned = settings().await;
    assert_eq!(banned["ban"]["reason"], "Phishing");
    owner.get("/-/links/1").await.says("Phishing");

    let mut attempts = vec![
        owner.patch("k", json!({"disabled": false})).await,
        owner.patch("also", json!({"url": "example.org"})).await,
        owner.patch("k", json!({"team": "crew"})).await,
        owner.send("DELETE", "/api/v1/links/k").await,
        owner.send("DELETE", "/api/v1/links/k?purge=true").await,
        owner.send("DELETE", "/api/v1/links/k/stats").await,
        owner.send("POST", "/api/v1/links/k/restore").await,
    ];
    for action in ["enable", "delete", "restore", "purge", "unban"] {
        attempts.push(owner.bulk(json!({"keys": ["k"], "action": action})).await);
        attempts.push(owner.form("/-/links", &[("action", action), ("id", "1")]).await);
    }
    for action in ["delete", "restore", "purge", "erase-clicks", "unban"] {
        attempts.push(owner.form("/-/links/1", &[("action", action)]).await);
    }
    for attempt in attempts {
        attempt.is(403);
    }
    let both = [("action", "disable"), ("id", "1"), ("id", "2")];
    let list = owner.form("/-/links", &both).await.is(403).says("An admin has banned");
    assert_eq!(list.text.matches(" checked>").count(), 2, "the ticks are kept");
    node.visit("fine").await.leads_to(TARGET);
    let rename = [("from", "old"), ("to", "new"), ("expect", "2")];
    assert!(owner.outcome("/-/tags", &rename).await.contains("1 link is banned"));
    let purge_all = json!({"matching": {}, "expect": 2, "action": "purge"});
    assert_eq!(owner.bulk(purge_all).await.is(200).json(), json!({"changed": 1}));
    admin.patch("k", json!({"disabled": false})).await.is(409).says("ban");

    assert_eq!(settings().await, banned);
    assert_eq!(owner.keys("state=banned").await, ["k"]);
    for path in ["k", "also", "K.", "k+"] {
        let reply = node.visit(path).await.problem(410, "banned");
        assert!(!reply.text.contains("Phishing") && !reply.text.contains(TARGET));
    }
}

async fn a_ban_outlasts_an_import_and_its_undo(deployment: Deployment) {
    let (node, admin, owner) = furnish(&deployment).await;
    let file = format!("key,url\nk,{TARGET}\nfine,{TARGET}");
    owner.upload(file.clone(), "import").await.is(200);
    let export = owner.get("/api/v1/export?format=jsonl").await.text;
    ban(&admin, "k").await;

    owner.form("/-/imports/1", &[("action", "undo")]).await.is(303);
    node.visit("fine").await.problem(410, "deleted");
    owner.upload(file, "import").await.is(200).says("banned");
    owner.upload(export, "import").await.is(200);
    node.visit("fine").await.leads_to(TARGET);
    node.visit("k").await.problem(410, "banned");
    assert_eq!(admin.link("k").await["url"], TARGET);
}

async fn shortening_a_banned_links_url_again_is_refused(deployment: Deployment) {
    let (node, admin, owner) = furnish(&deployment).await;
    let key = owner.shorten(TARGET).await.is(201).key();
    ban(&admin, &key).await;
    owner.shorten(TARGET).await.problem(403, "forbidden").says("an admin has banned that link");
    owner.form("/yourls-api.php", &[("action", "shorturl"), ("url", TARGET)]).await.is(403);
    owner.upload(format!("url\n{TARGET}"), "import").await.is(200).says("an admin has banned");
    assert_eq!(owner.keys("").await, [key.as_str()]);

    admin.bulk(json!({"keys": [key], "action": "unban"})).await.is(200);
    assert_eq!(owner.shorten(TARGET).await.is(200).key(), key);
    node.visit(&key).await.leads_to(TARGET);
}

async fn lifting_a_ban_leaves_the_link_as_it_was(deployment: Deployment) {
    let (node, admin, owner) = furnish(&deployment).await;
    let keys = ["open", "off", "deleted"];
    owner
        .create_all(keys.map(|key| json!({"url": TARGET, "key": key, "disabled": key == "off"})))
        .await;
    owner.send("DELETE", "/api/v1/links/deleted").await.is(204);
    admin.bulk(json!({"keys": keys, "action": "ban", "reason": "Phishing"})).await.is(200);
    owner.send("POST", "/api/v1/links/deleted/restore").await.is(403);

    admin.bulk(json!({"keys": keys, "action": "unban"})).await.is(200);
    node.visit("open").await.leads_to(TARGET);
    node.visit("off").await.problem(410, "disabled");
    node.visit("deleted").await.problem(410, "deleted");
    assert_eq!(
        owner.patch("off", json!({"disabled": false})).await.is(200).json()["ban"],
        json!(null)
    );
}

async fn one_step_bans_a_user_with_their_links(deployment: Deployment) {
    let (node, admin, owner) = furnish(&deployment).await;
    deployment.team("crew", &[("owner", "editor")]);
    owner.create(json!({"url": TARGET, "key": "own"})).await;
    let for_team = |key| json!({"url": TARGET, "key": key, "team": "crew"});
    admin.create(for_team("colleagues")).await;
    within(2, "the membership", async || {
        owner.post("/shorten", for_team("made")).await.status == 201
    })
    .await;

    admin.form("/-/users/1", &[("action", "ban"), ("reason", "Spam")]).await.is(409);
    admin.form("/-/users/2", &[("action", "ban")]).await.is(400).says("Give a reason");
    owner.get("/api/v1/links").await.is(200);
    let notice =
        admin.outcome("/-/users/2", &[("action", "ban"), ("reason", "Spam"), ("made", "on")]).await;
    assert_eq!(notice, "owner is disabled. Banned 2 links.");
    owner.get("/api/v1/links").await.is(401);
    assert_eq!(admin.keys("state=banned").await, ["made", "own"]);

    admin.outcome("/-/users/2", &[("action", "unban")]).await;
    node.visit("made").await.leads_to(TARGET);
    deployment.run(&["user", "ban", "owner", "--reason", "Spam again"]);
    within(2, "the ban", async || node.visit("made").await.status == 410).await;
    node.visit("colleagues").await.leads_to(TARGET);
}

async fn a_users_ban_covers_the_links_that_they_are_making(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = deployment.start(&[]);
    deployment.user("admin");
    let token = deployment.user("spammer");
    let admin_session = admin.login("admin").await;
    let spammer = node.token(&token);

    // This request is let in before the ban, and its body comes after it.
    let body = json!({"url": TARGET, "key": "late"}).to_string();
    let head = format!(
        "POST /shorten HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
         content-type: application/json\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
        body.len()
    );
    let mut slow = node.connect().await;
    slow.write_all(head.as_bytes()).await.unwrap();
    spammer.shorten(TARGET).await.is(201);

    let is_banned = AtomicBool::new(false);
    let spam = async {
        while !is_banned.load(SeqCst) {
            spammer.post("/shorten", json!({"url": TARGET, "title": "Prize"})).await;
            sleep(10).await;
        }
    };
    let ban = async {
        admin_session.outcome("/-/users/2", &[("action", "ban"), ("reason", "Spam")]).await;
        is_banned.store(true, SeqCst);
    };
    tokio::join!(spam, ban);
    slow.write_all(body.as_bytes()).await.unwrap();
    let mut answer = String::new();
    slow.read_to_string(&mut answer).await.unwrap();

    assert_eq!(deployment.count("links WHERE NOT disabled"), 0);
    assert!(answer.starts_with("HTTP/1.1 403"), "{answer}");
}

async fn one_step_bans_all_that_match_a_search(deployment: Deployment) {
    let (node, admin, owner) = furnish(&deployment).await;
    owner.create_all((0..600).map(|n| json!({"url": format!("{TARGET}/{n}")}))).await;
    let anonymous = node.shorten(TARGET).await.key();
    let fine = owner.shorten("https://example.org/").await.key();

    let edit =
        json!({"matching": {"q": "prize"}, "expect": 601, "action": "ban", "reason": "Scam"});
    assert_eq!(admin.bulk(edit).await.is(200).json(), json!({"changed": 601}));
    node.visit(&anonymous).await.problem(410, "banned");
    assert_eq!(admin.keys("state=active").await, [fine]);
    assert_eq!(admin.keys("state=disabled").await, [""; 0]);
}
