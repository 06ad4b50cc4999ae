//! Every route that takes a token, with each scope and with a team's token.

use super::{Row, check, routes_in};
use crate::harness::{Deployment, json};

on_both_stores!(every_route_answers_each_token_as_it_should);

/// Those of an admin who owns the link `mine`, so that only a token's limits refuse anything.
const LIMITS: [&[&str]; 7] = [
    &["--scope", "create"],
    &["--scope", "read"],
    &["--scope", "write"],
    &["--scope", "metrics"],
    &["--scope", "ids"],
    &["--team", "crew"],
    &[],
];

const CREATE: [u16; 7] = [200, 403, 403, 403, 403, 200, 200];
const READ_ANY: [u16; 7] = [403, 200, 403, 403, 403, 200, 200];
const READ_MINE: [u16; 7] = [403, 200, 403, 403, 403, 404, 200];
const WRITE_MINE: [u16; 7] = [403, 403, 200, 403, 403, 404, 200];
const ERASE_MINE: [u16; 7] = [403, 403, 204, 403, 403, 404, 204];

const BULK: &str = "/api/v1/links/bulk";
const YOURLS: &str = "/yourls-api.php";

const TABLE: &[Row<7>] = &[
    ("GET", "/api/v1/links", "", READ_ANY),
    ("GET", "/api/v1/links", "team=crew", READ_ANY),
    ("GET", "/api/v1/links", "owner=admin", [403, 200, 403, 403, 403, 403, 200]),
    ("GET", "/api/v1/stats", "", READ_ANY),
    // A share is written, and then reads for whoever has it.
    ("POST", "/api/v1/shares", r#"{"key": "mine"}"#, [403, 403, 403, 403, 403, 404, 201]),
    ("GET", "/api/v1/shares", "", READ_ANY),
    ("DELETE", "/api/v1/shares/{id}", "", [403, 403, 204, 403, 403, 404, 404]),
    ("GET", "/api/v1/events", "", READ_ANY),
    ("GET", "/api/v1/events/settings", "", READ_ANY),
    (
        "PATCH",
        "/api/v1/events/settings",
        r#"{"clicks": true}"#,
        [403, 403, 200, 403, 403, 200, 200],
    ),
    (
        "POST",
        "/api/v1/webhooks",
        r#"{"url": "http://localhost:1/", "events": ["link.restored"]}"#,
        [403, 403, 403, 403, 403, 201, 201],
    ),
    ("GET", "/api/v1/webhooks", "", READ_ANY),
    ("DELETE", "/api/v1/webhooks/{id}", "", [403, 403, 204, 403, 403, 404, 404]),
    ("GET", "/api/v1/misses", "", [403, 200, 403, 403, 403, 403, 200]),
    ("GET", "/api/v1/export", "", READ_ANY),
    ("GET", "/api/v1/export", "format=jsonl", READ_ANY),
    ("GET", "/api/v1/links/{key}", "", READ_MINE),
    ("GET", "/api/v1/links/{key}/history", "", READ_MINE),
    ("GET", "/api/v1/links/{key}/qr", "", READ_MINE),
    ("GET", "/api/v1/links/{key}/stats", "", READ_MINE),
    ("GET", YOURLS, "action=url-stats&shorturl=mine", READ_MINE),
    ("GET", YOURLS, "action=expand&shorturl=mine", READ_ANY),
    ("GET", YOURLS, "action=stats", READ_ANY),
    ("POST", YOURLS, "action=db-stats", READ_ANY),
    ("POST", YOURLS, "action=version", [200; 7]),
    ("PATCH", "/api/v1/links/{key}", r#"{"title": "t"}"#, WRITE_MINE),
    ("POST", BULK, r#"{"keys": ["mine"], "action": "enable"}"#, WRITE_MINE),
    ("POST", BULK, r#"{"keys": ["mine"], "action": "unban"}"#, [403, 403, 200, 403, 403, 403, 200]),
    (
        "POST",
        BULK,
        r#"{"matching": {"tag": "none"}, "expect": 0, "action": "delete"}"#,
        [403, 403, 200, 403, 403, 200, 200],
    ),
    ("DELETE", "/api/v1/links/{key}/stats", "", ERASE_MINE),
    ("DELETE", "/api/v1/links/{key}", "", ERASE_MINE),
    ("POST", "/api/v1/links/{key}/restore", "", WRITE_MINE),
    (
        "POST",
        "/shorten",
        r#"{"url": "example.com", "title": "t"}"#,
        [201, 403, 403, 403, 403, 201, 201],
    ),
    ("POST", "/api/v1/links/batch", r#"{"links": []}"#, CREATE),
    ("POST", YOURLS, "action=shorturl&url=example.com&title=t", CREATE),
    ("POST", "/api/v1/ids", "{}", [403, 403, 403, 403, 200, 403, 200]),
    ("GET", "/-/metrics", "", [403, 403, 403, 200, 403, 403, 200]),
    ("GET", "/api/v1/openapi.json", "", [200; 7]),
];

async fn every_route_answers_each_token_as_it_should(deployment: Deployment) {
    let node = deployment.start(&[]);
    let admin = node.token(&deployment.user("admin"));
    deployment.team("crew", &[]);
    admin.create(json!({"url": "example.com", "key": "mine"})).await;
    let tokens = LIMITS.map(|limits| node.token(&deployment.token("admin", limits)));

    let mut served = admin.routes().await;
    let paths = [" /api/", " /shorten", YOURLS, " /-/metrics"];
    served.retain(|route| paths.iter().any(|path| route.contains(path)));
    assert_eq!(routes_in(TABLE), served);
    check(TABLE, tokens.each_ref()).await;

    let of_team = &tokens[5];
    assert_eq!(of_team.keys("").await, admin.keys("team=crew").await);
    assert_eq!(of_team.keys("").await.len(), 2, "it made them, by our API and by YOURLS's");
    assert_eq!(of_team.get("/api/v1/export").await.text.lines().count(), 1 + 2);
    of_team.get("/yourls-api.php?action=db-stats").await.says("<total_links>2<");
}
