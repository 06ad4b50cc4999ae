//! From a row's cells to the rules, the split and the fallback of its link.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::cell::Cell;
use super::shlink_rules;
use crate::error::{Error, Result, quoted, reworded};
use crate::model::link::attribute::Attribute;
use crate::model::link::choice::{Rule, Variant};
use crate::model::link::conditions::Conditions;
use crate::model::text::brief;
use crate::transfer::archive::LinkRecord;
use crate::transfer::note::{Remarks, Warning};

const RULE_LEFT_OUT: Warning = Warning::new(
    "These links have a rule with a condition that rules here lack, such as an address or a city",
    "That rule is left out.",
);
const ENDLESS_TEST: Warning = Warning::new(
    "These links have an A/B test that was to end by itself",
    "Here it runs until you end it.",
);

pub struct ChoiceCells<'a> {
    /// Our own JSON, or Shlink's.
    pub rules: Cell<'a>,
    pub ios: Cell<'a>,
    pub android: Cell<'a>,
    /// A JSON object of Shlink's devices and their URLs.
    pub devices: Cell<'a>,
    /// Likewise of countries.
    pub countries: Cell<'a>,
    /// Our own JSON, or Dub's.
    pub split: Cell<'a>,
    pub split_until: Option<Timestamp>,
    pub fallback: Cell<'a>,
    /// Cells that show that the link has rules, but from which none are read.
    pub rule_signs: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct DubVariant {
    url: String,
    percentage: f64,
}

impl ChoiceCells<'_> {
    pub fn add_to(self, link: &mut LinkRecord, remarks: &mut Remarks) -> Result<()> {
        link.rules = self.listed_rules(remarks)?;
        if link.rules.is_empty() {
            warn_not_imported(self.rule_signs.iter(), remarks);
        }
        // Dub asks for the device first, and then for the country.
        for (cell, system) in [(self.ios, "iOS"), (self.android, "Android")] {
            if !cell.value().is_empty() {
                link.rules.push(rule(Attribute::System, &[system], cell.value()));
            }
        }
        for (device, url) in urls_by_name(self.devices)? {
            let known = shlink_rules::device(&device);
            let (attribute, values) =
                known.ok_or_else(|| self.devices.is_not("a list of devices"))?;
            link.rules.push(rule(attribute, values, &url));
        }
        link.rules.extend(country_rules(urls_by_name(self.countries)?));
        link.split = self.running_split(&link.url, remarks)?;
        link.fallback_url = self.fallback.value().into();
        Ok(())
    }

    pub fn leave_out(self, remarks: &mut Remarks) {
        let Self { rules, ios, android, devices, countries, split, fallback, .. } = self;
        let cells = [rules, ios, android, devices, countries, split, fallback];
        warn_not_imported(cells.iter().chain(&self.rule_signs), remarks);
    }

    fn listed_rules(&self, remarks: &mut Remarks) -> Result<Vec<Rule<String>>> {
        let Some(mut list) = parse_json::<Value>(self.rules)? else { return Ok(Vec::new()) };
        // Shlink's answer has the list beside the link's own target.
        if let Some(inner) = list.get_mut("redirectRules") {
            list = inner.take();
        }
        if list[0].get("longUrl").is_none() {
            return from_value(self.rules, list);
        }
        let mut rules: Vec<shlink_rules::ShlinkRule> = from_value(self.rules, list)?;
        rules.sort_by(|a, b| a.priority.total_cmp(&b.priority));
        let rules: Vec<_> = rules.into_iter().map(shlink_rules::convert).collect();
        if rules.contains(&None) {
            remarks.warnings.push(RULE_LEFT_OUT);
        }
        Ok(rules.into_iter().flatten().collect())
    }

    fn running_split(&self, own_url: &str, remarks: &mut Remarks) -> Result<Vec<Variant<String>>> {
        let is_over = self.split_until.is_some_and(|end| end <= Timestamp::now());
        let Some(list) = parse_json::<Value>(self.split)?.filter(|_| !is_over) else {
            return Ok(Vec::new());
        };
        if self.split_until.is_some() {
            remarks.warnings.push(ENDLESS_TEST);
        }
        if list[0].get("percentage").is_none() {
            return from_value(self.split, list);
        }
        // Dub lists the link's own target too, which here gets what the others leave.
        let others = from_value::<Vec<DubVariant>>(self.split, list)?.into_iter();
        #[expect(clippy::cast_possible_truncation, reason = "the remainder takes the fractions")]
        let variant = |DubVariant { url, percentage }| Variant { url, percent: percentage as i64 };
        Ok(others.filter(|variant| variant.url != own_url).map(variant).collect())
    }
}

fn rule(attribute: Attribute, values: &[impl AsRef<str>], url: &str) -> Rule<String> {
    Rule { when: Conditions::on(attribute, values), url: url.into() }
}

/// Countries with the same URL share a rule, since a link may list more than it can have rules.
fn country_rules(urls: Vec<(String, String)>) -> Vec<Rule<String>> {
    let mut countries = BTreeMap::<String, Vec<String>>::new();
    for (country, url) in urls {
        countries.entry(url).or_default().push(country);
    }
    countries.iter().map(|(url, countries)| rule(Attribute::Country, countries, url)).collect()
}

fn urls_by_name(cell: Cell<'_>) -> Result<Vec<(String, String)>> {
    let urls: BTreeMap<String, Option<String>> = parse_json(cell)?.unwrap_or_default();
    Ok(urls.into_iter().filter_map(|(name, url)| Some((name, url?))).collect())
}

/// `None` for an empty cell.
fn parse_json<T: DeserializeOwned>(cell: Cell<'_>) -> Result<Option<T>> {
    match cell.value() {
        "" => Ok(None),
        text => serde_json::from_str(text).map(Some).map_err(|cause| bad_json(cell, &cause)),
    }
}

fn from_value<T: DeserializeOwned>(cell: Cell<'_>, value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|cause| bad_json(cell, &cause))
}

fn bad_json(cell: Cell<'_>, cause: &serde_json::Error) -> Error {
    /// Serde repeats the offending value, however long it is.
    const SHOWN_CHARS: usize = 200;
    cell.refuse(&format!("cannot be read: {}.", brief(&reworded(cause), SHOWN_CHARS)))
}

fn warn_not_imported<'a>(cells: impl Iterator<Item = &'a Cell<'a>>, remarks: &mut Remarks) {
    for cell in cells.filter(|cell| cell.is_set() && cell.text != "[]") {
        let subject = format!(
            "These links send some visitors elsewhere, as {} shows, and that is not imported",
            quoted(cell.column)
        );
        let advice =
            "Add them on each link's Rules page, or see docs/sources.md for a file that has them.";
        remarks.warnings.push(Warning { subject: subject.into(), advice });
    }
}
