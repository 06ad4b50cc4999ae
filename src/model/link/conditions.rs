//! The conditions of a rule: their limits, and whether a visitor meets them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::attribute::Attribute;
use crate::error::{Error, Result, quoted};
use crate::model::visitor::Visitor;
use crate::model::{text, time};

const MAX_PARAMETERS: usize = 10;
const MAX_PARAMETER_CHARS: usize = 200;

/// Any one of these will do. They are kept as they were typed, and compared in any case.
pub type Values = Box<[CompactString]>;
/// The parameters that a rule asks for. `None` stands for any value.
pub type WantedQuery = BTreeMap<CompactString, Option<CompactString>>;
/// The parameters of a visit's query, decoded.
pub type Parameters<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// All that are given have to hold. An unknown one is an error, since a rule that lost a condition
/// would take visitors that it is not meant for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub country: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Values>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub query: WantedQuery,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Timestamp>,
    /// The first moment at which the rule no longer holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

impl Conditions {
    /// With this one condition.
    pub fn on(attribute: Attribute, values: &[impl AsRef<str>]) -> Self {
        let mut conditions = Self::default();
        conditions.set(attribute, values);
        conditions
    }

    pub fn values(&self, attribute: Attribute) -> Option<&[CompactString]> {
        match attribute {
            Attribute::Device => self.device.as_deref(),
            Attribute::System => self.system.as_deref(),
            Attribute::Browser => self.browser.as_deref(),
            Attribute::Country => self.country.as_deref(),
            Attribute::Language => self.language.as_deref(),
        }
    }

    pub fn set(&mut self, attribute: Attribute, values: &[impl AsRef<str>]) {
        let list = match attribute {
            Attribute::Device => &mut self.device,
            Attribute::System => &mut self.system,
            Attribute::Browser => &mut self.browser,
            Attribute::Country => &mut self.country,
            Attribute::Language => &mut self.language,
        };
        *list = Some(values.iter().map(CompactString::new).collect());
    }

    /// The attributes that have a condition, with its values.
    pub fn lists(&self) -> impl Iterator<Item = (Attribute, &[CompactString])> {
        let attributes = Attribute::VARIANTS.iter();
        attributes.filter_map(|&attribute| Some((attribute, self.values(attribute)?)))
    }

    pub fn asks_about(&self, attribute: Attribute) -> bool {
        self.values(attribute).is_some()
    }

    pub fn count_values(&self) -> usize {
        self.lists().map(|(_, values)| values.len()).sum::<usize>() + self.query.len()
    }

    /// Roughly the heap that they take.
    pub fn bytes(&self) -> usize {
        /// A map allocates room for eleven entries at once.
        const MAP_BYTES: usize = 550;
        let texts = self.query.keys().chain(self.query.values().flatten()).map(CompactString::len);
        let query = if self.query.is_empty() { 0 } else { MAP_BYTES + texts.sum::<usize>() };
        query + self.lists().map(|(_, values)| size_of_val(values)).sum::<usize>()
    }

    /// Whether someone with this value, or with none that is known, gets past `attribute`.
    pub fn allows(&self, attribute: Attribute, actual: Option<&str>) -> bool {
        let Some(values) = self.values(attribute) else { return true };
        actual.is_some_and(|actual| values.iter().any(|wanted| attribute.accepts(wanted, actual)))
    }

    pub fn hold_for(&self, visitor: &Visitor<'_>, query: &Parameters<'_>, now: Timestamp) -> bool {
        let is_in_query = |(name, wanted): (&CompactString, &Option<CompactString>)| {
            let mut named = query.iter().filter(|(other, _)| other == name.as_str());
            named.any(|(_, value)| wanted.as_ref().is_none_or(|wanted| wanted.as_str() == value))
        };
        self.lists().all(|(attribute, _)| self.allows(attribute, attribute.of(visitor)))
            && self.from.is_none_or(|from| from <= now)
            && self.until.is_none_or(|until| now < until)
            && self.query.iter().all(is_in_query)
    }

    /// The conditions as they are stored, if they are within their limits.
    pub fn checked(mut self) -> Result<Self> {
        for (attribute, values) in self.lists() {
            if values.is_empty() {
                let detail = format!("The list for {attribute} is empty. Leave it out for any.");
                return Err(Error::invalid(attribute.into(), detail));
            }
            values.iter().try_for_each(|value| attribute.check(value))?;
        }
        self.check_query()?;
        self.from = time::storable(self.from, "from")?;
        self.until = time::storable(self.until, "until")?;
        if self.from.zip(self.until).is_some_and(|(from, until)| until <= from) {
            return Err(Error::invalid("until", "The end has to be after the start."));
        }
        if self == Self::default() {
            let detail = "A rule needs a condition. Without one it would take every visitor.";
            return Err(Error::invalid("when", detail));
        }
        Ok(self)
    }

    fn check_query(&self) -> Result<()> {
        if self.query.len() > MAX_PARAMETERS {
            let detail = format!("A rule names {MAX_PARAMETERS} query parameters at most.");
            return Err(Error::invalid("query", detail));
        }
        if self.query.contains_key("") {
            return Err(Error::invalid("query", "A query parameter needs a name."));
        }
        for text in self.query.keys().chain(self.query.values().flatten()) {
            if text.chars().count() > MAX_PARAMETER_CHARS || text.contains(char::is_control) {
                let detail = format!(
                    "A query parameter's name and value each have {MAX_PARAMETER_CHARS} characters \
                     at most, and no control character. {} does not fit.",
                    quoted(text)
                );
                return Err(Error::invalid("query", detail));
            }
        }
        Ok(())
    }

    pub fn clauses(&self, write_time: impl Fn(&Timestamp) -> String) -> Vec<Clause> {
        let mut clauses = Vec::new();
        for (attribute, values) in self.lists() {
            let names = values.iter().map(|value| attribute.name_of(value).unwrap_or(value));
            let value = text::alternatives(names.collect());
            clauses.push(Clause { about: attribute.into(), verb: "is", value });
        }
        for (name, value) in &self.query {
            let value = value.as_ref().map_or(name.to_string(), |value| format!("{name}={value}"));
            clauses.push(Clause { about: "query", verb: "has", value });
        }
        let from = self.from.as_ref().map(&write_time);
        let until = self.until.as_ref().map(&write_time);
        let time = match (from, until) {
            (Some(from), Some(until)) => Some(format!("from {from} until {until}")),
            (Some(from), None) => Some(format!("{from} or later")),
            (None, until) => until.map(|until| format!("before {until}")),
        };
        clauses.extend(time.map(|value| Clause { about: "time", verb: "is", value }));
        clauses
    }
}

/// A condition in words, as in "the country is DE or AT".
pub struct Clause {
    pub about: &'static str,
    pub verb: &'static str,
    pub value: String,
}
