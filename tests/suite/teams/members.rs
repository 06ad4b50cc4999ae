//! Making a team, and who is in it.

use crate::harness::{Deployment, at_once, json, within};

on_both_stores!(
    members_share_links_and_each_link_knows_its_maker,
    a_removed_member_is_out_on_every_node_within_two_seconds,
    a_team_keeps_an_owner,
    a_removal_ends_an_export_that_is_under_way,
    only_an_empty_team_can_be_removed,
);

async fn members_share_links_and_each_link_knows_its_maker(deployment: Deployment) {
    let node = deployment.start(&[]);
    let [first, second] = ["first", "second"].map(|name| node.token(&deployment.user(name)));
    deployment.team("Crew", &[("first", "editor"), ("second", "editor")]);
    assert_eq!(deployment.run(&["team", "list"]), "crew\tfirst (editor), second (editor)");

    let plain = json!({"url": "https://example.com/", "team": "crew"});
    let shared = first.create(plain.clone()).await;
    assert_eq!(second.post("/shorten", plain).await.is(200).key(), shared);
    let own = first.shorten("https://example.com/").await.is(201).json();
    assert_eq!((&own["team"], &own["owner"]), (&json!(null), &json!("first")));
    second.create(json!({"url": "example.org", "key": "later", "team": "CREW"})).await;

    let link = second.patch(&shared, json!({"title": "Mended"})).await.is(200).json();
    assert_eq!((&link["team"], &link["created_by"]), (&json!("crew"), &json!("first")));
    assert_eq!(first.keys("team=crew").await, ["later", &shared]);
    assert_eq!(first.keys("team=crew&created_by=second").await, ["later"]);
    assert_eq!(first.keys("team=crew&created_by=nobody").await, [""; 0]);
    assert_eq!(first.keys("").await, [own["key"].as_str().unwrap()]);
    first.get("/api/v1/links?team=other").await.is(404).says("You are in no team named “other”.");
}

async fn a_removed_member_is_out_on_every_node_within_two_seconds(deployment: Deployment) {
    let (here, there) = (deployment.start(&[]), deployment.start(&[]));
    deployment.user("owner");
    let leaver = there.token(&deployment.user("leaver")).login("leaver").await;
    deployment.team("crew", &[("owner", "owner"), ("leaver", "editor")]);
    let for_team = there.token(&deployment.token("leaver", &["--team", "crew"]));
    for_team.create(json!({"url": "https://example.com/", "key": "k"})).await;
    let owner = here.login("owner").await;
    let statuses = async || {
        [
            leaver.get("/-/links/1").await.status,
            leaver.get("/api/v1/links/k").await.status,
            for_team.get("/api/v1/links/k").await.status,
        ]
    };
    within(2, "the membership", async || statuses().await == [200; 3]).await;

    let notice = owner.outcome("/-/teams/3", &[("action", "remove"), ("id", "2")]).await;
    assert!(notice.starts_with("leaver is out of the team"), "{notice}");
    leaver.at(&here).get("/api/v1/links/k").await.is(404);
    within(2, "the removal", async || statuses().await == [404, 404, 401]).await;
    there.visit("k").await.leads_to("https://example.com/");
    let from_older_tab = [("action", "remove"), ("id", "2"), ("ask", "1")];
    owner.form("/-/teams/3", &from_older_tab).await.is(409).says("no longer in this team");

    owner
        .form("/-/teams/3", &[("action", "add"), ("name", "leaver"), ("role", "viewer")])
        .await
        .is(303);
    within(2, "the return, without the token", async || statuses().await == [200, 200, 401]).await;
    let again = [("action", "add"), ("name", "Leaver"), ("role", "editor")];
    assert!(
        owner.outcome("/-/teams/3", &again).await.ends_with("is a viewer of the team already.")
    );

    let from_older_tab = [("action", "save"), ("url", "example.org"), ("title", "Typed with care")];
    leaver
        .form("/-/links/1", &from_older_tab)
        .await
        .is(403)
        .says("you are a viewer")
        .says("Typed with care");
}

async fn a_removal_ends_an_export_that_is_under_way(deployment: Deployment) {
    let node = deployment.start(&[]);
    let leaver = node.token(&deployment.user("leaver"));
    deployment.team("crew", &[("leaver", "viewer")]);
    // More than the sockets' buffers take, so that the export has to wait for its reader.
    let rows: String =
        (0..1000).map(|n| format!("k{n},example.com/{}\n", "a".repeat(30_000))).collect();
    let imported =
        deployment.feed(&["import", "-", "--team", "crew"], format!("key,url\n{rows}").as_bytes());
    assert!(imported.status.success(), "{imported:?}");

    let export = leaver.request("GET", "/api/v1/export?team=crew").send().await.unwrap();
    assert_eq!(export.status(), 200);
    deployment.run(&["team", "remove-member", "crew", "leaver"]);
    assert!(export.bytes().await.is_err(), "the export ran to its end");
}

async fn a_team_keeps_an_owner(deployment: Deployment) {
    let nodes = [deployment.start(&[]), deployment.start(&[])];
    deployment.user("first");
    deployment.user("second");
    let owners = [nodes[0].login("first").await, nodes[1].login("second").await];
    owners[0].form("/-/teams", &[("name", "two words")]).await.is(400);
    owners[0].form("/-/teams", &[("name", "crew")]).await.is(303);
    owners[0].form("/-/teams/3", &[("action", "leave")]).await.is(409).says("only owner");
    let add = |name| [("action", "add"), ("name", name), ("role", "owner")];
    owners[0].form("/-/teams/3", &add("third")).await.is(400).says("no user named “third”");
    owners[0].form("/-/teams/3", &add("second")).await.is(303);
    within(2, "the membership", async || owners[1].get("/-/teams/3").await.status == 200).await;

    let leave = async |n: usize| owners[n].form("/-/teams/3", &[("action", "leave")]).await.status;
    let mut statuses = at_once(2, 2, leave).await;
    statuses.sort();
    assert_eq!(statuses, [303, 409]);
    assert_eq!(deployment.count("team_members WHERE role = 'owner'"), 1);
}

async fn only_an_empty_team_can_be_removed(deployment: Deployment) {
    let node = deployment.start(&[]);
    deployment.user("owner");
    deployment.team("crew", &[("owner", "owner")]);
    let for_team = node.token(&deployment.token("owner", &["--team", "crew"]));
    for_team.create(json!({"url": "example.com", "key": "k"})).await;
    for_team.send("DELETE", "/api/v1/links/k").await.is(204);
    assert!(deployment.refuse(&["team", "remove", "crew"]).contains("has links"));

    for_team.send("DELETE", "/api/v1/links/k?purge=true").await.is(204);
    deployment.run(&["team", "remove", "crew"]);
    within(2, "the token's end", async || for_team.get("/api/v1/links").await.status == 401).await;

    // Whoever comes next inherits nothing of the team.
    let next = node.token(&deployment.user("next"));
    deployment.team("crew", &[("next", "owner")]);
    next.send("POST", "/api/v1/links/k/restore").await.is(404);
    assert_eq!(
        deployment
            .count("links WHERE owner_id IN (SELECT id FROM users UNION SELECT id FROM teams)"),
        0
    );
}
