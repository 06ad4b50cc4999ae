//! The lists of values in a rule's conditions, one at most for each attribute.
//!
//! They are one short text, which mostly lies inside its rule. With a field for each, fetching rules
//! from memory would be most of what they add to a redirect.

use compact_str::CompactString;
use strum::{EnumCount, VariantArray};

use super::attribute::Attribute;

const BETWEEN_LISTS: char = '\t';
const AFTER_VALUE: char = '\n';

/// In the order of the attributes. One without a list has an empty part.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lists(CompactString);

#[derive(Clone, Copy)]
pub struct Values<'a>(&'a str);

impl Lists {
    pub fn iter(&self) -> impl Iterator<Item = (Attribute, Values<'_>)> {
        let parts = Attribute::VARIANTS.iter().zip(self.0.split([BETWEEN_LISTS]));
        parts
            .filter(|(_, part)| !part.is_empty())
            .map(|(&attribute, part)| (attribute, Values(part)))
    }

    pub fn get(&self, wanted: Attribute) -> Option<Values<'_>> {
        self.iter().find(|(attribute, _)| *attribute == wanted).map(|(_, values)| values)
    }

    /// An empty list gets one empty value, so that it is refused and not taken for none.
    pub fn set(&mut self, attribute: Attribute, values: &[impl AsRef<str>]) {
        // No value that is accepted has either mark, or their replacement.
        let values: Vec<_> = values
            .iter()
            .map(|value| value.as_ref().replace([BETWEEN_LISTS, AFTER_VALUE], "␣"))
            .collect();
        let mut parts: Vec<_> = self.0.split(BETWEEN_LISTS).map(String::from).collect();
        parts.resize(Attribute::COUNT, String::new());
        parts[attribute as usize] =
            format!("{}{AFTER_VALUE}", values.join(&AFTER_VALUE.to_string()));
        self.0 = parts.join(&BETWEEN_LISTS.to_string()).trim_end_matches(BETWEEN_LISTS).into();
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl<'a> Values<'a> {
    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        self.0.split_terminator([AFTER_VALUE])
    }

    /// Whether someone with this value, or with none that is known, is among them.
    pub fn accept(self, attribute: Attribute, actual: Option<&str>) -> bool {
        actual.is_some_and(|actual| self.iter().any(|wanted| attribute.accepts(wanted, actual)))
    }
}
