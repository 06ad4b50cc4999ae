//! Shared stats show what was shared and no more, for as long as they should.

use super::{IPHONE, await_clicks, report, start};
use crate::harness::{Client, Deployment, Value, json};

on_both_stores!(
    a_links_share_needs_no_login_until_it_is_ended,
    a_share_shows_no_guarded_or_earlier_target,
    a_tags_share_covers_one_owner_and_names_no_guarded_link,
    a_share_ends_with_its_makers_rights_or_its_link,
);

/// The path of a new share.
async fn share(client: &Client, subject: Value) -> String {
    let made = client.post("/api/v1/shares", subject).await.is(201).json();
    made["url"].as_str().unwrap().strip_prefix(&client.url).unwrap().into()
}

async fn clicks_at(visitor: &Client, path: &str) -> String {
    visitor.get(path).await.is(200).between("id=\"clicks\">", "<").into()
}

/// The page and its CSV.
async fn all_text(visitor: &Client, path: &str, query: &str) -> String {
    let text =
        async |format| visitor.get(&format!("{path}?{query}&format={format}")).await.is(200).text;
    text("page").await + &text("csv").await
}

async fn a_links_share_needs_no_login_until_it_is_ended(deployment: Deployment) {
    let node = start(&deployment);
    let user = node.token(&deployment.user("user"));
    let stranger = node.token(&deployment.user("stranger"));
    user.create(json!({"url": "example.com", "key": "k", "title": "<b>Sale</b>", "tags": ["t"]}))
        .await;
    user.create(json!({"url": "example.com", "key": "unshared", "tags": ["t"]})).await;
    for (key, country) in [("k", "NP"), ("k", "DE"), ("unshared", "NP")] {
        node.with("country", country).visit(key).await.is(301);
    }
    await_clicks(&user, "stats", 3).await;
    let path = share(&user, json!({"key": "k", "tz": "Asia/Kathmandu"})).await;
    let second = share(&user, json!({"key": "k", "name": "The agency"})).await;

    let page = node.get(&path).await.is(200).says("Asia/Kathmandu time").says("noindex");
    assert_eq!([page.header("x-robots-tag"), page.header("set-cookie")], ["noindex, nofollow", ""]);
    assert!(!page.text.contains("<b>Sale") && !page.text.contains("method=\"post\""));
    for (query, clicks) in
        [("", "2"), ("country=NP", "1"), ("tag=t&links=all&link=2", "2"), ("key=unshared", "0")]
    {
        assert_eq!(clicks_at(&node, &format!("{path}?{query}")).await, clicks, "{query}");
    }
    node.form(&path, &[]).await.is(405);
    for body in [json!({}), json!({"key": "k", "tag": "t"}), json!({"tag": " "})] {
        user.post("/api/v1/shares", body).await.problem(400, "invalid_field");
    }

    let listed = report(&user, "shares").await["shares"].clone();
    assert_eq!([&listed[1]["key"], &listed[1]["url"]], ["k", &format!("{}{path}", node.url)]);
    assert_eq!(report(&stranger, "shares").await["shares"], json!([]));
    let end = format!("/api/v1/shares/{}", listed[1]["id"]);
    stranger.send("DELETE", &end).await.is(404);
    user.send("DELETE", &end).await.is(204);
    for gone in [&path, "/-/shared/0123456789abcdefghijkl", "/-/shared/%00"] {
        node.get(gone).await.is(404).says("No stats are shared at this address");
    }
    assert_eq!(listed[0]["name"], "The agency");
    assert!(!node.get(&second).await.is(200).text.contains("The agency"));
    let trail =
        user.login("user").await.get("/-/activity").await.says("stopped a share of the stats of");
    assert!(!trail.text.contains(second.rsplit('/').next().unwrap()));
}

async fn a_share_shows_no_guarded_or_earlier_target(deployment: Deployment) {
    let node = start(&deployment);
    let user = node.token(&deployment.user("user"));
    let rules = json!([{"when": {"device": ["phone"]}, "url": "https://phones.example/"}]);
    user.create(json!({"url": "https://earlier.example/", "key": "k", "rules": rules})).await;
    let phone = node.with("user-agent", IPHONE);
    for visitor in [&phone, &phone, &node] {
        visitor.visit("k").await.is(301);
    }
    await_clicks(&user, "stats", 3).await;
    user.patch("k", json!({"url": "https://present.example/"})).await.is(200);
    let targets = report(&user, "links/k/stats").await["targets"].clone();
    let [phones, earlier] = [0, 1].map(|place| targets[place]["name"].as_str().unwrap());
    let path = share(&user, json!({"key": "k"})).await;

    let shown = all_text(&node, &path, &format!("target={earlier}")).await;
    assert!(
        shown.contains("phones.example")
            && !shown.contains("earlier.example")
            && !shown.contains(earlier)
    );
    assert_eq!(clicks_at(&node, &format!("{path}?target={phones}")).await, "2");
    for guard in [
        json!({"password": "secret"}),
        json!({"password": null, "max_clicks": 9}),
        json!({"max_clicks": null, "disabled": true}),
    ] {
        user.patch("k", guard).await.is(200);
        let shown = all_text(&node, &path, &format!("target={phones}")).await;
        assert!(!shown.contains(".example") && !shown.contains(phones), "{shown}");
        assert_eq!(clicks_at(&node, &format!("{path}?target={phones}")).await, "3");
    }
}

