//! A pre-filter for a link's rules, which skips most of those that cannot match a visitor.
//!
//! Waiting for memory to fetch each rule and its lists would be most of what rules add to a redirect.
//! The sieve lies inside the cached link. It knows one condition of each rule, and that only by
//! hashes. So it lets through every rule that matches and some that do not, and the rule itself decides.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::attribute::Attribute;
use super::conditions::{Conditions, Parameters};
use crate::model::visitor::Visitor;

/// With more rules than this, the filters move to the heap.
const RULES_INSIDE: usize = 8;

/// A set of values as a Bloom filter: each value sets two bits, which its hash picks.
type Bits = u32;

#[derive(Debug, Default, PartialEq)]
pub struct Sieve {
    /// One for each rule.
    filters: SmallVec<[RuleFilter; RULES_INSIDE]>,
    pub asks_language: bool,
    pub asks_query: bool,
}

/// The one condition of a rule that the sieve knows.
#[derive(Debug, PartialEq)]
enum RuleFilter {
    List(Attribute, Bits),
    Parameter(Bits),
    /// For a rule that only asks for a time.
    Always,
}

impl Sieve {
    /// From the conditions of each rule, in order.
    pub fn of<'a>(rules: impl IntoIterator<Item = &'a Conditions>) -> Self {
        let mut sieve = Self::default();
        for when in rules {
            sieve.filters.push(RuleFilter::of(when));
            sieve.asks_language |= when.asks_about(Attribute::Language);
            sieve.asks_query |= !when.query.is_empty();
        }
        sieve
    }

    /// The places of the rules that may take `visitor`, in order.
    pub fn candidates(
        &self,
        visitor: &Visitor<'_>,
        query: &Parameters<'_>,
    ) -> impl Iterator<Item = usize> {
        let query_bits = query.iter().fold(0, |bits, (name, value)| {
            bits | parameter_bits(name, None) | parameter_bits(name, Some(value))
        });
        (0..self.filters.len()).filter(move |&place| match self.filters[place] {
            RuleFilter::List(attribute, listed) => {
                attribute.of(visitor).is_some_and(|actual| may_have(listed, value_bits(actual)))
            }
            RuleFilter::Parameter(wanted) => may_have(query_bits, wanted),
            RuleFilter::Always => true,
        })
    }

    /// The heap that it takes.
    pub fn bytes(&self) -> usize {
        if self.filters.spilled() { self.filters.capacity() * size_of::<RuleFilter>() } else { 0 }
    }
}

impl RuleFilter {
    fn of(when: &Conditions) -> Self {
        // A later attribute has more values, and so tells more visitors apart.
        if let Some((attribute, values)) = when.lists().last() {
            Self::List(attribute, values.iter().fold(0, |bits, value| bits | value_bits(value)))
        } else if let Some((name, value)) = when.query.first_key_value() {
            Self::Parameter(parameter_bits(name, value.as_deref()))
        } else {
            Self::Always
        }
    }
}

fn may_have(set: Bits, value: Bits) -> bool {
    set & value == value
}

/// Values that `Attribute::accepts` takes for each other have the same bits. So the case is left
/// out, and a language's region.
fn value_bits(value: &str) -> Bits {
    let mut hasher = FixedState::default().build_hasher();
    for byte in value.bytes().take_while(|&byte| byte != b'-') {
        hasher.write_u8(byte.to_ascii_lowercase());
    }
    bits_of(hasher.finish())
}

fn parameter_bits(name: &str, value: Option<&str>) -> Bits {
    bits_of(FixedState::default().hash_one((name, value)))
}

fn bits_of(hash: u64) -> Bits {
    let bit = |number: u64| 1 << (number % u64::from(Bits::BITS));
    bit(hash) | bit(hash >> 32)
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::model::country::{self, Country};

    #[test]
    fn no_rule_is_lost_for_a_value_that_it_accepts() {
        let languages = ["de", "de-AT", "de-at-1996", "den", "zh-Hant", "zh-Hant-TW"];
        for &attribute in Attribute::VARIANTS {
            let names = attribute.names().iter().chain(&languages);
            let values: Vec<_> =
                names.flat_map(|name| [name.to_lowercase(), name.to_uppercase()]).collect();
            for wanted in &values {
                for actual in values.iter().filter(|actual| attribute.accepts(wanted, actual)) {
                    assert_eq!(value_bits(wanted), value_bits(actual), "{wanted}, {actual}");
                }
            }
        }
    }

    #[test]
    fn any_condition_of_any_rule_can_ask_for_the_language_or_the_query() {
        let rules = serde_json::json!([
            {"country": ["CH"], "language": ["fr"], "query": {"a": null}},
            {"device": ["phone"]},
        ]);
        let rules: Vec<Conditions> = serde_json::from_value(rules).unwrap();
        let both = Sieve::of(&rules);
        let last = Sieve::of(&rules[1..]);
        assert!(both.asks_language && both.asks_query);
        assert!(!last.asks_language && !last.asks_query);
    }

    #[test]
    fn few_rules_beside_the_matching_one_get_through() {
        let rule = |code| {
            let mut when = Conditions::on(Attribute::Device, &["phone"]);
            when.set(Attribute::Country, &[code]);
            when
        };
        let rules: Vec<_> = country::codes().take(50).map(rule).collect();
        let sieve = Sieve::of(&rules);
        for (place, code) in country::codes().take(50).enumerate() {
            let visitor =
                Visitor { country: Country::parse(code.as_bytes()), ..Visitor::default() };
            let candidates: Vec<_> = sieve.candidates(&visitor, &Vec::new()).collect();
            assert!(candidates.contains(&place) && candidates.len() < 5, "{code}: {candidates:?}");
        }
    }
}
