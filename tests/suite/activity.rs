//! The trail of who did what.

use crate::harness::{Client, Deployment, PASSWORD, json, within};

on_both_stores!(
    a_links_trail_has_old_and_new_values_until_it_is_purged,
    the_servers_trail_has_every_kind_of_change_and_no_secret,
    each_owner_sees_only_their_own_trail,
    links_that_were_made_together_each_show_it,
    entries_come_in_pages_and_are_kept_for_a_year,
);

/// The entries on a page, oldest first and without their times.
async fn trail(client: &Client, path: &str) -> Vec<String> {
    let page = client.get(path).await.is(200);
    let entry = |html: &str| {
        let html = html.split("<p class=\"meta\">").next().unwrap();
        let texts = html.split('<').map(|part| part.rsplit('>').next().unwrap());
        texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    };
    let list = page.between("<ol class=\"rows events\">", "</ol>");
    let mut entries: Vec<_> = list.split("<li>").skip(1).map(entry).collect();
    entries.reverse();
    entries
}

async fn a_links_trail_has_old_and_new_values_until_it_is_purged(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    let user = node.token(&deployment.user("user")).login("user").await;
    user.create(json!({"url": "https://example.com/private", "key": "k"})).await;
    let edit =
        json!({"url": "https://example.org/private", "title": "Private", "password": PASSWORD});
    user.patch("k", edit.clone()).await.is(200);
    user.patch("k", json!({"title": "Private"})).await.is(200);
    admin.bulk(json!({"keys": ["k"], "action": "ban", "reason": "Private"})).await.is(200);
    admin.bulk(json!({"keys": ["k"], "action": "unban"})).await.is(200);
    user.send("DELETE", "/api/v1/links/k").await.is(204);

    let expected = [
        "user made k Target https://example.com/private",
        "user changed k Target https://example.com/private → https://example.org/private Title Private Password set",
        "admin banned k Reason Private",
        "admin lifted the ban on k Reason Private → none",
        "user deleted k",
    ];
    assert_eq!(trail(&user, "/-/activity?link=1").await, expected);
    assert_eq!(trail(&user, "/-/links/1").await, expected);
    user.get("/-/links/1").await.says("With the token “<bdi>command line");

    user.send("DELETE", "/api/v1/links/k?purge=true").await.is(204);
    let left = trail(&user, "/-/activity?link=1").await;
    assert_eq!((&*left[1], &*left[5]), ("user changed k", "user purged k"));
    assert_eq!(deployment.count("events WHERE lower(changes) LIKE '%private%'"), 0);
}

#[tokio::test]
async fn times_in_the_trail_are_in_the_readers_zone() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    let time = "2040-01-01T00:00:00Z";
    user.create(json!({"url": "example.com", "key": "k", "expires_at": time})).await;
    let edit = json!({"title": time, "starts_at": time, "expires_at": "2040-01-01T00:00:45Z"});
    user.patch("k", edit).await.is(200);
    deployment.token("user", &["--expires-in", "30"]);

    let in_tokyo = user.with("cookie", &format!("{}; snowlink_zone=Asia/Tokyo", user.cookie()));
    let mut entries = trail(&in_tokyo, "/-/activity").await;
    let token = entries.pop().unwrap();
    let (_, expiry) = token.split_once("Expiry ").unwrap();
    assert!(jiff::civil::DateTime::strptime("%d %b %Y, %H:%M:%S JST", expiry).is_ok(), "{token}");
    assert_eq!(
        entries.pop().unwrap(),
        "user changed k Title 2040-01-01T00:00:00Z Start 1 Jan 2040, 09:00:00 JST \
         Expiry 1 Jan 2040, 09:00:00 JST → 1 Jan 2040, 09:00:45 JST"
    );
}