async fn a_tags_share_covers_one_owner_and_names_no_guarded_link(deployment: Deployment) {
    let node = start(&deployment);
    let admin = node.token(&deployment.user("admin"));
    let other = node.token(&deployment.user("other"));
    admin
        .create(
            json!({"url": "target.example", "key": "open-one", "tags": ["t"], "title": "Poster"}),
        )
        .await;
    admin.create(json!({"url": "target.example", "key": "hidden-key", "tags": ["t"], "title": "hidden-title", "max_clicks": 9})).await;
    admin.create(json!({"url": "target.example", "key": "hidden-untagged", "tags": ["u"]})).await;
    other.create(json!({"url": "target.example", "key": "hidden-others", "tags": ["t"]})).await;
    for key in ["open-one", "hidden-key", "hidden-untagged", "hidden-others"] {
        node.visit(key).await.is(301);
    }
    await_clicks(&admin, "stats", 4).await;
    let domain = [("action", "add"), ("host", "hidden-domain.example"), ("keys", "own")];
    node.login("admin").await.form("/-/domains", &domain).await.is(303);
    admin.patch("hidden-key", json!({"domain": "hidden-domain.example"})).await.is(200);

    let path = share(&admin, json!({"tag": "t"})).await;
    let logged_in = node.login("admin").await;
    for query in ["", "tag=u", "tag=", "owner=other", "links=all", "key=hidden-key", "target=0"] {
        for visitor in [&*node, &logged_in] {
            let shown = all_text(visitor, &path, query).await;
            assert!(shown.contains("Poster") && shown.contains("A private link"), "{query}");
            assert!(
                !shown.contains("hidden-")
                    && !shown.contains("target.example")
                    && !shown.contains("/-/links"),
                "{query}"
            );
            assert_eq!(clicks_at(visitor, &format!("{path}?{query}")).await, "2", "{query}");
        }
    }
}

async fn a_share_ends_with_its_makers_rights_or_its_link(deployment: Deployment) {
    let [owner, editor] = ["owner", "editor"].map(|name| deployment.user(name));
    deployment.team("crew", &[("owner", "owner"), ("editor", "editor")]);
    let node = start(&deployment);
    let owner = node.token(&owner);
    let editor = node.token(&editor);
    owner
        .create_all(
            ["a", "b", "c"].map(|key| json!({"url": "example.com", "key": key, "team": "crew"})),
        )
        .await;
    let status = async |path: &str| node.get(path).await.status;

    let of_tag = share(&editor, json!({"tag": "t", "team": "crew"})).await;
    deployment.run(&["user", "disable", "editor"]);
    assert_eq!(status(&of_tag).await, 404);
    deployment.run(&["user", "enable", "editor"]);
    assert_eq!(status(&of_tag).await, 200);
    deployment.run(&["team", "remove-member", "crew", "editor"]);
    deployment.run(&["team", "member", "crew", "editor", "--role", "editor"]);
    assert_eq!(status(&of_tag).await, 404);

    let mut paths = Vec::new();
    for key in ["a", "b", "c"] {
        paths.push(share(&owner, json!({"key": key})).await);
    }
    deployment.run(&["team", "member", "crew", "editor", "--role", "viewer"]);
    let viewer = node.token(&deployment.token("editor", &[]));
    assert_eq!(report(&viewer, "shares?team=crew").await["shares"], json!([]));
    owner.patch("a", json!({"team": null})).await.is(200);
    owner.patch("a", json!({"team": "crew"})).await.is(200);
    owner.send("DELETE", "/api/v1/links/b?purge=true").await.is(204);
    owner.send("DELETE", "/api/v1/links/c").await.is(204);
    for path in &paths {
        assert_eq!(status(path).await, 404);
    }
    owner.send("POST", "/api/v1/links/c/restore").await.is(200);
    assert_eq!((status(&paths[2]).await, deployment.count("shares")), (200, 1));
}
