//! Why a rule can never match, for the editor's warnings.

use std::collections::BTreeSet;

use compact_str::CompactString;
use jiff::Timestamp;
use strum::VariantArray;

use super::attribute::Attribute;
use super::conditions::Conditions;
use super::options::Options;

/// Rules that overlap in more ways than this get no warning, since judging them would take long.
const MAX_OVERLAPS: usize = 256;

/// The systems that come only with some devices.
const DEVICES_OF_SYSTEMS: [(&str, &[&str]); 4] = [
    ("iOS", &["phone", "tablet", "tv"]),
    ("Android", &["phone", "tablet", "tv", "other"]),
    ("macOS", &["desktop", "tv"]),
    ("ChromeOS", &["desktop", "tv"]),
];

/// What follows "because", for the rule at `place`.
pub fn why_dead(options: &Options, place: usize, now: Timestamp) -> Option<&'static str> {
    let when = &options.rules[place].when;
    let earlier: Vec<_> = options.rules[..place].iter().map(|rule| &rule.when).collect();
    if when.until.is_some_and(|until| until <= now) {
        Some("its time is over")
    } else if when.until.zip(options.starts_at).is_some_and(|(until, start)| until <= start) {
        Some("it ends before the link opens")
    } else if when.from.zip(options.expires_at).is_some_and(|(from, end)| end <= from) {
        Some("it starts after the link expires")
    } else if has_no_such_device(when) {
        Some("no such device has such a system")
    } else if is_covered(when, &earlier, now) {
        Some("the rules above it take all its visitors")
    } else {
        None
    }
}

fn has_no_such_device(when: &Conditions) -> bool {
    let is_ruled_out = |system: &str| {
        let mut known =
            DEVICES_OF_SYSTEMS.iter().filter(|(name, _)| name.eq_ignore_ascii_case(system));
        known.any(|(_, devices)| {
            !devices.iter().any(|device| when.allows(Attribute::Device, Some(device)))
        })
    };
    when.system.as_ref().is_some_and(|systems| systems.iter().all(|system| is_ruled_out(system)))
}

/// Whether each combination of the values of `when` is taken by one of the `earlier` rules.
fn is_covered(when: &Conditions, earlier: &[&Conditions], now: Timestamp) -> bool {
    // A set of earlier rules has a bit for each.
    let rules_where = |holds: &dyn Fn(&Conditions) -> bool| -> u64 {
        earlier.iter().enumerate().map(|(place, other)| u64::from(holds(other)) << place).sum()
    };
    // For each combination so far, the rules that still take it.
    let mut takers =
        BTreeSet::from([rules_where(&|other| covers_time_and_query(other, when, now))]);
    for &attribute in Attribute::VARIANTS {
        let values = match when.values(attribute) {
            Some(values) => values.iter().map(|value| Some(value.as_str())).collect(),
            None => vec![None],
        };
        let mut narrowed = BTreeSet::new();
        for value in values {
            let allowing = rules_where(&|other| other.allows(attribute, value));
            narrowed.extend(takers.iter().map(|rules| rules & allowing));
            if narrowed.contains(&0) || narrowed.len() > MAX_OVERLAPS {
                return false;
            }
        }
        takers = narrowed;
    }
    true
}

fn covers_time_and_query(earlier: &Conditions, later: &Conditions, now: Timestamp) -> bool {
    let start = later.from.unwrap_or(now).max(now);
    let is_asked_too = |(name, value): (&CompactString, &Option<CompactString>)| {
        later.query.get(name).is_some_and(|later| value.is_none() || later == value)
    };
    earlier.from.is_none_or(|from| from <= start)
        && earlier.until.is_none_or(|until| later.until.is_some_and(|end| end <= until))
        && earlier.query.iter().all(is_asked_too)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn why_last_is_dead(conditions: Value) -> Option<&'static str> {
        let rule = |when| json!({"when": when, "url": "https://example.com/"});
        let rules: Vec<_> = conditions.as_array().unwrap().iter().map(rule).collect();
        let options = json!({"rules": rules, "expires_at": "2040-01-01T00:00:00Z"});
        let now = "2030-01-01T00:00:00Z".parse().unwrap();
        why_dead(&serde_json::from_value(options).unwrap(), rules.len() - 1, now)
    }

    #[test]
    fn a_rule_that_cannot_match_is_found_out() {
        for (conditions, cause) in [
            (json!([{"until": "2029-01-01T00:00:00Z"}]), "over"),
            (json!([{"from": "2041-01-01T00:00:00Z"}]), "expires"),
            (json!([{"system": ["ios", "Android"], "device": ["desktop"]}]), "no such device"),
            (json!([{"system": ["iOS"]}, {"system": ["IOS"], "country": ["DE"]}]), "above"),
            (json!([{"language": ["de"]}, {"language": ["de-AT"]}]), "above"),
            (json!([{"country": ["DE"]}, {"country": ["AT"]}, {"country": ["AT", "DE"]}]), "above"),
            (json!([{"query": {"a": null}}, {"query": {"a": "1", "b": null}}]), "above"),
            (json!([{"from": "2020-01-01T00:00:00Z"}, {"device": ["tv"]}]), "above"),
        ] {
            let why = why_last_is_dead(conditions.clone());
            assert!(why.is_some_and(|why| why.contains(cause)), "{conditions}: {why:?}");
        }
    }

    #[test]
    fn a_rule_that_is_left_some_visitors_is_not() {
        for conditions in [
            json!([{"system": ["iOS", "Windows"], "device": ["desktop"]}]),
            json!([{"system": ["iOS"], "country": ["DE"]}, {"system": ["iOS"]}]),
            json!([{"language": ["de-AT"]}, {"language": ["de"]}]),
            json!([{"country": ["DE"]}, {"country": ["AT", "DE"]}]),
            json!([{"query": {"a": "1"}}, {"query": {"a": null}}]),
            json!([{"until": "2035-01-01T00:00:00Z"}, {"device": ["tv"]}]),
        ] {
            assert_eq!(why_last_is_dead(conditions.clone()), None, "{conditions}");
        }
    }
}
