//! The conditions of a rule: their limits, and whether a visitor meets them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::attribute::Attribute;
use super::lists::Lists;
use crate::error::{Error, Result, quoted};
use crate::model::visitor::Visitor;
use crate::model::{text, time};

const MAX_PARAMETERS: usize = 10;
const MAX_PARAMETER_CHARS: usize = 200;

/// The parameters that a rule asks for. `None` stands for any value.
pub type WantedQuery = BTreeMap<CompactString, Option<CompactString>>;
/// The parameters of a visit's query, decoded.
pub type Parameters<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// All that are given have to hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "ConditionsJson", into = "ConditionsJson")]
pub struct Conditions {
    /// Any value of a list will do. They are kept as they were typed, and compared in any case.
    pub lists: Lists,
    pub query: WantedQuery,
    pub from: Option<Timestamp>,
    /// The first moment at which the rule no longer holds.
    pub until: Option<Timestamp>,
}

/// As they are stored, exported and shown by the API. An unknown condition is an error, since a rule
/// that lost one would take visitors that it is not meant for.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConditionsJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub country: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Vec<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub query: WantedQuery,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

impl From<ConditionsJson> for Conditions {
    fn from(json: ConditionsJson) -> Self {
        let mut lists = Lists::default();
        for (attribute, values) in [
            (Attribute::Device, json.device),
            (Attribute::System, json.system),
            (Attribute::Browser, json.browser),
            (Attribute::Country, json.country),
            (Attribute::Language, json.language),
        ] {
            if let Some(values) = values {
                lists.set(attribute, &values);
            }
        }
        Self { lists, query: json.query, from: json.from, until: json.until }
    }
}

impl From<Conditions> for ConditionsJson {
    fn from(Conditions { lists, query, from, until }: Conditions) -> Self {
        let list = |attribute| Some(lists.get(attribute)?.iter().map(String::from).collect());
        Self {
            device: list(Attribute::Device),
            system: list(Attribute::System),
            browser: list(Attribute::Browser),
            country: list(Attribute::Country),
            language: list(Attribute::Language),
            query,
            from,
            until,
        }
    }
}

impl Conditions {
    /// With this one condition.
    pub fn on(attribute: Attribute, values: &[impl AsRef<str>]) -> Self {
        let mut conditions = Self::default();
        conditions.lists.set(attribute, values);
        conditions
    }

    pub fn asks_about(&self, attribute: Attribute) -> bool {
        self.lists.get(attribute).is_some()
    }

    pub fn count_values(&self) -> usize {
        self.lists.iter().map(|(_, values)| values.iter().count()).sum::<usize>() + self.query.len()
    }

    /// Roughly the heap that they take.
    pub fn bytes(&self) -> usize {
        /// A map allocates room for eleven entries at once.
        const MAP_BYTES: usize = 550;
        let texts = self.query.keys().chain(self.query.values().flatten()).map(CompactString::len);
        let query = if self.query.is_empty() { 0 } else { MAP_BYTES + texts.sum::<usize>() };
        query + self.lists.bytes()
    }

    /// Whether someone with this value, or with none that is known, gets past `attribute`.
    pub fn allows(&self, attribute: Attribute, actual: Option<&str>) -> bool {
        self.lists.get(attribute).is_none_or(|values| values.accept(attribute, actual))
    }

    pub fn hold_for(&self, visitor: &Visitor<'_>, query: &Parameters<'_>, now: Timestamp) -> bool {
        let is_in_query = |(name, wanted): (&CompactString, &Option<CompactString>)| {
            let mut named = query.iter().filter(|(other, _)| other == name.as_str());
            named.any(|(_, value)| wanted.as_ref().is_none_or(|wanted| wanted.as_str() == value))
        };
        self.lists.iter().all(|(attribute, values)| values.accept(attribute, attribute.of(visitor)))
            && self.from.is_none_or(|from| from <= now)
            && self.until.is_none_or(|until| now < until)
            && self.query.iter().all(is_in_query)
    }

    /// The conditions as they are stored, if they are within their limits.
    pub fn checked(mut self) -> Result<Self> {
        for (attribute, values) in self.lists.iter() {
            if values.iter().all(str::is_empty) {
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
        for (attribute, values) in self.lists.iter() {
            let names = values.iter().map(|value| attribute.name_of(value).unwrap_or(value));
            let value = text::alternatives(names.collect());
            clauses.push(Clause { about: attribute.into(), verb: "is", value });
        }
        for (name, value) in &self.query {
            let value = value.as_ref().map_or(name.to_string(), |value| format!("{name}={value}"));
            clauses.push(Clause { about: "query", verb: "has", value });
        }
        let time = match (self.from.as_ref().map(&write_time), self.until.as_ref().map(&write_time))
        {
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
