//! The decision, by examples and against a plain restatement of its rules.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::*;
use crate::model::agent::Agent;
use crate::model::country::Country;
use crate::model::link::LinkId;
use crate::model::link::ban::Ban;
use crate::model::link::choice::Variant;
use crate::model::link::options::Options;
use crate::model::link::target::Target;
use crate::model::owner::OwnerId;

const URL: &str = "https://example.com/#top";

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn link(options: Options) -> CachedLink {
    CachedLink::new(LinkId(1), OwnerId(1), Some(Target::parse(URL, &[]).unwrap()), options)
}

fn redirect(to: &str, cache: CachePolicy) -> Decision<'_> {
    static OWN: LazyLock<Target> = LazyLock::new(|| Target::from_stored(URL.into()));
    Decision::Redirect(Redirect {
        to: to.into(),
        status: RedirectStatus::default(),
        cache,
        choice: Choice::Own,
        target: &OWN,
    })
}

#[test]
fn a_link_is_open_from_its_start_until_just_before_its_expiry() {
    let link =
        link(Options { starts_at: Some(at(10)), expires_at: Some(at(20)), ..Options::default() });
    let visit = |second| decide(&link, &Site::default(), &Visitor::default(), at(second));
    assert_eq!(visit(9), Decision::Closed(Closed::NotStarted));
    assert_eq!(visit(10), redirect(URL, CachePolicy::ReusableFor(10)));
    assert_eq!(visit(19), redirect(URL, CachePolicy::ReusableFor(1)));
    assert_eq!(visit(20), Decision::Closed(Closed::Expired));
}

#[test]
fn the_password_comes_before_the_cap_and_neither_may_be_cached() {
    let password_hash = Some("hash".into());
    let link = link(Options { password_hash, max_clicks: Some(1), ..Options::default() });
    let visit = |gave_password, used_click| {
        let visitor = Visitor { gave_password, used_click, ..Visitor::default() };
        decide(&link, &Site::default(), &visitor, at(0))
    };
    assert_eq!(visit(false, false), Decision::Gate(Gate::Password));
    assert_eq!(visit(false, true), Decision::Gate(Gate::Password));
    assert_eq!(visit(true, false), Decision::Gate(Gate::ClickCap));
    assert_eq!(visit(true, true), redirect(URL, CachePolicy::Never));
}

#[test]
fn the_most_lasting_reason_is_given_and_no_password_gets_past_it() {
    let visitor = Visitor { gave_password: true, used_click: true, ..Visitor::default() };
    let blocking = Site::new(true, Vec::new(), vec!["example.com".into()]);
    let mut link = link(Options { disabled: true, expires_at: Some(at(1)), ..Options::default() });
    assert_eq!(
        decide(&link, &Site::default(), &visitor, at(5)),
        Decision::Closed(Closed::Disabled)
    );
    assert_eq!(decide(&link, &blocking, &visitor, at(5)), Decision::Closed(Closed::Blocked));
    link.target = None;
    assert_eq!(decide(&link, &blocking, &visitor, at(5)), Decision::Closed(Closed::Deleted));
}

#[test]
fn a_query_is_passed_on_only_if_the_link_says_so() {
    let visitor = Visitor { query: "a=1", ..Visitor::default() };
    for (forward_query, to) in [(false, URL), (true, "https://example.com/?a=1#top")] {
        let link = link(Options { forward_query, ..Options::default() });
        let decision = decide(&link, &Site::default(), &visitor, at(0));
        assert_eq!(decision, redirect(to, CachePolicy::Reusable));
    }
}

const LISTS: [(&str, &[&str]); 5] = [
    ("device", &["phone", "desktop"]),
    ("system", &["ios", "Android"]),
    ("browser", &["Safari", "CHROME"]),
    ("country", &["de", "NP"]),
    ("language", &["de", "de-at", "EN"]),
];

fn conditions() -> impl Strategy<Value = Value> {
    let list = |(name, values): (&'static str, &'static [&'static str])| {
        subsequence(values, 1..=2).prop_map(move |values| (name, json!(values))).boxed()
    };
    let time = |name| (0..10i64).prop_map(move |second| (name, json!(at(second)))).boxed();
    let queries = vec![json!({"a": null}), json!({"a": "1 2"}), json!({"a": "3", "b": null})];
    let query = select(queries).prop_map(|query| ("query", query)).boxed();
    let kinds = LISTS.map(list).into_iter().chain([time("from"), time("until"), query]);
    let some = prop::collection::vec(prop::strategy::Union::new(kinds), 1..=3);
    some.prop_map(|pairs| pairs.into_iter().collect())
}

fn visitors() -> impl Strategy<Value = Visitor<'static>> {
    let agents = vec![
        Agent::Bot,
        Agent::Person { device: "phone", system: "iOS", browser: "Safari" },
        Agent::Person { device: "tablet", system: "Android", browser: "Chrome" },
        Agent::Person { device: "desktop", system: "Linux", browser: "Chrome" },
    ];
    let countries = select(vec!["", "DE", "NP", "US"]);
    let languages = select(vec![None, Some("de"), Some("de-AT"), Some("en-US"), Some("den")]);
    let queries = select(vec!["", "a", "a=1+2", "b=&a=3", "ab=3"]);
    let parts = (select(agents), countries, languages, queries, 0..100u8);
    parts.prop_map(|(agent, country, language, query, bucket)| Visitor {
        agent,
        country: Country::parse(country.as_bytes()),
        language: language.map(Into::into),
        query,
        bucket: Some(bucket),
        ..Visitor::default()
    })
}

