//! Every route, with a link that is one user's own.

use super::{LOGIN, Row, check, routes_in};
use crate::harness::{Deployment, json};

on_both_stores!(every_route_answers_each_role_as_it_should);

/// The statuses for anonymous, another user, the link's owner and an admin.
const OPEN: [u16; 4] = [200; 4];
const API_USER: [u16; 4] = [401, 200, 200, 200];
const API_OWNER: [u16; 4] = [401, 404, 200, 200];
const API_ADMIN: [u16; 4] = [401, 403, 403, 200];
const PAGE_USER: [u16; 4] = [LOGIN, 200, 200, 200];
const PAGE_OWNER: [u16; 4] = [LOGIN, 404, 200, 200];
const PAGE_ADMIN: [u16; 4] = [LOGIN, 403, 403, 200];
const FORM_OWNER: [u16; 4] = [LOGIN, 404, 303, 303];
const FORM_ADMIN: [u16; 4] = [LOGIN, 403, 403, 303];

/// Its address is out of reach, so nothing is sent.
const WEBHOOK_OF_OWNER: &str =
    r#"{"url": "http://localhost:1/", "events": ["link.restored"], "owner": "owner"}"#;

const TABLE: &[Row<4>] = &[
    ("GET", "/{key}", "", [301; 4]),
    ("POST", "/{key}", "", [303; 4]),
    ("OTHER", "/{unrouted}", "", [405; 4]),
    ("POST", "/shorten", r#"{"url": "example.com", "title": "t"}"#, [201; 4]),
    ("POST", "/api/v1/ids", "{}", API_ADMIN),
    ("GET", "/api/v1/links", "", API_USER),
    ("POST", "/api/v1/links/batch", r#"{"links": []}"#, API_USER),
    ("POST", "/api/v1/links/bulk", r#"{"keys": ["mine"], "action": "enable"}"#, API_OWNER),
    ("GET", "/api/v1/links/{key}", "", API_OWNER),
    ("PATCH", "/api/v1/links/{key}", r#"{"title": "t"}"#, API_OWNER),
    ("DELETE", "/api/v1/links/{key}", "", [401, 404, 204, 204]),
    ("POST", "/api/v1/links/{key}/restore", "", API_OWNER),
    ("GET", "/api/v1/links/{key}/history", "", API_OWNER),
    ("GET", "/api/v1/links/{key}/qr", "", API_OWNER),
    ("GET", "/api/v1/links/{key}/stats", "", API_OWNER),
    ("DELETE", "/api/v1/links/{key}/stats", "", [401, 404, 204, 204]),
    ("GET", "/api/v1/stats", "", API_USER),
    ("POST", "/api/v1/shares", r#"{"key": "mine"}"#, [401, 404, 201, 201]),
    ("POST", "/api/v1/shares", r#"{"tag": "print"}"#, [401, 201, 201, 201]),
    ("GET", "/api/v1/shares", "", API_USER),
    // The admin comes too late.
    ("DELETE", "/api/v1/shares/{id}", "", [401, 404, 204, 404]),
    ("GET", "/api/v1/events", "", API_USER),
    ("GET", "/api/v1/events", "owner=owner", [401, 403, 200, 200]),
    ("GET", "/api/v1/events/settings", "", API_USER),
    ("PATCH", "/api/v1/events/settings?owner=owner", r#"{"clicks": true}"#, [401, 403, 200, 200]),
    ("POST", "/api/v1/webhooks", WEBHOOK_OF_OWNER, [401, 403, 201, 201]),
    ("GET", "/api/v1/webhooks", "owner=owner", [401, 403, 200, 200]),
    ("GET", "/-/webhooks", "", PAGE_USER),
    ("POST", "/-/webhooks?owner=owner", "action=clicks-off", [LOGIN, 403, 303, 303]),
    ("GET", "/-/webhooks/{id}", "", PAGE_OWNER),
    ("POST", "/-/webhooks/{id}", "action=redeliver-all", FORM_OWNER),
    ("DELETE", "/api/v1/webhooks/{id}", "", [401, 404, 204, 404]),
    ("GET", "/api/v1/misses", "", API_ADMIN),
    ("GET", "/api/v1/export", "", API_USER),
    ("GET", "/api/v1/openapi.json", "", OPEN),
    ("GET", "/yourls-api.php", "action=url-stats&shorturl=mine", [403, 404, 200, 200]),
    ("POST", "/yourls-api.php", "action=db-stats", [403, 200, 200, 200]),
    ("GET", "/", "", OPEN),
    ("POST", "/", "url=example.com", OPEN),
    ("GET", "/-/new", "", OPEN),
    ("GET", "/-/qr", "key=mine", OPEN),
    ("GET", "/-/setup", "", [403; 4]),
    ("POST", "/-/setup", "name=x&password=long+enough", [403; 4]),
    ("GET", "/-/login", "", [200, 303, 303, 303]),
    ("POST", "/-/login", "name=other&password=correct+horse", [303; 4]),
    // Without single sign-on.
    ("GET", "/-/login/oidc", "", [404; 4]),
    ("GET", "/-/login/oidc/callback", "state=s&code=c", [403, 303, 303, 303]),
    ("GET", "/-/report", "", OPEN),
    ("POST", "/-/report", "url=mine&reason=Spam", [303; 4]),
    ("GET", "/-/teams", "", PAGE_USER),
    ("POST", "/-/teams", "name=crew", [LOGIN, 409, 409, 409]),
    ("GET", "/-/teams/{id}", "", PAGE_OWNER),
    ("POST", "/-/teams/{id}", "action=add&name=admin&role=viewer", FORM_OWNER),
    ("GET", "/-/activity", "", PAGE_USER),
    ("GET", "/-/activity", "link=1", PAGE_OWNER),
    ("GET", "/-/links", "owner=owner", [LOGIN, 403, 200, 200]),
    ("GET", "/api/v1/links", "owner=owner", [401, 403, 200, 200]),
    ("GET", "/api/v1/stats", "owner=owner", [401, 403, 200, 200]),
    ("GET", "/api/v1/export", "owner=owner", [401, 403, 200, 200]),
    ("GET", "/-/account", "", PAGE_USER),
    ("POST", "/-/account", "current=correct+horse&password=short", [LOGIN, 400, 400, 400]),
    ("GET", "/-/tokens", "", PAGE_USER),
    // Credential 3 is the owner's spare one, and not even an admin's to revoke.
    ("POST", "/-/tokens", "action=revoke&id=3", [LOGIN, 404, 303, 404]),
    ("GET", "/-/links", "", PAGE_USER),
    ("POST", "/-/links", "action=enable&id=1", FORM_OWNER),
    ("GET", "/-/links/{id}", "", PAGE_OWNER),
    ("POST", "/-/links/{id}", "action=restore", FORM_OWNER),
    ("GET", "/-/links/{id}/rules", "", PAGE_OWNER),
    ("POST", "/-/links/{id}/rules", "action=app-stores&ios_url=example.org", FORM_OWNER),
    ("GET", "/-/links/{id}/stats", "", PAGE_OWNER),
    ("GET", "/-/links/{id}/qr", "format=png", PAGE_OWNER),
    ("POST", "/-/links/{id}/qr", "", FORM_OWNER),
    ("GET", "/-/stats", "", PAGE_USER),
    ("GET", "/-/shares", "", PAGE_USER),
    ("GET", "/-/shares", "link=1", PAGE_OWNER),
    ("POST", "/-/shares?link=1", "action=add", FORM_OWNER),
    // Only its address opens a share.
    ("GET", "/-/shared/{secret}", "", [404; 4]),
    ("GET", "/-/misses", "", PAGE_ADMIN),
    ("POST", "/-/misses", "action=dismiss&key=k", FORM_ADMIN),
    ("GET", "/-/tools", "", PAGE_USER),
    ("GET", "/-/manifest.webmanifest", "", OPEN),
    ("GET", "/-/settings", "", PAGE_USER),
    ("GET", "/-/tags", "", PAGE_USER),
    // It asks about the links that have the tag, and the other user has none.
    ("POST", "/-/tags", "from=print&to=paper&ask=1", [LOGIN, 400, 200, 200]),
    ("GET", "/-/import", "", PAGE_USER),
    ("POST", "/-/import", "action=preview", [LOGIN, 400, 400, 400]),
    ("GET", "/-/imports/{id}", "", PAGE_OWNER),
    ("POST", "/-/imports/{id}", "action=undo", FORM_OWNER),
    ("GET", "/-/export", "format=csv", PAGE_USER),
    ("GET", "/-/site", "", PAGE_ADMIN),
    ("POST", "/-/site", "name=Ours", FORM_ADMIN),
    ("GET", "/-/users", "", PAGE_ADMIN),
    ("POST", "/-/users", "action=promote&id=4", FORM_ADMIN),
    ("GET", "/-/users/{id}", "", PAGE_ADMIN),
    ("POST", "/-/users/{id}", "action=unban", FORM_ADMIN),
    ("GET", "/-/reports", "", PAGE_ADMIN),
    ("POST", "/-/reports", "action=dismiss&id=1&through=1", FORM_ADMIN),
    ("GET", "/-/domains", "", PAGE_ADMIN),
    ("POST", "/-/domains", "action=add&host=go.example&keys=own", FORM_ADMIN),
    ("GET", "/-/blocks", "", PAGE_ADMIN),
    ("POST", "/-/blocks", "action=add&host=spam.example", FORM_ADMIN),
    ("GET", "/-/healthy", "", OPEN),
    ("GET", "/-/ready", "", OPEN),
    ("GET", "/-/metrics", "", API_ADMIN),
    ("GET", "/-/assets/{name}", "", OPEN),
    ("GET", "/favicon.ico", "", OPEN),
    ("GET", "/robots.txt", "", OPEN),
    // Last, since it ends the sessions.
    ("POST", "/-/logout", "", [303; 4]),
];

async fn every_route_answers_each_role_as_it_should(deployment: Deployment) {
    let node = deployment.start(&[]);
    let owner_token = deployment.user("owner");
    deployment.run(&["token", "create", "owner"]);
    deployment.team("crew", &[("owner", "owner")]);
    let other = node.token(&deployment.user("other")).login("other").await;
    let admin = node.token(&deployment.user("admin")).login("admin").await;
    let owner = node.token(&owner_token).login("owner").await;
    owner.create(json!({"url": "https://example.com/", "key": "mine", "tags": ["print"]})).await;
    owner.upload("key,url\nimported,example.com", "import").await.is(200);

    assert_eq!(routes_in(TABLE), admin.routes().await);
    check(TABLE, [&node, &other, &owner, &admin]).await;

    assert!(
        !other.keys("").await.contains(&"mine".into()) && other.keys("q=mine").await.is_empty()
    );
    assert_eq!(admin.keys("").await.len(), 9, "an admin sees all links, anonymous ones included");
}
