//! A domain that is reserved for some teams.

use crate::harness::{Deployment, json, within};

on_both_stores!(a_reserved_domain_takes_only_its_teams_links);

async fn a_reserved_domain_takes_only_its_teams_links(deployment: Deployment) {
    let (here, there) = (deployment.start(&[]), deployment.start(&[]));
    deployment.user("admin");
    let token = deployment.user("user");
    deployment.team("brand", &[("user", "owner")]);
    deployment.team("other", &[("user", "owner")]);
    let (admin, user) = (here.login("admin").await, here.token(&token).login("user").await);
    let add = [("action", "add"), ("host", "go.test"), ("keys", "own")];
    admin.form("/-/domains", &add).await.is(303);
    let link =
        |key, team| json!({"url": "example.com", "key": key, "domain": "go.test", "team": team});
    user.create(link("early", None)).await;
    user.create(json!({"url": "example.com", "key": "elsewhere"})).await;

    let reserve = [("action", "reserve"), ("id", "1"), ("team_3", "on")];
    assert!(admin.outcome("/-/domains", &reserve).await.starts_with("go.test is reserved."));
    user.create(link("ours", Some("brand"))).await;
    for refused in [
        user.post("/shorten", link("own", None)).await,
        user.post("/shorten", link("others", Some("other"))).await,
        here.with("host", "go.test").shorten("example.com").await,
        user.with("host", "go.test").get("/yourls-api.php?action=shorturl&url=example.com").await,
        user.patch("elsewhere", json!({"domain": "go.test"})).await,
        user.patch("early?domain=go.test", json!({"aliases": ["more"]})).await,
        user.patch("ours?domain=go.test", json!({"team": null})).await,
        user.patch("ours?domain=go.test", json!({"team": null, "domain": ""})).await,
    ] {
        refused.is(403).says("reserved");
    }
    user.upload("short_url,url\nhttps://go.test/in,example.com", "import").await.says("reserved");
    user.patch("early?domain=go.test", json!({"url": "example.org"})).await.is(200);
    assert_eq!(user.keys("domain=go.test").await, ["early"]);
    assert!(!user.get("/-/new").await.text.contains("go.test"));
    user.get("/-/new?team=brand").await.says("go.test");

    let probe = json!({"url": "example.com", "domain": "go.test"});
    within(2, "the other node", async || {
        user.at(&there).post("/shorten", probe.clone()).await.status == 403
    })
    .await;
    admin.outcome("/-/domains", &[("action", "reserve"), ("id", "1")]).await;
    user.create(link("own", None)).await;
}
