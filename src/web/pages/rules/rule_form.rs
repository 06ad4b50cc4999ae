//! Between a rule and the values of its form.

use compact_str::CompactString;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use strum::VariantArray;
use url::form_urlencoded;

use crate::error::{Error, Result, quoted};
use crate::model::link::Link;
use crate::model::link::attribute::Attribute;
use crate::model::link::choice::Rule;
use crate::model::link::conditions::{Conditions, WantedQuery};
use crate::web::extract::form_state::FormState;
use crate::web::pages::link_form::{digest, items, local_time};

/// What would be read as something else in the query's control.
const ESCAPES: [(&str, &str); 6] =
    [("%", "%25"), ("&", "%26"), ("=", "%3D"), ("+", "%2B"), ("?", "%3F"), (" ", "+")];

/// Names a rule by its content, so that an older tab finds it wherever it has moved. The place only
/// tells equal rules apart.
pub fn id(place: usize, rule: &Rule) -> String {
    format!("{place}-{}", content(rule))
}

fn content(rule: &Rule) -> String {
    digest("rule", &serde_json::to_string(rule).unwrap_or_default())
}

/// The place of the rule with this `id`.
pub fn find(link: &Link, id: &str) -> Option<usize> {
    let (shown_at, wanted) = id.split_once('-')?;
    let shown_at: usize = shown_at.parse().ok()?;
    let equal = link.options.rules.iter().enumerate().filter(|(_, rule)| content(rule) == wanted);
    equal.map(|(place, _)| place).min_by_key(|place| place.abs_diff(shown_at))
}

/// The text of each control for the rule at `place`.
pub fn of_rule(link: &Link, place: usize, zone: &TimeZone) -> FormState {
    let Rule { when, url } = &link.options.rules[place];
    let mut form = FormState::default();
    for (attribute, values) in when.lists() {
        form = form.with(attribute.into(), values.join(", "));
    }
    form.with("query", write_query(&when.query))
        .with("from", local_time::write(when.from, zone))
        .with("until", local_time::write(when.until, zone))
        .with("url", link.options.as_typed(url.as_str()))
}

/// What a control lists. Devices come as one field for each ticked box.
pub fn values(form: &FormState, attribute: Attribute) -> impl Iterator<Item = &str> {
    form.all(attribute.into()).flat_map(items)
}

/// `old` has the times that the form showed. One that was left alone stays to the millisecond.
pub fn read(form: &FormState, old: &Conditions) -> Result<Rule<String>> {
    let zone = local_time::zone(form.get("tz"));
    let time = |name, old: Option<Timestamp>| match form.get(name) {
        text if text == local_time::write(old, &zone) => Ok(old),
        text => local_time::read(text, &zone, name),
    };
    let mut when = Conditions {
        query: read_query(form.get("query"))?,
        from: time("from", old.from)?,
        until: time("until", old.until)?,
        ..Conditions::default()
    };
    for &attribute in Attribute::VARIANTS {
        let listed: Vec<_> = values(form, attribute).collect();
        if !listed.is_empty() {
            when.set(attribute, &listed);
        }
    }
    Ok(Rule { when: when.checked()?, url: form.get("url").into() })
}

fn write_query(query: &WantedQuery) -> String {
    let escaped = |text: &str| {
        ESCAPES.iter().fold(text.to_owned(), |text, (mark, escape)| text.replace(mark, escape))
    };
    let pair = |(name, value): (&CompactString, &Option<CompactString>)| match value {
        Some(value) => format!("{}={}", escaped(name), escaped(value)),
        None => escaped(name),
    };
    query.iter().map(pair).collect::<Vec<_>>().join("&")
}

/// A name without `=` stands for any value.
fn read_query(text: &str) -> Result<WantedQuery> {
    let mut query = WantedQuery::new();
    for pair in text.trim().trim_start_matches('?').split('&').map(str::trim) {
        let Some((name, value)) = form_urlencoded::parse(pair.as_bytes()).next() else { continue };
        let value = pair.contains('=').then(|| value.into());
        if query.insert(CompactString::new(&name), value).is_some() {
            let detail = format!("{} is named twice. Make a rule for each value.", quoted(&name));
            return Err(Error::invalid("query", detail));
        }
    }
    Ok(query)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_query_comes_back_from_its_control_as_it_was(
            query in prop::collection::btree_map(
                "[a?%&=+ é2]{1,4}",
                prop::option::of("[a?%&=+ é2]{0,4}"),
                0..3,
            )
        ) {
            let query = query.into_iter().map(|(name, value)| (name.into(), value.map(Into::into)));
            let query: WantedQuery = query.collect();
            prop_assert_eq!(read_query(&write_query(&query)).unwrap(), query);
        }
    }
}
