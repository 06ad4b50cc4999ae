//! Every route that has to do with links, with a link that is a team's.

use super::{Row, check, routes_in};
use crate::harness::{Deployment, json};

on_both_stores!(every_route_answers_each_member_as_it_should);

/// The statuses for an outsider, a viewer, an editor and an owner of the team.
const READ: [u16; 4] = [404, 200, 200, 200];
const WRITE: [u16; 4] = [404, 403, 200, 200];
const ERASE: [u16; 4] = [404, 403, 204, 204];
const FORM: [u16; 4] = [404, 403, 303, 303];
const ADMINS_ONLY: [u16; 4] = [404, 403, 403, 403];

const BULK: &str = "/api/v1/links/bulk";

const TABLE: &[Row<4>] = &[
    ("GET", "/api/v1/links", "team=crew", READ),
    ("GET", "/api/v1/links/{key}", "", READ),
    ("GET", "/api/v1/links/{key}/history", "", READ),
    ("GET", "/api/v1/links/{key}/qr", "", READ),
    ("GET", "/api/v1/links/{key}/stats", "", READ),
    ("GET", "/api/v1/stats", "team=crew", READ),
    ("POST", "/api/v1/shares", r#"{"key": "mine"}"#, [404, 403, 201, 201]),
    ("POST", "/api/v1/shares", r#"{"tag": "print", "team": "crew"}"#, [404, 403, 201, 201]),
    ("GET", "/api/v1/shares", "team=crew", READ),
    // The owner comes too late.
    ("DELETE", "/api/v1/shares/{id}", "", [404, 403, 204, 404]),
    ("GET", "/api/v1/events", "team=crew", READ),
    ("GET", "/api/v1/events/settings", "team=crew", READ),
    ("PATCH", "/api/v1/events/settings?team=crew", r#"{"clicks": true}"#, WRITE),
    (
        "POST",
        "/api/v1/webhooks",
        r#"{"url": "http://localhost:1/", "events": ["link.restored"], "team": "crew"}"#,
        [404, 403, 201, 201],
    ),
    ("GET", "/api/v1/webhooks", "team=crew", READ),
    ("GET", "/-/webhooks", "team=crew", READ),
    ("POST", "/-/webhooks?team=crew", "action=clicks-off", FORM),
    ("POST", "/-/webhooks?team=crew", "action=add&url=http://localhost:1/&link.restored=on", WRITE),
    ("GET", "/-/webhooks/{id}", "", WRITE),
    ("POST", "/-/webhooks/{id}", "action=redeliver-all", FORM),
    ("DELETE", "/api/v1/webhooks/{id}", "", [404, 403, 204, 404]),
    ("GET", "/-/tools", "team=crew", READ),
    ("GET", "/-/shares", "team=crew", READ),
    ("POST", "/-/shares?link=1", "action=add", FORM),
    ("POST", "/-/shares?team=crew&tag=print", "action=add", FORM),
    ("POST", "/-/links/{id}/qr", "", FORM),
    ("GET", "/api/v1/export", "team=crew", READ),
    ("GET", "/api/v1/export", "team=crew&format=jsonl", READ),
    ("GET", "/yourls-api.php", "action=url-stats&shorturl=mine", READ),
    // The link has a click cap, so a visitor is not told its target.
    ("POST", "/yourls-api.php", "action=expand&shorturl=mine", [403, 200, 200, 200]),
    ("GET", "/", "team=crew", READ),
    ("GET", "/-/new", "team=crew", READ),
    ("GET", "/-/new", "copy=1", READ),
    ("GET", "/-/links", "team=crew", READ),
    ("GET", "/-/links/{id}", "", READ),
    ("GET", "/-/links/{id}/stats", "", READ),
    ("GET", "/-/links/{id}/rules", "", READ),
    ("GET", "/-/links/{id}/qr", "", READ),
    ("GET", "/-/stats", "team=crew", READ),
    ("GET", "/-/tags", "team=crew", READ),
    ("GET", "/-/export", "team=crew&format=csv", READ),
    ("GET", "/-/import", "team=crew", READ),
    ("GET", "/-/activity", "team=crew", READ),
    ("GET", "/-/activity", "link=1", READ),
    ("GET", "/-/teams/{id}", "", READ),
    ("POST", BULK, r#"{"keys": ["mine"], "action": "enable"}"#, WRITE),
    ("POST", BULK, r#"{"matching": {"team": "crew"}, "expect": 2, "action": "enable"}"#, WRITE),
    ("POST", BULK, r#"{"keys": ["mine"], "action": "ban", "reason": "Spam"}"#, [403; 4]),
    ("POST", BULK, r#"{"keys": ["mine"], "action": "unban"}"#, [403; 4]),
    ("PATCH", "/api/v1/links/{key}", r#"{"title": "t"}"#, WRITE),
    ("DELETE", "/api/v1/links/{key}", "", ERASE),
    ("POST", "/api/v1/links/{key}/restore", "", WRITE),
    ("DELETE", "/api/v1/links/{key}/stats", "", ERASE),
    (
        "POST",
        "/shorten",
        r#"{"url": "example.com", "title": "t", "team": "crew"}"#,
        [404, 403, 201, 201],
    ),
    ("POST", "/?team=crew", "url=example.com", WRITE),
    ("POST", "/-/links?team=crew", "action=enable&id=1", FORM),
    ("POST", "/-/links/{id}", "action=restore", FORM),
    ("POST", "/-/links/{id}/rules", "action=app-stores&ios_url=example.org", FORM),
    ("POST", "/-/links/{id}", "action=ban&reason=Spam", ADMINS_ONLY),
    ("POST", "/-/tags?team=crew", "from=print&to=paper&ask=1", WRITE),
    ("POST", "/-/tags?team=crew", "from=print&to=paper&expect=any", FORM),
    ("POST", "/-/tokens", "action=add&name=Script&team=crew", READ),
    ("GET", "/-/imports/{id}", "", READ),
    ("POST", "/-/imports/{id}", "action=undo", FORM),
    ("POST", "/-/teams/{id}", "action=add&name=admin&role=viewer", [404, 403, 403, 303]),
    // It has links.
    ("POST", "/-/teams/{id}", "action=dissolve", [404, 403, 403, 409]),
    // Last, since it takes the link away.
    ("PATCH", "/api/v1/links/{key}", r#"{"team": null}"#, [404, 403, 403, 200]),
];

/// These take a file or answer for each link, and are checked apart from the table.
const APART: [&str; 2] = ["POST /-/import", "POST /api/v1/links/batch"];

/// The paths that answer the same whatever teams a user is in.
const UNRELATED: [&str; 30] = [
    "/{key}",
    "/api/v1/ids",
    "/api/v1/openapi.json",
    "/api/v1/misses",
    "/-/misses",
    "/-/shared/{secret}",
    "/-/qr",
    "/-/setup",
    "/-/login",
    "/-/login/oidc",
    "/-/login/oidc/callback",
    "/-/logout",
    "/-/account",
    "/-/tokens",
    "/-/teams",
    "/-/settings",
    "/-/manifest.webmanifest",
    "/-/report",
    "/-/reports",
    "/-/site",
    "/-/users",
    "/-/users/{id}",
    "/-/domains",
    "/-/blocks",
    "/-/healthy",
    "/-/ready",
    "/-/metrics",
    "/-/assets/{name}",
    "/favicon.ico",
    "/robots.txt",
];

async fn every_route_answers_each_member_as_it_should(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    deployment.team("crew", &[]);
    let mut callers = Vec::new();
    for name in ["outsider", "viewer", "editor", "owner"] {
        let token = deployment.user(name);
        if name != "outsider" {
            deployment.run(&["team", "member", "crew", name, "--role", name]);
        }
        callers.push(node.token(&token).login(name).await);
    }
    let callers: [_; 4] = callers.try_into().ok().unwrap();
    let editor = &callers[2];
    let link = json!({"url": "example.com", "key": "mine", "tags": ["print"], "max_clicks": 9, "team": "crew"});
    editor.create(link).await;
    editor.upload_to("?team=crew", "key,url\nimported,example.com", "import").await.is(200);

    let mut unchecked = &admin.routes().await - &routes_in(TABLE);
    unchecked.retain(|route| !UNRELATED.contains(&route.split_once(' ').unwrap().1));
    assert_eq!(unchecked, APART.map(String::from).into());
    check(TABLE, callers.each_ref()).await;

    for (caller, expected) in callers.iter().zip(WRITE) {
        caller.upload_to("?team=crew", "url\nexample.org", "import").await.is(expected);
        let links = json!({"links": [{"url": "example.net", "team": "crew"}]});
        let result = &caller.post("/api/v1/links/batch", links).await.is(200).json()["results"][0];
        assert_eq!(result["status"].as_u64().unwrap_or(200), u64::from(expected), "{result}");
    }
}
