//! The requests whose answers are recorded. They name what `contents` made.

use crate::harness::Client;
use crate::release::answers::Request;

/// Asked by the admin and by the maker, who sees only their own links.
const FOR_EACH_USER: [&str; 5] = [
    "/api/v1/links",
    "/api/v1/stats",
    "/api/v1/export",
    "/yourls-api.php?signature={token}&format=json&action=db-stats",
    "/yourls-api.php?signature={token}&format=json&action=stats&filter=top&limit=3",
];

/// After `/api/v1/`.
const API: [&str; 31] = [
    "links?deleted=true",
    "links?sort=oldest&limit=4",
    "links?sort=clicks&limit=4",
    "links?tag=food",
    "links?q=wint",
    "links?q=ωME+caf",
    "links?q=büch",
    "links?q=carte",
    "links?q=🎉",
    "links?q=nothing",
    "links/menu",
    "links/menu?domain=own.test",
    "links/carte",
    "links/retired",
    "links/Bücher%2F🎉",
    "links/old-name",
    "links/moved",
    "links/deleted",
    "links/purged",
    "links/menu/history",
    "links/renamed/history",
    "links/menu/stats",
    "links/menu/stats?domain=own.test",
    "links/menu/stats?from=2026-03-02&to=2026-03-04&tz=Asia/Kathmandu",
    "links/menu/stats?from=2026-03-03T11:00:00Z&interval=hour",
    "links/menu/stats?format=csv",
    "links/imported/stats?from=2026-01-01&interval=month",
    "links/capped/stats",
    "stats?tag=food",
    "stats?format=csv",
    "export?format=jsonl",
];

/// Each is asked in every format.
const YOURLS: [&str; 4] = [
    "action=expand&shorturl=carte",
    "action=url-stats&shorturl=https://own.test/menu",
    "action=url-stats&shorturl=imported",
    "action=stats&filter=last&limit=2",
];

/// Visits that no live link's own key covers. The cap of `capped` runs out between its own visit
/// and this one.
const VISITS: [(&str, &str); 17] = [
    ("short.test", "carte"),
    ("short.test", "retired"),
    ("short.test", "old-name"),
    ("short.test", "moved"),
    ("short.test", "moved-too"),
    ("short.test", "deleted"),
    ("short.test", "purged"),
    ("short.test", "capped"),
    ("short.test", "MENU."),
    ("short.test", "forwards?b=2"),
    ("short.test", "unknown"),
    ("own.test", ""),
    ("own.test", "carte"),
    ("own.test", "moved-too"),
    ("shared.test", ""),
    ("shared.test", "menu"),
    ("shared.test", "unknown"),
];

pub async fn all(admin: &Client) -> Vec<Request> {
    let mut requests = Vec::new();
    for user in ["admin", "maker"] {
        requests.extend(FOR_EACH_USER.map(|path| by_user(user, path.into())));
    }
    requests.extend(API.map(|path| by_user("maker", format!("/api/v1/{path}"))));
    for format in ["json", "xml", "simple"] {
        let start = format!("/yourls-api.php?signature={{token}}&format={format}");
        requests.extend(YOURLS.map(|query| by_user("maker", format!("{start}&{query}"))));
    }

    let first_page = admin.get("/api/v1/links?limit=4").await.is(200).json();
    let cursor = first_page["next_cursor"].as_str().unwrap();
    requests.push(by_user("admin", format!("/api/v1/links?limit=4&cursor={cursor}")));

    // Visits come last, because they change the counts.
    let list = admin.get("/api/v1/links?limit=1000").await.is(200).json();
    for link in list["links"].as_array().unwrap() {
        let host = link["domain"].as_str().unwrap_or("short.test");
        requests.push(visit(host, link["key"].as_str().unwrap()));
    }
    requests.extend(VISITS.map(|(host, key)| visit(host, key)));
    requests
}

fn by_user(user: &str, path: String) -> Request {
    Request { path, user: Some(user.into()), host: None }
}

fn visit(host: &str, key: &str) -> Request {
    Request { path: format!("/{key}"), user: None, host: Some(host.into()) }
}
