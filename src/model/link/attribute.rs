//! What a visitor has one of, and a rule's condition lists some of.

use std::sync::LazyLock;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::error::{Error, Result, quoted};
use crate::model::agent::{self, Agent, DEVICES};
use crate::model::country::{self, Country};
use crate::model::visitor::Visitor;

const MAX_LANGUAGE_BYTES: usize = 24;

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
    pub fn of<'a>(self, visitor: &'a Visitor<'_>) -> Option<&'a str> {
        match (self, visitor.agent) {
            (Self::Device, Agent::Person { device, .. }) => Some(device),
            (Self::System, Agent::Person { system, .. }) => Some(system),
            (Self::Browser, Agent::Person { browser, .. }) => Some(browser),
            (Self::Device | Self::System | Self::Browser, Agent::Bot) => None,
            (Self::Country, _) => visitor.country.as_ref().map(Country::code),
            (Self::Language, _) => visitor.language.as_deref(),
        }
    }

    /// A language stands for its regions too: `de` accepts `de-AT`. The sieve has to hash alike
    /// whatever this takes for the same.
    pub fn accepts(self, wanted: &str, actual: &str) -> bool {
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
