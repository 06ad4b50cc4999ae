//! A link that is not stored yet. It has no row number, and perhaps no key so far.

use jiff::Timestamp;

use super::claim::{self, Claim, MAX_ALIASES, Origin};
use super::edit::Patch;
use super::key::Key;
use super::lookalike::KeyCheck;
use super::options::Options;
use super::target::Target;
use super::url_hash::UrlHash;
use super::{ImportTrace, Link, LinkId, PastTarget, Totals};
use crate::error::{Error, Result};
use crate::model::clicks::combination::QuarterClicks;
use crate::model::event::Author;
use crate::model::id::GeneratedId;
use crate::model::owner::{Maker, OwnerId};
use crate::model::repeat::ReceiptId;
use crate::model::site::DomainId;
use crate::model::time;

/// The fields are those of `Link`.
#[derive(Debug, Clone)]
pub struct LinkDraft {
    pub owner: OwnerId,
    pub maker: Maker,
    pub domain: DomainId,
    /// `None` until one is generated.
    pub key: Option<Key>,
    pub claims: Vec<Claim>,
    pub target: Option<Target>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub external_id: Option<String>,
    pub options: Options,
    pub created_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
    pub url_hash: Option<UrlHash>,
    pub generated: Option<GeneratedId>,
    pub totals: Totals,
    pub import: ImportTrace,
}

/// What a link takes along when it moves between databases.
#[derive(Debug, Clone, Default)]
pub struct Past {
    /// Newest first.
    pub targets: Vec<PastTarget>,
    /// By quarter hour since 1970.
    pub clicks: Vec<(i64, QuarterClicks)>,
}

/// A link to store. Only an imported one has a past.
#[derive(Debug, Clone)]
pub struct NewLink {
    pub draft: LinkDraft,
    pub past: Past,
    pub key_check: KeyCheck,
    /// Whether links of an undone import hold some of its keys.
    pub takes_keys_back: bool,
    /// `None` for an imported link, since its import is one entry of the activity trail.
    pub author: Option<Author>,
    /// For a call that may be repeated. It is stored with the link, and no second link can have it.
    pub receipt: Option<ReceiptId>,
}

impl From<LinkDraft> for NewLink {
    fn from(draft: LinkDraft) -> Self {
        Self {
            draft,
            past: Past::default(),
            key_check: KeyCheck::Chosen,
            takes_keys_back: false,
            author: None,
            receipt: None,
        }
    }
}

impl LinkDraft {
    /// With no key, no target and no options.
    pub fn blank(owner: OwnerId, domain: DomainId) -> Self {
        Self {
            owner,
            maker: Maker::same_as(owner),
            domain,
            key: None,
            claims: Vec::new(),
            target: None,
            title: None,
            tags: Vec::new(),
            external_id: None,
            options: Options::default(),
            created_at: time::now(),
            deleted_at: None,
            url_hash: None,
            generated: None,
            totals: Totals::default(),
            import: ImportTrace::default(),
        }
    }

    /// The link that a create asks for. It goes on `usual_domain` unless `patch` names one.
    pub fn new(owner: OwnerId, usual_domain: DomainId, patch: Patch) -> Result<Self> {
        let Patch {
            target,
            domain,
            key,
            aliases,
            title,
            tags,
            external_id,
            options,
            owner: _,
            seen: _,
            restores: _,
        } = patch;
        let mut draft = Self {
            key,
            target,
            title: title.flatten(),
            tags: tags.unwrap_or_default(),
            external_id: external_id.flatten(),
            options: Options::default().patched(options)?,
            ..Self::blank(owner, domain.unwrap_or(usual_domain))
        };
        let aliases = aliases.unwrap_or_default();
        if aliases.len() > MAX_ALIASES {
            return Err(claim::too_many_aliases());
        }
        if let Some(key) = &draft.key {
            claim::hold(&mut draft.claims, draft.domain, key)?;
        }
        claim::hold_aliases(&mut draft.claims, draft.domain, &aliases)?;
        draft.url_hash = draft.plain_hash();
        Ok(draft)
    }

    /// For a plain link, the hash by which all who shorten its URL share it. A plain link is live,
    /// and has no chosen key and no options.
    pub fn plain_hash(&self) -> Option<UrlHash> {
        let is_plain = self.claims.iter().all(|claim| claim.origin == Origin::Generated)
            && self.title.is_none()
            && self.tags.is_empty()
            && self.external_id.is_none()
            && self.options == Options::default()
            && self.deleted_at.is_none();
        let target = self.target.as_ref().filter(|_| is_plain)?;
        Some(UrlHash::new(self.owner, self.domain, target))
    }

    pub fn set_generated_key(&mut self, key: Key, generated: GeneratedId) {
        self.claims.push(Claim::new(self.domain, key.clone(), Origin::Generated));
        self.claims.sort();
        self.key = Some(key);
        self.generated = Some(generated);
    }

    /// Undoes `set_generated_key`. The keys that were chosen stay.
    pub fn clear_generated_key(&mut self) {
        if self.generated.take().is_some() {
            self.key = None;
            self.claims.retain(|claim| claim.origin != Origin::Generated);
        }
    }

    /// The pair that has to be unique among all links.
    pub fn owned_external_id(&self) -> Option<(OwnerId, String)> {
        self.external_id.clone().map(|id| (self.owner, id))
    }

    /// Empty for a purged link.
    pub fn url(&self) -> &str {
        self.target.as_ref().map_or("", Target::as_str)
    }

    pub fn aliases(&self) -> impl Iterator<Item = &Key> {
        claim::live_keys(&self.claims, self.domain).filter(|key| Some(*key) != self.key.as_ref())
    }

    /// The link that this is once it has the row `id`.
    pub fn into_link(self, id: LinkId) -> Result<Link> {
        Ok(Link {
            id,
            owner: self.owner,
            maker: self.maker,
            domain: self.domain,
            key: self.key.ok_or_else(|| Error::internal("a link to store has no key"))?,
            claims: self.claims,
            target: self.target,
            title: self.title,
            tags: self.tags,
            external_id: self.external_id,
            options: self.options,
            created_at: self.created_at,
            deleted_at: self.deleted_at,
            url_hash: self.url_hash,
            generated: self.generated,
            totals: self.totals,
            import: self.import,
        })
    }
}
