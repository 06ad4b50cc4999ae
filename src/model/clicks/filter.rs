//! Filters on a report, and what they make of a combination.

use std::collections::BTreeMap;

use compact_str::CompactString;
use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::combination::{Combination, KEY, TARGET};
use super::day::{StoredDay, StoredRow};
use super::{Dimension, FOLDED, OTHER, UNKNOWN, source};
use crate::error::{Error, Result};
use crate::model::link::attribute::Attribute;
use crate::model::link::key;
use crate::model::text::nfc;

/// What a report is broken down and filtered by.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumCount, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Facet {
    Referrer,
    Country,
    Browser,
    System,
    Device,
    Key,
    Target,
    /// It is not stored, but follows from the referrer.
    Source,
}

impl Facet {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_of_one_link(self) -> bool {
        matches!(self, Self::Key | Self::Target)
    }

    /// Where a combination has its name.
    pub fn place(self) -> usize {
        match self {
            Self::Referrer | Self::Source => Dimension::Referrer as usize,
            Self::Country => Dimension::Country as usize,
            Self::Browser => Dimension::Browser as usize,
            Self::System => Dimension::System as usize,
            Self::Device => Dimension::Device as usize,
            Self::Key => KEY,
            Self::Target => TARGET,
        }
    }

    /// `typed` as it is stored. A name that Snowlink does not give may have come with an import.
    fn stored_name(self, typed: &str) -> CompactString {
        let lower = typed.to_ascii_lowercase();
        let known = |attribute: Attribute| attribute.name_of(typed).unwrap_or(typed).into();
        match self {
            Self::Key => nfc(typed).into(),
            _ if lower == OTHER || lower == UNKNOWN => lower.into(),
            Self::Referrer | Self::Target => lower.into(),
            Self::Source => source::named(typed).unwrap_or(&lower).into(),
            Self::Country => known(Attribute::Country),
            Self::Browser => known(Attribute::Browser),
            Self::System => known(Attribute::System),
            Self::Device => known(Attribute::Device),
        }
    }

    fn judge(self, wanted: &str, stored: &str) -> Verdict {
        let name = if self == Self::Source { source::of(stored) } else { stored };
        match name {
            FOLDED => Verdict::Unfilterable,
            _ if name == wanted => Verdict::Matches,
            _ => Verdict::Differs,
        }
    }
}

/// Of several conditions, the greatest verdict holds: one name that differs settles it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Matches,
    Unfilterable,
    Differs,
}

/// One name for some of the facets. A click has to have them all.
#[derive(Debug, Clone, Default)]
pub struct ClickFilter(BTreeMap<Facet, CompactString>);

impl ClickFilter {
    /// `typed` gives the value for a facet, or an empty text.
    pub fn parse<'a>(typed: impl Fn(Facet) -> &'a str) -> Result<Self> {
        let mut filter = Self::default();
        for &facet in Facet::VARIANTS.iter().filter(|facet| !typed(**facet).is_empty()) {
            let name = typed(facet);
            if name.len() > key::MAX_BYTES || name.contains(char::is_control) {
                let detail = format!(
                    "No {} is over {} bytes long or holds a control character.",
                    facet.name(),
                    key::MAX_BYTES
                );
                return Err(Error::invalid(facet.name(), detail));
            }
            filter.0.insert(facet, facet.stored_name(name));
        }
        Ok(filter)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, facet: Facet) -> Option<&str> {
        self.0.get(&facet).map(CompactString::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Facet, &str)> {
        self.0.iter().map(|(facet, name)| (*facet, name.as_str()))
    }

    pub fn without(mut self, facet: Facet) -> Self {
        self.0.remove(&facet);
        self
    }

    pub fn judge(&self, combination: Combination<'_>) -> Verdict {
        let judge = |(facet, wanted): (Facet, _)| facet.judge(wanted, combination.0[facet.place()]);
        self.iter().map(judge).max().unwrap_or(Verdict::Matches)
    }

    /// The same for each row of a day. Each name is judged once, however many rows have it.
    pub fn judge_day<'a>(
        &self,
        day: &'a StoredDay<'_>,
    ) -> impl Iterator<Item = (&'a StoredRow<'a>, Verdict)> {
        let of_names = |(facet, wanted): (Facet, _)| {
            (facet.place(), day.names.iter().map(|name| facet.judge(wanted, name)).collect())
        };
        let verdicts: Vec<(usize, Vec<Verdict>)> = self.iter().map(of_names).collect();
        day.rows.iter().map(move |row| {
            let own = verdicts.iter().map(|(place, all)| all[row.positions[*place] as usize]);
            (row, own.max().unwrap_or(Verdict::Matches))
        })
    }

    /// For each condition, substrings to search a stored day for. A day without any has no match.
    pub fn marks(&self) -> impl Iterator<Item = Vec<&str>> {
        self.iter().map(|(facet, name)| match facet {
            Facet::Source => source::marks(name),
            _ => vec![name],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter(pairs: &[(Facet, &'static str)]) -> ClickFilter {
        let typed = |facet| pairs.iter().find(|pair| pair.0 == facet).map_or("", |pair| pair.1);
        ClickFilter::parse(typed).unwrap()
    }

    #[test]
    fn a_folded_name_cannot_be_judged_unless_another_settles_it() {
        let filter = filter(&[(Facet::Source, "instagram"), (Facet::Country, "np")]);
        let judge = |referrer, country| {
            filter.judge(Combination([referrer, country, "Safari", "iOS", "phone", "k", "t"]))
        };
        assert_eq!(judge("l.instagram.com", "NP"), Verdict::Matches);
        assert_eq!(judge("t.co", "NP"), Verdict::Differs);
        assert_eq!(judge(FOLDED, "NP"), Verdict::Unfilterable);
        assert_eq!(judge(FOLDED, "DE"), Verdict::Differs);
    }

    #[test]
    fn only_a_key_is_matched_by_its_case() {
        let typed = [(Facet::System, "IOS"), (Facet::Device, "Other"), (Facet::Key, "Other")];
        let names: Vec<_> = filter(&typed).0.into_values().collect();
        assert_eq!(names, ["iOS", "other", "Other"]);
    }
}