async fn the_servers_trail_has_every_kind_of_change_and_no_secret(deployment: Deployment) {
    let node = deployment.start(&[]);
    let token = deployment.user("admin");
    let admin = node.login("admin").await;
    for (path, fields) in [
        ("/-/users", &[("action", "add"), ("name", "user"), ("password", PASSWORD)][..]),
        ("/-/users", &[("action", "reset"), ("id", "2"), ("password", PASSWORD)]),
        ("/-/teams", &[("name", "crew")]),
        ("/-/teams/3", &[("action", "add"), ("name", "user"), ("role", "viewer")]),
        ("/-/teams/3", &[("action", "role"), ("id", "2"), ("role", "editor")]),
        ("/-/teams/3", &[("action", "remove"), ("id", "2")]),
        ("/-/users/2", &[("action", "ban"), ("reason", "Spam")]),
        ("/-/tokens", &[("action", "revoke"), ("id", "2")]),
        ("/-/domains", &[("action", "add"), ("host", "go.test"), ("keys", "own")]),
        ("/-/domains", &[("action", "reserve"), ("id", "1"), ("team_3", "on")]),
        ("/-/domains", &[("action", "remove"), ("id", "1")]),
        ("/-/blocks", &[("action", "add"), ("host", "spam.test")]),
        ("/-/blocks", &[("action", "remove"), ("host", "spam.test")]),
    ] {
        admin.form(path, fields).await.is(303);
    }
    admin.upload("key,url\nk,example.com", "import").await.is(200);
    admin.form("/-/imports/1", &[("action", "undo")]).await.is(303);

    let expected = [
        "The command line added the user admin Admin yes",
        "The command line made the token command line User admin Scopes all",
        "admin added the user user Admin no",
        "admin changed the user user Password changed",
        "admin made the team crew",
        "admin added the member user Team crew Role viewer",
        "admin changed the role of user Team crew Role viewer → editor",
        "admin removed the member user Team crew Role editor → none",
        "admin banned the user user Reason Spam",
        "admin revoked the token command line",
        "admin added the domain go.test Keys of its own yes",
        "admin changed the domain go.test Reserved for crew",
        "admin removed the domain go.test",
        "admin blocked spam.test",
        "admin unblocked spam.test",
        "admin began to import &#60;b&#62;links.csv",
        "admin finished importing &#60;b&#62;links.csv Links 1 imported, 0 already here, 0 refused",
        "admin undid the import of &#60;b&#62;links.csv",
    ];
    assert_eq!(trail(&admin, "/-/activity").await, expected);
    let stored = deployment.sql("SELECT subject || author || coalesce(changes, '') FROM events");
    let hashes = deployment.sql("SELECT hash FROM credentials");
    for secret in hashes.lines().chain([&token, PASSWORD, "argon2"]) {
        assert!(!stored.contains(secret), "{secret} in {stored}");
    }
}

async fn links_that_were_made_together_each_show_it(deployment: Deployment) {
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user")).login("user").await;
    user.create_all((0..40).map(|n| json!({"url": "example.com", "key": format!("k{n}")}))).await;
    assert_ne!(deployment.count("events WHERE shared_by IS NOT NULL"), 0);
    for n in 0..40 {
        let id = deployment.sql(&format!("SELECT CAST(id AS TEXT) FROM links WHERE key = 'k{n}'"));
        let trail = trail(&user, &format!("/-/activity?link={id}")).await;
        let without_target: Vec<_> =
            trail.iter().map(|entry| entry.split(" Target").next()).collect();
        assert_eq!(without_target, [Some(&*format!("user made k{n}"))]);
    }
}

async fn each_owner_sees_only_their_own_trail(deployment: Deployment) {
    let node = deployment.start(&[]);
    let token = deployment.user("maker");
    deployment.user("viewer");
    deployment.team("crew", &[("maker", "editor"), ("viewer", "viewer")]);
    let (maker, viewer) = (node.token(&token).login("maker").await, node.login("viewer").await);
    maker.create(json!({"url": "example.com/a", "key": "kept"})).await;
    maker.create(json!({"url": "example.com/b", "key": "given"})).await;
    maker.patch("given", json!({"team": "crew"})).await.is(200);

    let moved = "maker moved given Owner maker → the team crew";
    let of_team = trail(&viewer, "/-/activity?team=crew").await;
    assert_eq!((of_team.len(), &*of_team[3]), (4, moved), "{of_team:?}");
    assert_eq!(trail(&maker, "/-/activity").await.last().unwrap(), moved);
    assert_eq!(
        trail(&viewer, "/-/activity").await,
        ["The command line made the token command line User viewer Scopes all"]
    );

    deployment.token("maker", &["--team", "crew"]);
    deployment.run(&["team", "remove-member", "crew", "maker"]);
    let of_team = trail(&viewer, "/-/activity?team=crew").await;
    assert_eq!(of_team[5], "The command line revoked the token command line", "{of_team:?}");
}

async fn entries_come_in_pages_and_are_kept_for_a_year(mut deployment: Deployment) {
    deployment.set_clock("+0");
    let node = deployment.start(&[]);
    let token = deployment.user("user");
    let user = node.token(&token).login("user").await;
    user.create(json!({"url": "example.com", "key": "k"})).await;
    for number in 0..60 {
        user.patch("k", json!({"title": number.to_string()})).await.is(200);
    }
    let first_page = user.get("/-/activity?link=1").await;
    let older = format!("/-/activity?link=1&before={}", first_page.between("before=", "\""));
    assert_eq!(trail(&user, &older).await.last().unwrap(), "user changed k Title 8 → 9");

    deployment.set_clock("+2d");
    user.patch("k", json!({"title": "Recent"})).await.is(200);
    deployment.set_clock("+366d");
    let _later_node = deployment.start(&[]);
    within(10, "the old entries' end", async || deployment.count("events") == 1).await;
    assert_eq!(deployment.count("events WHERE changes LIKE '%Recent%'"), 1);
}
