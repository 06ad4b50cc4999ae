//! A token's limits, expiry and last use. What each scope allows is in `access`.

use crate::harness::servers::PostgresServer;
use crate::harness::{Deployment, json, within};

on_both_stores!(a_token_shows_its_last_use_and_expires, a_token_gets_no_more_than_its_user_has);

async fn a_token_shows_its_last_use_and_expires(mut deployment: Deployment) {
    deployment.set_clock("@2027-03-01 12:00:00");
    deployment.user("user");
    let node = deployment.start(&[]);
    let user = node.login("user").await;
    let fields = [("action", "add"), ("name", "Report"), ("scope_read", "on"), ("days", "2")];
    let page = user.form("/-/tokens", &fields).await.is(200).says("Until 3 Mar 2027");
    assert!(!page.text.contains("Last used"));
    let token = node.token(page.between("id=\"token\">", "<"));

    token.get("/api/v1/links").await.is(200);
    token.shorten("example.com").await.problem(403, "forbidden").says("the scope create");
    let shows_use = async || user.get("/-/tokens").await.text.contains("Last used 1 Mar 2027");
    within(5, "the last use", shows_use).await;

    deployment.set_clock("@2027-03-03 12:10:00");
    within(2, "the expiry", async || token.get("/api/v1/links").await.status == 401).await;
    user.get("/-/tokens").await.says(">Expired<");
}

async fn a_token_gets_no_more_than_its_user_has(deployment: Deployment) {
    let node = deployment.start(&[]);
    deployment.user("user");
    deployment.team("crew", &[]);
    for (limits, cause) in [
        (["--scope", "metrics"], "Only an admin's token"),
        (["--scope", "read,delete"], "invalid value 'delete'"),
        (["--team", "crew"], "not in the team crew"),
        (["--team", "none"], "no team named “none”"),
        (["--expires-in", "0"], "invalid value '0'"),
    ] {
        let refusal = deployment.refuse(&[&["token", "create", "user"], &limits[..]].concat());
        assert!(refusal.contains(cause), "{refusal}");
    }

    deployment.run(&["team", "member", "crew", "user", "--role", "viewer"]);
    let token = node.token(&deployment.token("user", &["--team", "crew", "--scope", "create"]));
    token.shorten("example.com").await.is(403).says("you are a viewer");
    deployment.run(&["team", "member", "crew", "user", "--role", "editor"]);
    within(2, "the new role", async || token.shorten("example.com").await.status == 201).await;
    let own = token.post("/shorten", json!({"url": "example.org", "team": null})).await;
    own.is(403).says("This token is for one team's links");

    deployment.user("admin");
    deployment.user("admin2");
    let of_no_member = node.token(&deployment.token("admin", &["--team", "crew"]));
    assert_eq!(of_no_member.keys("").await.len(), 1);
    deployment.run(&["user", "demote", "admin"]);
    within(2, "the demotion", async || of_no_member.get("/api/v1/links").await.status == 403).await;
    for path in ["/api/v1/export", "/api/v1/stats", "/yourls-api.php?action=stats"] {
        of_no_member.get(path).await.is(403).says("no longer in its team");
    }
}

#[tokio::test]
#[ignore = "needs Postgres: tests/run"]
async fn the_metrics_can_be_scraped_while_sql_is_down() {
    let mut postgres = PostgresServer::started();
    let deployment = Deployment::on(&postgres.url(), None);
    let node = deployment.start(&[]);
    deployment.user("admin");
    let former_admin = node.token(&deployment.user("admin2"));
    let reader = node.token(&deployment.token("admin", &["--scope", "read"]));
    // Nothing has used this token when the outage begins.
    let prometheus = node.token(&deployment.token("admin", &["--scope", "metrics"]));
    former_admin.get("/-/metrics").await.is(200);
    deployment.run(&["user", "demote", "admin2"]);
    // A block goes through the same log, so a node that knows of it knows of all before it.
    let block = [("action", "add"), ("host", "spam.test")];
    node.login("admin").await.form("/-/blocks", &block).await.is(303);

    postgres.kill();
    within(10, "the outage", async || prometheus.metric("database_up").await == 0.0).await;
    for refused in [&former_admin, &reader, &node.token("snl_guess"), &node] {
        let reply = refused.get("/-/metrics").await;
        assert!([401, 403, 503].contains(&reply.status), "{}", reply.text);
    }
    prometheus.get("/-/metrics").await.is(200);
}