/// One condition, as docs/rules.md words it.
fn is_met(name: &str, wanted: &Value, visitor: &Visitor<'_>, second: i64) -> bool {
    let is_listed = |actual: &str| {
        let mut values = wanted.as_array().unwrap().iter();
        values.any(|value| value.as_str().unwrap().to_lowercase() == actual.to_lowercase())
    };
    let time = || wanted.as_str().unwrap().parse::<Timestamp>().unwrap();
    match (name, visitor.agent) {
        ("device", Agent::Person { device, .. }) => is_listed(device),
        ("system", Agent::Person { system, .. }) => is_listed(system),
        ("browser", Agent::Person { browser, .. }) => is_listed(browser),
        ("country", _) => visitor.country.is_some_and(|country| is_listed(country.code())),
        ("language", _) => visitor.language.as_ref().is_some_and(|language| {
            is_listed(language) || is_listed(language.split('-').next().unwrap())
        }),
        ("from", _) => at(second) >= time(),
        ("until", _) => at(second) < time(),
        ("query", _) => match wanted["a"].as_str() {
            None => ["a", "a=1+2", "b=&a=3"].contains(&visitor.query),
            Some("1 2") => visitor.query == "a=1+2",
            Some(_) => visitor.query == "b=&a=3",
        },
        _ => false,
    }
}

fn target(name: impl std::fmt::Display) -> Target {
    Target::parse(&format!("https://{name}.example/"), &[]).unwrap()
}

fn with_split(percents: &[i64]) -> Options {
    let variant = |(place, &percent)| Variant { url: target(format!("variant{place}")), percent };
    Options { split: percents.iter().enumerate().map(variant).collect(), ..Options::default() }
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    #[test]
    fn the_first_rule_that_matches_wins_and_no_answer_is_cacheable(
        all in prop::collection::vec(conditions(), 1..6),
        visitor in visitors(),
        second in 0..10i64,
    ) {
        let rule = |(place, when)| json!({"when": when, "url": target(format!("rule{place}"))});
        let rules = serde_json::from_value(all.iter().enumerate().map(rule).collect()).unwrap();
        let link = link(Options { rules, ..with_split(&[40]) });
        let matches = |when: &Value| {
            let mut conditions = when.as_object().unwrap().iter();
            conditions.all(|(name, wanted)| is_met(name, wanted, &visitor, second))
        };
        let (choice, to) = match all.iter().position(matches) {
            Some(place) => (Choice::Rule(place), target(format!("rule{place}")).to_string()),
            None if visitor.bucket < Some(40) => (Choice::Variant(0), target("variant0").to_string()),
            None => (Choice::Own, URL.into()),
        };
        let status = RedirectStatus::default();
        let target = &Target::from_stored(to.clone());
        let expected = Redirect { to: to.into(), status, cache: CachePolicy::Never, choice, target };
        let decision = decide(&link, &Site::default(), &visitor, at(second));
        prop_assert_eq!(decision, Decision::Redirect(expected));
    }

    #[test]
    fn each_variant_has_as_many_buckets_as_percent(percents in prop::collection::vec(1..=11i64, 1..=9)) {
        let link = link(with_split(&percents));
        let mut counts = vec![0; percents.len()];
        for bucket in 0..100 {
            let visitor = Visitor { bucket: Some(bucket), ..Visitor::default() };
            let decision = decide(&link, &Site::default(), &visitor, at(0));
            if let Decision::Redirect(Redirect { choice: Choice::Variant(place), .. }) = decision {
                counts[place] += 1;
            }
        }
        prop_assert_eq!(counts, percents);
    }

    #[test]
    fn a_stopped_link_leads_nowhere_and_a_guarded_one_only_past_its_gate(
        stop in select(vec!["", "", "", "disabled", "deleted", "banned", "variant0", "fallback"]),
        pause in select(vec!["", "", "", "early", "late", "used up"]),
        has_password: bool,
        gave_password: bool,
        visitor in visitors(),
    ) {
        let ban = Ban { reason: "spam".into(), at: at(0), was_disabled: false };
        let mut link = link(Options {
            disabled: stop == "disabled",
            ban: (stop == "banned").then(|| ban.into()),
            starts_at: (pause == "early").then(|| at(6)),
            expires_at: (pause == "late").then(|| at(5)),
            password_hash: has_password.then(|| "hash".into()),
            fallback_url: Some(target("fallback")),
            ..with_split(&[50])
        });
        link.target.take_if(|_| stop == "deleted");
        let site = Site::new(true, Vec::new(), vec![format!("{stop}.example")]);
        let visitor = Visitor { gave_password, found_used_up: pause == "used up", ..visitor };
        let outcome = match decide(&link, &site, &visitor, at(5)) {
            Decision::Closed(_) => "closed".into(),
            Decision::Fallback { to, .. } => to,
            Decision::Gate(_) => "gate".into(),
            Decision::Redirect(_) => "redirect".into(),
        };
        let expected = match (stop, pause) {
            ("", "") if has_password && !gave_password => "gate",
            ("", "") => "redirect",
            ("", _) => "https://fallback.example/",
            _ => "closed",
        };
        prop_assert_eq!(outcome, expected);
    }
}
