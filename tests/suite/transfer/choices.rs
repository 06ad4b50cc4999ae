//! Rules, splits, forwarded paths and fallbacks, out and in.

use super::{lines_of, sample};
use crate::harness::{Deployment, Value, json};

const FIELDS: [&str; 4] = ["rules", "split", "forward_path", "fallback_url"];

/// Those of `FIELDS` that each link has, by key.
fn choices(deployment: &Deployment) -> Value {
    let of_link = |mut link: Value| {
        let key = link["key"].as_str().unwrap().to_owned();
        link.as_object_mut().unwrap().retain(|name, _| FIELDS.contains(&name.as_str()));
        (key, link)
    };
    deployment.exported("link").into_iter().map(of_link).collect()
}

#[tokio::test]
async fn every_export_and_the_apis_list_bring_them_back() {
    let old = Deployment::sqlite();
    let node = old.start(&[]);
    let user = node.token(&old.user("user"));
    user.create(json!({"key": "go/new", "url": "https://example.com/new"})).await;
    let version =
        || lines_of(&old.run(&["export", "--format", "jsonl"]), "snowlink")[0]["version"].clone();
    assert_eq!(version(), 1);
    user.create(json!({
        "key": "go",
        "url": "https://example.com/{path}",
        "rules": [{
            "when": {"system": ["iOS"], "query": {"a": "=\"1\",", "b": null}, "from": "2030-01-01T00:00:00Z"},
            "url": "https://apple.example/{path}",
        }],
        "split": [{"url": "https://example.org/", "percent": 30}],
        "forward_path": true,
        "fallback_url": "https://example.net/",
    }))
    .await;
    assert_eq!(version(), 2);
    let expected = choices(&old);
    assert_eq!(expected["go"].as_object().unwrap().len(), FIELDS.len());

    let list = user.get("/api/v1/links").await.text;
    for file in [old.run(&["export", "--format", "jsonl"]), old.run(&["export"]), list] {
        let new = Deployment::sqlite();
        new.import(&file, &[]).counts(2, 0, 0);
        assert_eq!(choices(&new), expected, "{file}");
    }
}

#[tokio::test]
async fn an_upload_is_held_to_the_same_checks() {
    let deployment = Deployment::sqlite();
    deployment.user("user");
    let node = deployment.start(&[]);
    let rule = json!({"when": {"device": ["tv"]}, "url": "javascript:alert(1)"});
    let link = json!({"type": "link", "key": "a", "url": "https://example.com/", "rules": [rule]});
    let report = node.login("user").await.upload(format!("{link}\n"), "import").await;
    report.says("Rule 1: Links of the kind");
    assert_eq!(deployment.count("links"), 0);
}

#[test]
fn dubs_targets_by_device_and_country_and_its_running_tests_come_in() {
    let deployment = Deployment::sqlite();
    let imported = deployment.import(sample("dub-rules.json"), &[]).counts(3, 0, 0);
    imported.says("was to end by itself: “running”.");
    let expected = json!({
        "app": {
            "rules": [
                {"when": {"system": ["iOS"]}, "url": "https://apple.example/app"},
                {"when": {"system": ["Android"]}, "url": "https://play.example/app"},
                {"when": {"country": ["AT", "DE"]}, "url": "https://example.de/"},
                {"when": {"country": ["NP"]}, "url": "https://example.org/np"},
            ],
            "fallback_url": "https://example.com/over",
        },
        "running": {"split": [{"url": "https://example.com/b", "percent": 40}]},
        "ended": {},
    });
    assert_eq!(choices(&deployment), expected);
    Deployment::sqlite().import(sample("dub.csv"), &[]).says("rules or A/B tests");
}

#[test]
fn no_link_of_another_shortener_is_lost_over_a_rule() {
    let deployment = Deployment::sqlite();
    let file = sample("dub-rules.json")
        .replace("https://apple.example/app", "myapp://open")
        .replace("\"NP\"", "\"UK\"")
        .replace("https://example.com/over", "ftp://example.com/over");
    deployment.import(file, &[]).counts(3, 0, 0).says("or an unknown country: “app”.");
    let kept = json!({"rules": [
        {"when": {"system": ["Android"]}, "url": "https://play.example/app"},
        {"when": {"country": ["AT", "DE"]}, "url": "https://example.de/"},
    ]});
    assert_eq!(choices(&deployment)["app"], kept);
}

#[test]
fn shlinks_rules_come_in_where_the_file_has_them() {
    let deployment = Deployment::sqlite();
    deployment
        .import(sample("shlink-rules.jsonl"), &[])
        .counts(3, 0, 0)
        .says("such as an address or a city: “app”.")
        .says("as “hasRedirectRules” shows, and that is not imported: “map”.");
    let expected = json!({
        "app": {"rules": [
            {"when": {"system": ["Android"], "language": ["en-US"]}, "url": "https://play.example/app"},
            {
                "when": {"query": {"ref": "poster", "vip": null}, "until": "2100-01-01T00:00:00Z"},
                "url": "https://example.com/sale",
            },
            {"when": {"device": ["phone", "tablet"], "country": ["NP"]}, "url": "https://example.org/np"},
        ]},
        "older": {"rules": [{"when": {"system": ["iOS"]}, "url": "https://apple.example/app"}]},
        "map": {},
    });
    assert_eq!(choices(&deployment), expected);

    let earlier = Deployment::sqlite();
    earlier.import("key,url\nolder,https://example.com/older", &[]).counts(1, 0, 0);
    let again = earlier.import(sample("shlink-rules.jsonl"), &[]).counts(2, 1, 0);
    again.says("do not gain the rules, split or fallback that the file has: “older”.");
}
