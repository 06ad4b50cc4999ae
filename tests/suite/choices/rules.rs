//! Rules, by the API.

use super::{ANDROID, BEHIND_A_PROXY, FUTURE, IPHONE, PAST, choosing, rule, site};
use crate::harness::{Deployment, Value, json, within};

on_both_stores!(the_first_rule_that_matches_wins);

async fn the_first_rule_that_matches_wins(deployment: Deployment) {
    let args = [&BEHIND_A_PROXY[..], &["--redirect-max-age", "600"]].concat();
    let node = deployment.start(&args);
    let other = deployment.start(&args);
    let user = node.token(&deployment.user("user"));
    let rules = json!([
        rule(json!({"until": PAST}), "over"),
        rule(json!({"from": FUTURE}), "later"),
        rule(json!({"query": {"ref": "a b", "vip": null}}), "query"),
        rule(json!({"device": ["PHONE"], "country": ["np", "IN"]}), "south"),
        rule(json!({"system": ["ios"], "browser": ["safari"]}), "apple"),
        rule(json!({"language": ["de"], "from": PAST}), "german"),
    ]);
    user.create(json!({"url": site("own"), "key": "app", "rules": rules})).await;
    assert_eq!(user.link("app").await["rules"], rules);

    let bot = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) (compatible; Googlebot/2.1)";
    let visits = [
        (IPHONE, "", "", "", "apple"),
        (IPHONE, "NP", "", "", "south"),
        (IPHONE, "NP", "", "?vip&ref=a+b", "query"),
        (IPHONE, "XX", "", "?ref=a%20b", "apple"),
        (ANDROID, "DE", "en;q=0.8, de-AT", "", "german"),
        (ANDROID, "DE", "en, de;q=0.9", "", "own"),
        (ANDROID, "", "de;q=0", "", "own"),
        (bot, "NP", "", "", "own"),
        (bot, "", "de", "", "german"),
    ];
    for (agent, country, language, query, expected) in visits {
        for (node, method) in [(&node, "GET"), (&other, "GET"), (&other, "HEAD")] {
            let visitor = node.with("user-agent", agent).with("country", country);
            let visitor = visitor.with("accept-language", language);
            let reply = visitor.send(method, &format!("/app{query}")).await;
            assert_eq!(reply.leads_to(&site(expected)).header("cache-control"), "no-store");
        }
    }
    within(5, "the clicks", async || user.link("app").await["clicks"] == 14).await;

    assert_eq!(user.patch("app", json!({"rules": null})).await.is(200).json()["rules"], json!([]));
    let plain = node.with("user-agent", IPHONE).visit("app").await.leads_to(&site("own"));
    assert_eq!(plain.header("cache-control"), "private, max-age=600");
}

#[tokio::test]
async fn a_bad_rule_or_split_is_refused_with_its_cause() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    let good = rule(json!({"device": ["tv"]}), "tv");
    let second = |when: Value| json!({"rules": [good, rule(when, "bad")]});
    let split = |percents: &[i64]| {
        let variant = |percent| json!({"url": site("b"), "percent": percent});
        json!({"split": percents.iter().map(variant).collect::<Value>()})
    };
    let long = json!({"when": {"device": ["tv"]}, "url": site("a") + &"a".repeat(30_000)});
    let many_countries = rule(json!({"country": vec!["DE"; 600]}), "de");
    for (mut fields, cause) in [
        (second(json!({})), "Rule 2: A rule needs a condition"),
        (second(json!({"device": []})), "Rule 2: The list for device is empty"),
        (second(json!({"device": ["mobile"]})), "“mobile” is not a device"),
        (second(json!({"device": ["tv\nphone"]})), "is not a device"),
        (second(json!({"device": ["tv", ""]})), "“” is not a device"),
        (second(json!({"system": ["Andriod"]})), "“Andriod” is not a system"),
        (second(json!({"country": ["UK"]})), "like GB"),
        (second(json!({"language": ["German"]})), "like de or pt-BR"),
        (second(json!({"country": "DE"})), "expected a list"),
        (second(json!({"city": ["Bern"]})), "unknown field"),
        (second(json!({"query": {"a": "\u{0}"}})), "no control character"),
        (second(json!({"from": "tomorrow"})), "Rule 2: from needs a time"),
        (second(json!({"from": FUTURE, "until": PAST})), "after the start"),
        (json!({"rules": vec![&good; 51]}), "50 rules at most"),
        (json!({"rules": vec![&long; 3]}), "64 KiB at most"),
        (json!({"rules": vec![&many_countries; 2]}), "1000 values at most"),
        (split(&[50, 0]), "Variant 2: The percentage"),
        (split(&[100]), "from 1 to 99"),
        (split(&[60, 50]), "add up to 110"),
        (split(&[1; 10]), "9 variants at most"),
    ] {
        fields["url"] = site("own").into();
        user.post("/shorten", fields).await.problem(400, "invalid_field").says(cause);
    }
    assert_eq!(deployment.count("links"), 0);
    user.create(json!({"url": site("own"), "rules": vec![&good; 50]})).await;
}

#[tokio::test]
async fn an_anonymous_maker_can_only_forward_paths() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    for field in ["rules", "split", "fallback_url"] {
        let fields = json!({"url": site("own"), field: choosing("a", json!({}))[field]});
        let refusal = node.post("/shorten", fields).await.problem(403, "forbidden");
        assert_eq!(refusal.says("need a login").json()["field"], field);
    }
    let form = [("url", "own.example"), ("fallback_url", "fallback.example")];
    node.form("/", &form).await.is(403);
    assert_eq!(deployment.count("links"), 0);

    let plain = node.shorten(&site("own")).await.key();
    let key = node.create(json!({"url": site("own"), "rules": [], "forward_path": true})).await;
    node.visit(&format!("{key}/a")).await.leads_to("https://own.example/a");
    node.visit(&format!("{plain}/a")).await.problem(404, "not_found");
}

#[tokio::test]
async fn the_trail_has_each_change() {
    let deployment = Deployment::sqlite();
    let node = deployment.start(&[]);
    let user = node.token(&deployment.user("user"));
    user.create(choosing("app", json!({}))).await;
    let rules =
        [rule(json!({"system": ["iOS"]}), "apple"), rule(json!({"country": ["de", "at"]}), "de")];
    user.patch("app", json!({"rules": rules, "split": [], "forward_path": true})).await.is(200);

    let trail = node.login("user").await.get("/-/activity?link=1").await.is(200);
    let trail = trail
        .says("<dt>Rule 2</dt>")
        .says("If the country is DE or AT, go to https://de.example/")
        .says("<del><bdi>50% to https://variant.example/")
        .says("Forwards paths")
        .says("https://fallback.example/");
    assert_eq!(trail.text.matches("If the system is iOS").count(), 1);
}
