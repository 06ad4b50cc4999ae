//! The keys that a link holds. None is ever given up, so that none can go to another link.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::address::Address;
use super::key::Key;
use crate::error::{Code, Error, Result, quoted};
use crate::model::site::DomainId;
use crate::model::text::fold;

pub const MAX_ALIASES: usize = 50;
/// Retired keys count too, since every edit has to name them all in the change log.
pub const MAX_KEYS: usize = 500;

/// One key on one domain.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    pub domain: DomainId,
    pub key: Key,
    pub origin: Origin,
    /// A removed alias: it answers 410.
    pub retired: bool,
}

/// The names are stored, and are part of the export format.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    Generated,
    Custom,
    Imported,
}

impl Claim {
    pub fn new(domain: DomainId, key: Key, origin: Origin) -> Self {
        Self { domain, key, origin, retired: false }
    }

    /// Whether it could be beneath another key.
    pub fn is_nested(&self) -> bool {
        self.key.contains('/')
    }

    pub fn address(&self) -> Address {
        Address::new(self.domain, &self.key)
    }
}

/// The keys among `claims` that work on `domain`.
pub fn live_keys(claims: &[Claim], domain: DomainId) -> impl Iterator<Item = &Key> {
    let is_live = move |claim: &&Claim| claim.domain == domain && !claim.retired;
    claims.iter().filter(is_live).map(|claim| &claim.key)
}

/// Makes sure that `claims` has `key` on `domain`, and stays sorted. A key that it has on any
/// domain is not judged again, since an imported one need not meet the rules for custom keys.
pub fn hold(claims: &mut Vec<Claim>, domain: DomainId, key: &Key) -> Result<()> {
    if claims.iter().any(|claim| claim.domain == domain && claim.key == *key) {
        return Ok(());
    }
    let mut origin = match claims.iter().find(|claim| claim.key == *key) {
        Some(elsewhere) => elsewhere.origin,
        None => key.check_custom().map(|()| Origin::Custom)?,
    };
    // A unique index allows one custom key for all its spellings in any case. So when a link's key
    // changes its case, the new spelling is held as an imported key, which the index leaves alone.
    if origin == Origin::Custom && has_custom_key_in_any_case(claims, domain, key) {
        origin = Origin::Imported;
    }
    if claims.len() >= MAX_KEYS {
        let detail = format!("A link can hold {MAX_KEYS} keys in its life, past ones included.");
        return Err(Error::invalid("key", detail));
    }
    claims.push(Claim::new(domain, key.clone(), origin));
    claims.sort();
    Ok(())
}

/// `hold` for each alias. An error names the field `aliases`.
pub fn hold_aliases(claims: &mut Vec<Claim>, domain: DomainId, aliases: &[Key]) -> Result<()> {
    for alias in aliases {
        hold(claims, domain, alias).map_err(|error| error.at("aliases"))?;
    }
    Ok(())
}

fn has_custom_key_in_any_case(claims: &[Claim], domain: DomainId, key: &Key) -> bool {
    let is_custom_here = |claim: &&Claim| claim.domain == domain && claim.origin == Origin::Custom;
    claims.iter().filter(is_custom_here).any(|claim| fold(&claim.key) == fold(key))
}

pub fn too_many_aliases() -> Error {
    Error::invalid("aliases", format!("A link has {MAX_ALIASES} aliases at most."))
}

/// The error for `taken`, which was wanted as a link's `shown` key or else as an alias.
pub fn taken(taken: &str, shown: Option<&Key>) -> Error {
    let detail = format!(
        "The key {} is taken, or differs only by case, punctuation or invisible characters from \
         one that is. Pick another.",
        quoted(taken)
    );
    Error::new(Code::KeyTaken, detail).at(field_of(taken, shown))
}

/// The input field that `key` came from, for a link that is to be `shown` under this key.
pub fn field_of(key: &str, shown: Option<&Key>) -> &'static str {
    if shown.is_some_and(|shown| shown.as_str() == key) { "key" } else { "aliases" }
}
