//! Changes to a link, as a pure step from the old link to the new one.
//!
//! No edit takes a key away from a link: a renamed key lives on as an alias, and a removed alias
//! stays as a tombstone.

use jiff::Timestamp;

use super::key::{self, Key, Origin};
use super::rules::{RedirectStatus, Rules};
use super::site::DomainId;
use super::{Claim, Link, Totals, label};
use crate::error::{Code, Error, Result};

const MAX_ALIASES: usize = 50;
/// Retired keys count too, since every edit has to name them all in the change log.
pub const MAX_KEYS: usize = 500;

#[derive(Debug, Clone)]
pub enum Edit {
    Patch(Box<Patch>),
    AddTags(Vec<String>),
    RemoveTags(Vec<String>),
    Delete,
    Restore,
    Purge,
}

/// `None` keeps a value. For those that can be cleared, `Some(None)` clears it.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    pub url: Option<String>,
    pub domain: Option<DomainId>,
    pub key: Option<String>,
    pub aliases: Option<Vec<String>>,
    pub title: Option<Option<String>>,
    pub tags: Option<Vec<String>>,
    pub redirect_status: Option<RedirectStatus>,
    pub starts_at: Option<Option<Timestamp>>,
    pub expires_at: Option<Option<Timestamp>>,
    pub max_clicks: Option<Option<i64>>,
    pub password_hash: Option<Option<String>>,
    pub forward_query: Option<bool>,
    pub disabled: Option<bool>,
}

impl Link {
    pub fn edited(&self, edit: &Edit) -> Result<Self> {
        let mut link = self.clone();
        match edit {
            Edit::Delete => link.deleted_at = self.deleted_at.or(Some(Timestamp::now())),
            Edit::Purge => link.purge(),
            _ if self.purged => {
                let detail = "This link was purged. Nothing is left of it but its key.";
                return Err(Error::new(Code::Deleted, detail));
            }
            Edit::Restore => link.deleted_at = None,
            _ if self.deleted_at.is_some() => {
                return Err(Error::new(Code::Deleted, "This link is deleted. Restore it first."));
            }
            Edit::Patch(patch) => link.apply(Patch::clone(patch))?,
            Edit::AddTags(tags) => link.tags = label::tags(self.tags.iter().chain(tags))?,
            Edit::RemoveTags(tags) => link.tags.retain(|tag| !tags.contains(tag)),
        }
        if link != *self {
            // Shortening the old URL must never return a key that behaves differently.
            link.url_hash = None;
        }
        Ok(link)
    }

    pub fn apply(&mut self, patch: Patch) -> Result<()> {
        fn set<T>(place: &mut T, value: Option<T>) {
            if let Some(value) = value {
                *place = value;
            }
        }
        if self.rules.max_clicks.is_none() && patch.max_clicks.flatten().is_some() {
            // A cap limits the total that the owner sees, so earlier clicks count against it.
            self.totals.uses = self.totals.uses.max(self.totals.clicks);
        }
        set(&mut self.url, patch.url);
        set(&mut self.title, patch.title);
        set(&mut self.tags, patch.tags);
        set(&mut self.rules.redirect_status, patch.redirect_status);
        set(&mut self.rules.starts_at, patch.starts_at);
        set(&mut self.rules.expires_at, patch.expires_at);
        set(&mut self.rules.max_clicks, patch.max_clicks);
        set(&mut self.rules.password_hash, patch.password_hash);
        set(&mut self.rules.forward_query, patch.forward_query);
        set(&mut self.rules.disabled, patch.disabled);
        self.rules.check()?;

        self.rekey(patch.domain, patch.key, patch.aliases)
    }

    fn rekey(
        &mut self,
        domain: Option<DomainId>,
        key: Option<String>,
        aliases: Option<Vec<String>>,
    ) -> Result<()> {
        let (old_domain, old_key) = (self.domain, self.key.clone());
        let old_aliases: Vec<_> = self.aliases().map(str::to_owned).collect();
        let mut aliases = aliases.unwrap_or_else(|| old_aliases.clone());
        // Renames may have left it with more, and that must not stand in the way of other edits.
        if aliases.len() > MAX_ALIASES.max(old_aliases.len()) {
            let detail = format!("A link has {MAX_ALIASES} aliases at most.");
            return Err(Error::invalid("aliases", detail));
        }
        self.domain = domain.unwrap_or(old_domain);
        if let Some(key) = key.or_else(|| (!old_key.is_empty()).then(|| old_key.clone())) {
            self.key = self.claim(&key)?;
        }
        // After a move, the old key lives on where it was printed, and may be taken elsewhere.
        if !old_key.is_empty() && self.domain == old_domain {
            aliases.push(old_key);
        }
        let mut live = vec![self.key.clone()];
        for alias in aliases {
            live.push(self.claim(&alias).map_err(|error| error.at("aliases"))?);
        }
        for claim in &mut self.keys {
            if !live.contains(&claim.key) {
                claim.retired |= old_aliases.contains(&claim.key);
            } else if claim.domain == self.domain {
                claim.retired = false;
            }
        }
        self.keys.sort();
        Ok(())
    }

