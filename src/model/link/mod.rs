//! A stored link, and the parts that it is made of.

pub mod address;
pub mod attribute;
pub mod ban;
pub mod beneath;
pub mod cached;
pub mod choice;
pub mod claim;
pub mod conditions;
pub mod dead_rule;
pub mod draft;
pub mod edit;
pub mod external_id;
pub mod feed_link;
pub mod forward;
pub mod key;
pub mod label;
pub mod lookalike;
pub mod near_miss;
pub mod options;
pub mod path_claims;
pub mod replace;
pub mod sieve;
pub mod similar;
pub mod slip;
pub mod spelling;
pub mod target;
pub mod trail;
pub mod url_hash;
pub mod utm;

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::claim::Claim;
use self::forward::Template;
use self::key::Key;
use self::options::Options;
use self::target::Target;
use self::url_hash::UrlHash;
use super::id::GeneratedId;
use super::import::ImportId;
use super::owner::{Maker, OwnerId};
use super::site::DomainId;
use super::text::nfc;
use crate::error::{Error, Result, quoted};

/// A link's row number. It is internal and has nothing to do with the ID behind its key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LinkId(pub i64);

impl fmt::Display for LinkId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub id: LinkId,
    pub owner: OwnerId,
    pub maker: Maker,
    pub domain: DomainId,
    /// The key that the link is shown under; one of `claims`.
    pub key: Key,
    /// Every key it ever had, sorted. None is ever given up.
    pub claims: Vec<Claim>,
    /// `None` once the link is purged.
    pub target: Option<Target>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub external_id: Option<String>,
    pub options: Options,
    pub created_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
    /// Present while the link is the answer to shortening its URL again.
    pub url_hash: Option<UrlHash>,
    pub generated: Option<GeneratedId>,
    pub totals: Totals,
    pub import: ImportTrace,
}

/// What decides who may change a link.
#[derive(Debug, Clone, Copy)]
pub struct Ownership {
    pub id: LinkId,
    pub owner: OwnerId,
    pub is_banned: bool,
}

/// What a link keeps of the import that made it. Any other link has the default.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ImportTrace {
    /// Until the link is edited. While it is set, undoing that import removes the link.
    pub id: Option<ImportId>,
    pub is_undone: bool,
    /// The last quarter hour of the click history that came with it.
    pub history_until: Option<i64>,
    /// How a row without a key is known again. Unlike `url_hash`, it outlasts edits.
    pub row_hash: Option<UrlHash>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Totals {
    /// People, `imported` included.
    pub clicks: i64,
    pub bots: i64,
    /// Clicks that another shortener counted before an import.
    pub imported: i64,
    /// Clicks charged against `max_clicks`.
    pub uses: i64,
}

/// A target that a link had until `replaced_at`.
#[derive(Debug, Clone, PartialEq)]
pub struct PastTarget {
    pub target: Target,
    pub replaced_at: Timestamp,
}

impl Link {
    /// Whether it is deleted, and emptied of all but its keys.
    pub fn is_purged(&self) -> bool {
        self.target.is_none()
    }

    pub fn ownership(&self) -> Ownership {
        Ownership { id: self.id, owner: self.owner, is_banned: self.is_banned() }
    }

    pub fn is_banned(&self) -> bool {
        self.options.ban.is_some()
    }

    /// Whether an import for `owner` may have its keys. Links without an owner may each come from
    /// a different person.
    pub fn gives_keys_back_to(&self, owner: OwnerId) -> bool {
        self.import.is_undone && self.owner == owner && owner != OwnerId::NOBODY
    }

    /// The target as it is shown and stored: empty for a purged link.
    pub fn url(&self) -> &str {
        self.target.as_ref().map_or("", Target::as_str)
    }

    /// Its own target, and then every other place that it can lead.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.target.iter().chain(self.options.other_targets())
    }

    /// Its own target as its owner typed it.
    pub fn typed_url(&self) -> Cow<'_, str> {
        self.options.as_typed(self.url())
    }

    /// The one of its targets that `text` is, as it is stored or as it is shown.
    pub fn target_written_as(&self, text: &str) -> Option<&Target> {
        self.targets()
            .find(|held| held.as_str() == text || forward::unescaped(held.as_str()) == text)
    }

    /// Whether visitors are sent to a `{path}` as it stands, which its owner will not have meant.
    pub fn has_idle_placeholder(&self) -> bool {
        let is_idle = |template: Template<'_>| {
            template.has_placeholder_in_fragment()
                || (template.placeholders() > 0 && !self.options.forward_path)
        };
        self.targets().map(Template::of).any(is_idle)
    }

    pub fn aliases(&self) -> impl Iterator<Item = &Key> {
        claim::live_keys(&self.claims, self.domain).filter(|key| **key != self.key)
    }

    /// The shown key, and then its aliases.
    pub fn live_keys(&self) -> impl Iterator<Item = &Key> {
        std::iter::once(&self.key).chain(self.aliases())
    }

    /// The shown key, unless another of its keys on this domain is `wanted`.
    pub fn key_or_alias(&self, wanted: Option<&str>) -> Result<&Key> {
        let Some(wanted) = wanted else { return Ok(&self.key) };
        let mut keys = claim::live_keys(&self.claims, self.domain);
        keys.find(|key| key.as_str() == nfc(wanted)).ok_or_else(|| {
            Error::invalid("alias", format!("{} is not an alias of this link.", quoted(wanted)))
        })
    }

    /// The keys that still work on the domains it was moved from.
    pub fn former_keys(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| claim.domain != self.domain && !claim.retired)
    }
}
