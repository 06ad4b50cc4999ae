//! Rules and splits: how a link chooses among its targets.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use super::conditions::{Conditions, Parameters};
use super::sieve::Sieve;
use super::target::Target;
use crate::error::{Error, Result};
use crate::model::visitor::Visitor;

pub const MAX_RULES: usize = 50;
pub const MAX_VARIANTS: usize = 9;
/// The values in the conditions of all of a link's rules. A visit may be compared with each.
const MAX_VALUES: usize = 1000;
/// Of a visit's query, rules see only so many parameters.
const PARAMETERS_READ: usize = 100;

/// As input, its `url` is still text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule<Url = Target> {
    pub when: Conditions,
    pub url: Url,
}

/// One of a split's targets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant<Url = Target> {
    pub url: Url,
    pub percent: i64,
}

/// Which of a link's targets a visit gets. Rules and variants are counted from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Choice {
    Own,
    Rule(usize),
    Variant(usize),
}

impl Choice {
    /// Says which of a link's targets an error is about.
    pub fn blame(self, error: Error) -> Error {
        let (field, detail) = match self {
            Self::Own => return error,
            Self::Rule(place) => ("rules", format!("Rule {}: {error}", place + 1)),
            Self::Variant(place) => ("split", format!("Variant {}: {error}", place + 1)),
        };
        error.saying(detail).at(field)
    }
}

impl Rule {
    pub fn to_input(&self) -> Rule<String> {
        Rule { when: self.when.clone(), url: self.url.to_string() }
    }
}

impl Variant {
    pub fn to_input(&self) -> Variant<String> {
        Variant { url: self.url.to_string(), percent: self.percent }
    }
}

/// The first rule that matches, or else the variant that has the visitor's bucket. `None` leaves
/// them to the link's own target. `sieve` is that of `rules`.
pub fn choose<'a>(
    rules: &'a [Rule],
    sieve: &Sieve,
    split: &'a [Variant],
    visitor: &Visitor<'_>,
    now: Timestamp,
) -> Option<(Choice, &'a Target)> {
    let mut query = Parameters::new();
    if sieve.asks_query {
        query.extend(form_urlencoded::parse(visitor.query.as_bytes()).take(PARAMETERS_READ));
    }
    let matches = |place: &usize| rules[*place].when.hold_for(visitor, &query, now);
    if let Some(place) = sieve.candidates(visitor, &query).find(matches) {
        return Some((Choice::Rule(place), &rules[place].url));
    }
    let bucket = i64::from(visitor.bucket?);
    let mut end = 0;
    for (place, variant) in split.iter().enumerate() {
        end += variant.percent;
        if bucket < end {
            return Some((Choice::Variant(place), &variant.url));
        }
    }
    None
}

/// The percentage that a split leaves to the link's own target.
pub fn remainder(split: &[Variant]) -> i64 {
    100 - split.iter().map(|variant| variant.percent).sum::<i64>()
}

/// The rules as they are stored, if they are within their limits. `check_url` judges each target.
pub fn parse_rules(
    rules: Vec<Rule<String>>,
    check_url: impl Fn(&str) -> Result<Target>,
) -> Result<Vec<Rule>> {
    if rules.len() > MAX_RULES {
        return Err(Error::invalid("rules", format!("A link has {MAX_RULES} rules at most.")));
    }
    if rules.iter().map(|rule| rule.when.count_values()).sum::<usize>() > MAX_VALUES {
        let detail = format!("A link's rules name {MAX_VALUES} values at most, all together.");
        return Err(Error::invalid("rules", detail));
    }
    let parse = |Rule { when, url }: Rule<String>| {
        Ok(Rule { when: when.checked()?, url: check_url(non_blank(&url)?)? })
    };
    let numbered = rules.into_iter().enumerate();
    numbered.map(|(place, rule)| parse(rule).map_err(|e| Choice::Rule(place).blame(e))).collect()
}

/// The same for a split.
pub fn parse_split(
    split: Vec<Variant<String>>,
    check_url: impl Fn(&str) -> Result<Target>,
) -> Result<Vec<Variant>> {
    if split.len() > MAX_VARIANTS {
        let detail =
            format!("A split has {MAX_VARIANTS} variants at most, beside the link's target.");
        return Err(Error::invalid("split", detail));
    }
    let parse = |Variant { url, percent }: Variant<String>| {
        if !(1..=99).contains(&percent) {
            return Err(bad_percent());
        }
        Ok(Variant { url: check_url(non_blank(&url)?)?, percent })
    };
    let mut parsed = Vec::new();
    for (place, variant) in split.into_iter().enumerate() {
        parsed.push(parse(variant).map_err(|error| Choice::Variant(place).blame(error))?);
    }
    let sum = 100 - remainder(&parsed);
    if sum > 100 {
        let detail = format!("The split's percentages add up to {sum}, which is more than 100.");
        return Err(Error::invalid("split", detail));
    }
    Ok(parsed)
}

/// An empty text stands for none.
pub fn parse_fallback(
    url: &str,
    check_url: impl Fn(&str) -> Result<Target>,
) -> Result<Option<Target>> {
    if url.is_empty() {
        return Ok(None);
    }
    non_blank(url).and_then(check_url).map(Some).map_err(|error| {
        let detail = format!("The fallback: {error}");
        error.saying(detail).at("fallback_url")
    })
}

pub fn bad_percent() -> Error {
    Error::invalid("split", "The percentage is a whole number from 1 to 99.")
}

fn non_blank(url: &str) -> Result<&str> {
    if url.trim().is_empty() {
        return super::target::refuse("Enter the URL that it leads to.");
    }
    Ok(url)
}
