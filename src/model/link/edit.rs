//! Changes to a link, as a pure step from the old link to the new one.
//!
//! No edit takes a key away from a link: a renamed key lives on as an alias, and a removed alias
//! stays as a tombstone.

use std::sync::Arc;

use jiff::Timestamp;

use super::ban::Ban;
use super::choice::{Rule, Variant};
use super::claim::{self, MAX_ALIASES};
use super::key::Key;
use super::options::{Options, OptionsPatch};
use super::replace::Replacement;
use super::target::Target;
use super::{Link, Totals, label};
use crate::error::{Code, Error, Result};
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::model::time;

#[derive(Debug, Clone)]
pub enum Edit {
    Patch(Box<Patch>),
    AddTags(Vec<String>),
    RemoveTags(Vec<String>),
    /// On deleted links too, so that a restore does not bring the old tag back.
    RenameTag {
        from: String,
        to: String,
    },
    Replace(Arc<Replacement>),
    /// It applies to deleted links too, as `Ban` and `Unban` do.
    Move(Destination),
    /// With its reason.
    Ban(String),
    Unban,
    Delete,
    Restore,
    Purge,
}

impl Edit {
    pub fn new_owner(&self) -> Option<OwnerId> {
        match self {
            Self::Move(to) => Some(to.owner),
            Self::Patch(patch) => patch.owner,
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Destination {
    pub owner: OwnerId,
    /// Whether a link that is no team's stays where it is.
    pub is_only_out_of_teams: bool,
}

/// A new value for each field, or `None` to keep the one it has.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    pub owner: Option<OwnerId>,
    pub target: Option<Target>,
    pub domain: Option<DomainId>,
    pub key: Option<Key>,
    pub aliases: Option<Vec<Key>>,
    pub title: Option<Option<String>>,
    pub tags: Option<Vec<String>>,
    pub external_id: Option<Option<String>>,
    pub options: OptionsPatch,
    pub seen: SeenLists,
    /// Also brings back a deleted link, which otherwise refuses the patch.
    pub restores: bool,
}

/// The lists that an editor started from. Where one is given, only what they added or removed is
/// applied, and what others did meanwhile stays.
#[derive(Debug, Clone, Default)]
pub struct SeenLists {
    pub tags: Option<Vec<String>>,
    pub aliases: Option<Vec<Key>>,
    /// Rules and splits cannot be merged, so the patch is refused if these are not the link's.
    pub rules: Option<Vec<Rule>>,
    pub split: Option<Vec<Variant>>,
}

impl SeenLists {
    fn check_choices(&self, options: &Options) -> Result<()> {
        let has_changed = self.rules.as_ref().is_some_and(|rules| *rules != options.rules)
            || self.split.as_ref().is_some_and(|split| *split != options.split);
        if has_changed {
            let detail = "Nothing is saved, because the link has just been changed. Try again.";
            return Err(Error::conflict(detail));
        }
        Ok(())
    }
}

/// `current` with the changes that lead from `seen` to `wanted`. Without `seen`, just `wanted`.
fn merged<T: Clone + PartialEq>(current: &[T], seen: Option<Vec<T>>, wanted: Vec<T>) -> Vec<T> {
    let Some(seen) = seen else { return wanted };
    let kept = current.iter().filter(|item| wanted.contains(item) || !seen.contains(item));
    let added = wanted.iter().filter(|item| !seen.contains(item) && !current.contains(item));
    kept.chain(added).cloned().collect()
}

pub fn set_disabled(disabled: bool) -> Edit {
    let options = OptionsPatch { disabled: Some(disabled), ..OptionsPatch::default() };
    Edit::Patch(Box::new(Patch { options, ..Patch::default() }))
}

impl Link {
    pub fn edited(&self, edit: &Edit) -> Result<Self> {
        let mut link = self.clone();
        match edit {
            Edit::Delete | Edit::Purge | Edit::Ban(_) | Edit::Unban if self.is_purged() => {}
            Edit::Delete => link.delete(),
            Edit::Purge => link.purge(),
            _ if self.is_purged() => {
                let detail = "This link was purged. Nothing is left of it but its key.";
                return Err(Error::new(Code::Deleted, detail));
            }
            Edit::Restore => link.deleted_at = None,
            Edit::Move(to) => link.move_to(to.owner),
            Edit::Ban(reason) => link.ban(reason),
            Edit::Unban => link.options.lift_ban(),
            Edit::Patch(patch) if patch.restores => {
                link.deleted_at = None;
                link.apply(Patch::clone(patch))?;
            }
            Edit::RenameTag { from, to } => {
                let renamed = self.tags.iter().map(|tag| if tag == from { to } else { tag });
                link.tags = label::tags(renamed)?;
            }
            _ if self.deleted_at.is_some() => {
                return Err(Error::new(Code::Deleted, "This link is deleted. Restore it first."));
            }
            Edit::Patch(patch) => link.apply(Patch::clone(patch))?,
            Edit::AddTags(tags) => link.tags = label::tags(self.tags.iter().chain(tags))?,
            Edit::RemoveTags(tags) => link.tags.retain(|tag| !tags.contains(tag)),
            Edit::Replace(replacement) => link.replace_targets(replacement)?,
        }
        if link != *self {
            // Shortening the old URL must never return a key that behaves differently. A banned link
            // stays known for its URL, so that shortening that again is refused.
            if !matches!(edit, Edit::Ban(_) | Edit::Unban) {
                link.url_hash = None;
            }
            link.import.id = None;
        }
        Ok(link)
    }

    fn apply(&mut self, patch: Patch) -> Result<()> {
        let Patch {
            owner,
            target,
            domain,
            key,
            aliases,
            title,
            tags,
            external_id,
            options,
            seen,
            restores: _,
        } = patch;
        seen.check_choices(&self.options)?;
        if let Some(owner) = owner {
            self.move_to(owner);
        }
        if self.options.max_clicks.is_none() && options.max_clicks.flatten().is_some() {
            // A cap limits the total that the owner sees, so earlier clicks count against it.
            self.totals.uses = self.totals.uses.max(self.totals.clicks);
        }
        if target.is_some() {
            self.target = target;
        }
        if let Some(title) = title {
            self.title = title;
        }
        if let Some(external_id) = external_id {
            self.external_id = external_id;
        }
        if let Some(tags) = tags {
            self.tags = label::tags(merged(&self.tags, seen.tags, tags))?;
        }
        self.options = std::mem::take(&mut self.options).patched(options)?;
        let current: Vec<_> = self.aliases().cloned().collect();
        let aliases = aliases.map(|aliases| merged(&current, seen.aliases, aliases));
        self.change_keys(domain, key, aliases)
    }

    fn change_keys(
        &mut self,
        domain: Option<DomainId>,
        key: Option<Key>,
        aliases: Option<Vec<Key>>,
    ) -> Result<()> {
        let old_aliases: Vec<Key> = self.aliases().cloned().collect();
        let mut live = aliases.unwrap_or_else(|| old_aliases.clone());
        // Renames may have taken the link past the limit, which must not block its other edits.
        if live.len() > MAX_ALIASES.max(old_aliases.len()) {
            return Err(claim::too_many_aliases());
        }
        // After a move, the old key lives on where it was printed, and may be taken elsewhere.
        if domain.is_none_or(|domain| domain == self.domain) {
            live.push(self.key.clone());
        }
        self.domain = domain.unwrap_or(self.domain);
        if let Some(key) = key {
            self.key = key;
        }
        claim::hold(&mut self.claims, self.domain, &self.key)?;
        claim::hold_aliases(&mut self.claims, self.domain, &live)?;
        live.push(self.key.clone());

        for claim in &mut self.claims {
            if !live.contains(&claim.key) {
                claim.retired |= old_aliases.contains(&claim.key);
            } else if claim.domain == self.domain {
                claim.retired = false;
            }
        }
        Ok(())
    }

    fn replace_targets(&mut self, replacement: &Replacement) -> Result<()> {
        let options = &mut self.options;
        let of_rules = options.rules.iter_mut().map(|rule| &mut rule.url);
        let of_split = options.split.iter_mut().map(|variant| &mut variant.url);
        let others = of_rules.chain(of_split).chain(&mut options.fallback_url);
        for target in self.target.iter_mut().chain(others) {
            if let Some(replaced) = replacement.apply(target.as_str())? {
                *target = replaced;
            }
        }
        self.options.check_choice_bytes()
    }

    fn move_to(&mut self, owner: OwnerId) {
        if owner != self.owner {
            self.owner = owner;
            // The earlier owner's next import of the same row must not be told of this link.
            self.import.row_hash = None;
        }
    }

    fn ban(&mut self, reason: &str) {
        let was_disabled = std::mem::replace(&mut self.options.disabled, true);
        let ban = || Box::new(Ban { reason: reason.into(), at: time::now(), was_disabled });
        self.options.ban.get_or_insert_with(ban);
    }

    fn delete(&mut self) {
        self.deleted_at.get_or_insert_with(Timestamp::now);
    }

    fn purge(&mut self) {
        self.delete();
        self.target = None;
        self.title = None;
        self.tags.clear();
        self.external_id = None;
        self.options = Options::default();
        self.totals = Totals::default();
        self.import.row_hash = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::link::LinkId;
    use crate::model::link::draft::LinkDraft;
    use crate::model::link::url_hash::UrlHash;

    fn key(text: &str) -> Option<Key> {
        Some(Key::parse(text).unwrap())
    }

    fn aliases(texts: &[&str]) -> Patch {
        Patch { aliases: texts.iter().map(|text| key(text)).collect(), ..Patch::default() }
    }

    fn link() -> Link {
        let target = Target::parse("https://example.com/", &[]).ok();
        let patch = Patch { target, key: key("old"), ..Patch::default() };
        let draft = LinkDraft::new(OwnerId(1), DomainId::DEFAULT, patch).unwrap();
        Link { url_hash: Some(UrlHash("hash".into())), ..draft.into_link(LinkId(1)).unwrap() }
    }

    fn patched(link: &Link, patch: Patch) -> Link {
        link.edited(&Edit::Patch(Box::new(patch))).unwrap()
    }

    fn claims(link: &Link) -> Vec<(i64, &str, bool)> {
        link.claims.iter().map(|claim| (claim.domain.0, &*claim.key, claim.retired)).collect()
    }

    #[test]
    fn a_rename_keeps_the_old_key_even_when_aliases_are_replaced() {
        let renamed = patched(&link(), Patch { key: key("new"), ..aliases(&[]) });
        assert_eq!(renamed.key.as_str(), "new");
        assert_eq!(renamed.aliases().map(Key::as_str).collect::<Vec<_>>(), ["old"]);
    }

    #[test]
    fn an_edit_from_an_older_view_keeps_what_was_added_and_removed_since() {
        let merge = merged(
            &["kept", "theirs", "dropped"],
            Some(vec!["kept", "gone", "dropped"]),
            vec!["kept", "gone", "mine"],
        );
        assert_eq!(merge, ["kept", "theirs", "mine"]);
    }

    #[test]
    fn a_removed_alias_stays_claimed_and_can_come_back() {
        let removed = patched(&patched(&link(), aliases(&["x"])), aliases(&[]));
        assert_eq!(claims(&removed), [(0, "old", false), (0, "x", true)]);
        let back = patched(&removed, aliases(&["x"]));
        assert_eq!(claims(&back), [(0, "old", false), (0, "x", false)]);
    }

    #[test]
    fn a_move_leaves_the_key_alive_on_the_old_domain() {
        let moved = patched(&link(), Patch { domain: Some(DomainId(7)), ..Patch::default() });
        assert_eq!(claims(&moved), [(0, "old", false), (7, "old", false)]);
    }

    #[test]
    fn a_move_with_a_rename_claims_only_the_new_key_and_removed_aliases_end_everywhere() {
        let aliased = patched(&link(), aliases(&["x"]));
        let patch = Patch { domain: Some(DomainId(7)), key: key("new"), ..Patch::default() };
        let moved = patched(&patched(&aliased, patch), aliases(&[]));
        let expected = [(0, "old", false), (0, "x", true), (7, "new", false), (7, "x", true)];
        assert_eq!(claims(&moved), expected);
    }

    #[test]
    fn a_rename_at_the_alias_limit_blocks_no_later_edit() {
        let aliases = (0..MAX_ALIASES).map(|n| key(&n.to_string())).collect();
        let full = patched(&link(), Patch { aliases, key: key("new"), ..Patch::default() });
        assert!(full.edited(&set_disabled(true)).unwrap().options.disabled);
    }

    #[test]
    fn only_a_real_change_leaves_the_hash_index_and_for_good() {
        assert!(patched(&link(), Patch::default()).url_hash.is_some());
        let restored = link().edited(&Edit::Delete).unwrap().edited(&Edit::Restore).unwrap();
        assert_eq!(restored.url_hash, None);
    }
}
