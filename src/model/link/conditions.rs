//! The conditions of a rule: their limits, and whether a visitor meets them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::values::Values;
use crate::error::{Error, Result, quoted};
use crate::model::agent::{self, Agent, DEVICES};
use crate::model::country::{self, Country};
use crate::model::visitor::Visitor;
use crate::model::{text, time};

const MAX_LANGUAGE_BYTES: usize = 24;
const MAX_PARAMETERS: usize = 10;
const MAX_PARAMETER_CHARS: usize = 200;

/// The parameters that a rule asks for. `None` stands for any value.
pub type WantedQuery = BTreeMap<CompactString, Option<CompactString>>;
/// The parameters of a visit's query, decoded.
pub type Parameters<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// All that are given have to hold, and any value of a list will do. Values are kept as they were
/// typed, and compared in any case. An unknown condition is an error, since a rule that lost one would
/// take visitors that it is not meant for.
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

/// What a visitor has one of, and a condition lists some of.
#[derive(Debug, Clone, Copy, PartialEq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Attribute {
    Device,
    System,
    Browser,
    Country,
    Language,
}

impl Attribute {
    fn of<'a>(self, visitor: &'a Visitor<'_>) -> Option<&'a str> {
        match (self, visitor.agent) {
            (Self::Device, Agent::Person { device, .. }) => Some(device),
            (Self::System, Agent::Person { system, .. }) => Some(system),
            (Self::Browser, Agent::Person { browser, .. }) => Some(browser),
            (Self::Device | Self::System | Self::Browser, Agent::Bot) => None,
            (Self::Country, _) => visitor.country.as_ref().map(Country::code),
            (Self::Language, _) => visitor.language.as_deref(),
        }
    }

    /// A language stands for its regions too: `de` accepts `de-AT`.
    fn accepts(self, wanted: &str, actual: &str) -> bool {
        let Some((start, rest)) = actual.split_at_checked(wanted.len()) else { return false };
        let is_whole = rest.is_empty() || (self == Self::Language && rest.starts_with('-'));
        is_whole && start.eq_ignore_ascii_case(wanted)
    }

    /// The values that it can have. Empty for languages, which are too many.
    pub fn names(self) -> &'static [&'static str] {
        static SYSTEMS: LazyLock<Vec<&str>> = LazyLock::new(agent::systems);
        static BROWSERS: LazyLock<Vec<&str>> = LazyLock::new(agent::browsers);
        static COUNTRIES: LazyLock<Vec<&str>> = LazyLock::new(|| country::codes().collect());
        match self {
            Self::Device => &DEVICES,
            Self::System => &SYSTEMS,
            Self::Browser => &BROWSERS,
            Self::Country => &COUNTRIES,
            Self::Language => &[],
        }
    }

    /// `value` as the stats spell it.
    pub fn name_of(self, value: &str) -> Option<&'static str> {
        self.names().iter().find(|name| name.eq_ignore_ascii_case(value)).copied()
    }

    pub fn check(self, value: &str) -> Result<()> {
        let wanted = match self {
            Self::Language if is_language(value) => return Ok(()),
            _ if self.name_of(value).is_some() => return Ok(()),
            Self::Device => "a device. Use phone, tablet, desktop, tv, other or unknown",
            Self::System => "a system as the stats name it, like iOS, Android, Windows or macOS",
            Self::Browser => "a browser as the stats name it, like Chrome, Safari or Firefox",
            Self::Country => "a country's ISO code, like GB for the United Kingdom",
            Self::Language => "a language's code, like de or pt-BR",
        };
        Err(Error::invalid(self.into(), format!("{} is not {wanted}.", quoted(value))))
    }
}

fn is_language(tag: &str) -> bool {
    let mut parts = tag.split('-');
    let language = parts.next().unwrap_or_default();
    let is_subtag = |part: &str| {
        (1..=8).contains(&part.len()) && part.chars().all(|c| c.is_ascii_alphanumeric())
    };
    tag.len() <= MAX_LANGUAGE_BYTES
        && (2..=3).contains(&language.len())
        && language.chars().all(|c| c.is_ascii_alphabetic())
        && parts.all(is_subtag)
}

impl Conditions {
    pub fn values(&self, attribute: Attribute) -> Option<&Values> {
        match attribute {
            Attribute::Device => self.device.as_ref(),
            Attribute::System => self.system.as_ref(),
            Attribute::Browser => self.browser.as_ref(),
            Attribute::Country => self.country.as_ref(),
            Attribute::Language => self.language.as_ref(),
        }
    }

    pub fn values_mut(&mut self, attribute: Attribute) -> &mut Option<Values> {
        match attribute {
            Attribute::Device => &mut self.device,
            Attribute::System => &mut self.system,
            Attribute::Browser => &mut self.browser,
            Attribute::Country => &mut self.country,
            Attribute::Language => &mut self.language,
        }
    }

    /// The attributes that have a condition, with its values.
    pub fn lists(&self) -> impl Iterator<Item = (Attribute, &Values)> {
        Attribute::VARIANTS
            .iter()
            .filter_map(|&attribute| Some((attribute, self.values(attribute)?)))
    }

    pub fn count_values(&self) -> usize {
        self.lists().map(|(_, values)| values.iter().count()).sum::<usize>() + self.query.len()
    }

    /// Roughly the heap that they take.
    pub fn bytes(&self) -> usize {
        /// A map allocates room for eleven entries at once.
        const MAP_BYTES: usize = 550;
        let texts = self.query.keys().chain(self.query.values().flatten()).map(CompactString::len);
        let query = if self.query.is_empty() { 0 } else { MAP_BYTES + texts.sum::<usize>() };
        query + self.lists().map(|(_, values)| values.bytes()).sum::<usize>()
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
        Attribute::VARIANTS.iter().all(|&attribute| self.allows(attribute, attribute.of(visitor)))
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