    /// Makes sure that the link holds `text` on its domain. A key it already has is not judged
    /// again, since an imported one need not meet the rules for custom keys.
    fn claim(&mut self, text: &str) -> Result<String> {
        let text = key::nfc(text);
        let held = |claim: &&Claim| claim.key == text;
        if self.keys.iter().filter(held).any(|claim| claim.domain == self.domain) {
            return Ok(text.into_owned());
        }
        let (key, origin) = match self.keys.iter().find(held) {
            Some(elsewhere) => (elsewhere.key.clone(), elsewhere.origin),
            None => (Key::custom(&text)?.into_string(), Origin::Custom),
        };
        if self.keys.len() >= MAX_KEYS {
            let detail =
                format!("A link can hold {MAX_KEYS} keys in its life, past ones included.");
            return Err(Error::invalid("key", detail));
        }
        self.keys.push(Claim { domain: self.domain, key: key.clone(), origin, retired: false });
        Ok(key)
    }

    fn purge(&mut self) {
        self.deleted_at = self.deleted_at.or(Some(Timestamp::now()));
        self.purged = true;
        self.url.clear();
        self.title = None;
        self.tags.clear();
        self.rules = Rules::default();
        self.totals = Totals::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::UrlHash;
    use crate::link::user::UserId;

    fn link() -> Link {
        let mut link = Link::new(UserId(1), DomainId::DEFAULT, "https://example.com/".into());
        link.apply(Patch { key: Some("old".into()), ..Patch::default() }).unwrap();
        link.url_hash = Some(UrlHash::of(&link));
        link
    }

    fn patched(link: &Link, patch: Patch) -> Link {
        link.edited(&Edit::Patch(Box::new(patch))).unwrap()
    }

    #[test]
    fn a_rename_keeps_the_old_key_even_when_aliases_are_replaced() {
        let patch = Patch { key: Some("new".into()), aliases: Some(vec![]), ..Patch::default() };
        let renamed = patched(&link(), patch);
        assert_eq!((renamed.key.as_str(), renamed.aliases().collect()), ("new", vec!["old"]));
    }

    #[test]
    fn a_removed_alias_stays_claimed_and_can_come_back() {
        let aliases = |keys: &[&str]| Patch {
            aliases: Some(keys.iter().map(|&key| key.into()).collect()),
            ..Patch::default()
        };
        let removed = patched(&patched(&link(), aliases(&["x"])), aliases(&[]));
        assert_eq!((removed.aliases().count(), removed.keys.len()), (0, 2));
        let back = patched(&removed, aliases(&["x"]));
        assert_eq!((back.aliases().count(), back.keys.len()), (1, 2));
    }

    #[test]
    fn a_move_leaves_the_key_alive_on_the_old_domain() {
        let moved = patched(&link(), Patch { domain: Some(DomainId(7)), ..Patch::default() });
        let live: Vec<_> = moved.keys.iter().map(|claim| (claim.domain.0, claim.retired)).collect();
        assert_eq!(live, [(0, false), (7, false)]);
    }

    #[test]
    fn a_move_with_a_rename_claims_only_the_new_key_and_removed_aliases_end_everywhere() {
        let aliased =
            patched(&link(), Patch { aliases: Some(vec!["x".into()]), ..Patch::default() });
        let patch =
            Patch { domain: Some(DomainId(7)), key: Some("new".into()), ..Patch::default() };
        let moved =
            patched(&patched(&aliased, patch), Patch { aliases: Some(vec![]), ..Patch::default() });
        let keys: Vec<_> =
            moved.keys.iter().map(|claim| (claim.domain.0, &*claim.key, claim.retired)).collect();
        assert_eq!(keys, [(0, "old", false), (0, "x", true), (7, "new", false), (7, "x", true)]);
    }

    #[test]
    fn a_rename_at_the_alias_limit_blocks_no_later_edit() {
        let aliases = Some((0..MAX_ALIASES).map(|n| n.to_string()).collect());
        let full = patched(&link(), Patch { aliases, key: Some("new".into()), ..Patch::default() });
        assert!(patched(&full, Patch { disabled: Some(true), ..Patch::default() }).rules.disabled);
    }

    #[test]
    fn only_a_real_change_leaves_the_hash_index_and_for_good() {
        assert!(patched(&link(), Patch::default()).url_hash.is_some());
        let restored = link().edited(&Edit::Delete).unwrap().edited(&Edit::Restore).unwrap();
        assert_eq!(restored.url_hash, None);
    }
}
