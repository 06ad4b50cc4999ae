//! The page of a link's rules, in Chromium and by its forms.

use super::{ANDROID, BEHIND_A_PROXY, IPHONE, choosing, rule, site};
use crate::harness::browser::Browser;
use crate::harness::destination::Destination;
use crate::harness::{BROWSER, Deployment, Reply, json};

const PAGE: &str = "/-/links/1/rules";

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn an_app_store_link_is_built_and_followed_as_a_phone_and_a_desktop() {
    let deployment = Deployment::sqlite();
    deployment.user("user");
    let node = deployment.start(&[]);
    let [website, apple, google] = [(); 3].map(|()| Destination::start());
    let browser = Browser::start().await;
    browser.log_in(&node.url, "user").await;
    browser.open(&format!("{}/app", node.url)).await;
    browser.press("Make this link").await;
    browser.submit("#url", &website.url).await;
    browser.open(&format!("{}/-/links/1", node.url)).await;
    browser.press("Rules").await;
    browser.click("#app-stores summary").await;
    browser.fill("#ios_url", &apple.url).await;
    browser.submit("#android_url", &google.url).await;

    browser.select("#test_country", "NP").await;
    browser.press("Try it").await;
    assert_eq!(browser.text(".outcome").await, format!("Rule 1 takes it.\n{}/", apple.url));
    assert_eq!(browser.value("#test_country").await, "NP");
    for (agent, destination) in [(IPHONE, &apple), (ANDROID, &google), (BROWSER, &website)] {
        browser.devtools("Emulation.setUserAgentOverride", json!({"userAgent": agent})).await;
        browser.open(&format!("{}/app", node.url)).await;
        assert_eq!(browser.text("h1").await, "Arrived");
        assert_eq!(browser.url().await, format!("{}/", destination.url));
    }
    assert_eq!(browser.complaints().await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Chromium: tests/run"]
async fn rules_are_written_changed_and_reordered_without_a_script() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    let exact = json!({"device": ["TV"], "query": {"a b": "1&2", "c": null}, "until": "2100-01-01T00:00:00.5Z"});
    user.create(json!({"url": site("own"), "key": "app", "rules": [rule(exact.clone(), "tv")]}))
        .await;
    let browser = Browser::start().await;
    browser.allow_script(false).await;
    browser.log_in(&node.url, "user").await;
    browser.open(&format!("{}{PAGE}", node.url)).await;

    browser.press("Change").await;
    browser.submit("#url", &site("screen")).await;
    browser.click("#new-rule summary").await;
    browser.click("[value=phone]").await;
    browser.click("[value=tablet]").await;
    browser.fill("#country", "de, UK").await;
    browser.submit("#url", "german.example").await;
    assert!(browser.text("#country-note").await.contains("like GB"));
    browser.submit("#country", "de, GB").await;
    browser.press("Down").await;

    let sentence = "If the device is phone or tablet and the country is DE or GB, go to";
    assert_eq!(browser.text("#rule-1 p").await, sentence);
    assert!(browser.text("#rule-1 .warn").await.contains("knows no countries"));
    let mut saved = exact;
    saved["device"] = json!(["tv"]);
    assert_eq!(user.link("app").await["rules"][1], rule(saved, "screen"));
}

#[tokio::test]
async fn the_tester_and_the_warnings_tell_what_a_visit_would_get() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&BEHIND_A_PROXY);
    let user = node.token(&deployment.user("user"));
    let rules = [
        rule(json!({"country": ["DE"], "from": "2090-01-01T12:00:00Z"}), "later"),
        rule(json!({"language": ["de"]}), "german"),
        rule(json!({"language": ["de-CH"]}), "swiss"),
    ];
    user.create(choosing("app", json!({"rules": rules, "expires_at": "2095-01-01T00:00:00Z"})))
        .await;
    let session = node.login("user").await;
    let page = session.get(PAGE).await.is(200).text;
    assert_eq!(page.matches("can never match, because the rules above it").count(), 1);
    assert!(!page.contains("knows no countries"));
    for (visitor, outcome) in [
        ("test_language=de-CH&test_country=DE", "Rule 2 takes it."),
        ("test_country=DE&test_time=2090-01-01T13:00&tz=Europe/Berlin", "Rule 1 takes it."),
        ("test_country=DE&test_time=2090-01-01T12:59&tz=Europe/Berlin", "so the split decides."),
        ("test_time=2096-01-01T00:00", "to the fallback, because it has expired."),
        ("test_language=German", "is not a language"),
    ] {
        session.get(&format!("{PAGE}?test_device=Mac&{visitor}")).await.says(outcome);
    }
}

#[tokio::test]
async fn an_older_tab_finds_its_rule_or_changes_nothing() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(choosing("app", json!({}))).await;
    let session = node.login("user").await;
    let old = session.get(PAGE).await;
    let newer = rule(json!({"device": ["tv"]}), "tv");
    let rules = json!([newer, user.link("app").await["rules"][0]]);
    let split = json!([{"url": site("newer"), "percent": 10}]);
    user.patch("app", json!({"rules": rules, "split": split})).await.is(200);

    let remove = [("action", "remove"), ("rule", old.field("rule"))];
    assert_eq!(session.outcome(PAGE, &remove).await, "The rule is removed.");
    session.form(PAGE, &remove).await.is(409).says("changed or removed");
    let save = [("action", "save-rule"), remove[1], ("language", "fr"), ("url", "typed.example")];
    session.form(PAGE, &save).await.is(409).says("value=\"typed.example\"");
    let end_split = async |page: &Reply| {
        let shown = ("shown_split", page.field("shown_split"));
        session.form(PAGE, &[("action", "end-split"), shown, ("url", &site("newer"))]).await
    };
    end_split(&old).await.is(409).says("has changed since");
    let link = user.link("app").await;
    assert_eq!((&link["rules"], &link["split"]), (&json!([newer]), &split));

    end_split(&session.get(PAGE).await).await.is(303);
    let link = user.link("app").await;
    assert_eq!((&link["url"], &link["split"]), (&json!(site("newer")), &json!([])));
}

#[tokio::test]
async fn the_main_form_keeps_the_rules_and_a_duplicate_has_them_too() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(choosing("app", json!({}))).await;
    let session = node.login("user").await;
    let form = [
        ("action", "save"),
        ("key", "app"),
        ("url", "own.example/{path}"),
        ("forward_path", "on"),
        ("fallback_url", "later.example"),
    ];
    session.form("/-/links/1", &form).await.is(303);
    session.get("/-/links/1").await.says("https://own.example/{path}</textarea>");
    assert_eq!(user.link("app").await["fallback_url"], site("later"));

    user.patch("app", json!({"forward_path": false})).await.is(200);
    session.get("/-/links/1").await.says("where it is not filled in");

    let copy = session.get("/-/new?copy=1").await.says("later.example");
    let form = [("url", "own.example"), ("key", "copy"), ("rules_of", copy.field("rules_of"))];
    session.form("/", &form).await.is(200);
    for key in ["app", "copy"] {
        for field in ["rules", "split"] {
            assert_eq!(user.link(key).await[field], choosing(key, json!({}))[field]);
        }
    }
    deployment.user("other");
    node.login("other").await.form("/", &[form[0], form[2]]).await.is(404);
}
