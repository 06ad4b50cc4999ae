//! Which keys a link may take, whether it is created, edited, moved or imported.
//!
//! Spelling is for `Key`. What is taken, or looks like another owner's key, is decided by the store
//! as it writes. What is left is here: the server's sub-path, what an import may bring, and keys
//! for links that come without one.

use super::Links;
use crate::error::{Code, Error, Result, quoted};
use crate::model::base::Base;
use crate::model::link::claim::{Claim, MAX_KEYS, Origin};
use crate::model::link::draft::LinkDraft;
use crate::model::link::key::{self, Key};
use crate::redis::budget::Budget;

/// A key that a user asks for. Behind a proxy that strips the sub-path `/go`, the key `go/x` would
/// arrive looking like `x`, so it is refused.
pub fn chosen(base: &Base, text: &str) -> Result<Key> {
    if !base.path.is_empty() && base.strip(&format!("/{}", key::to_path(text))).is_some() {
        let detail =
            format!("{} repeats the server's own sub-path. Pick another key.", quoted(text));
        return Err(Error::new(Code::KeyReserved, detail).at("key"));
    }
    Key::parse(text)
}

/// A key from another shortener's file, which may give the whole path of a printed link. Under
/// the sub-path `/go`, the path `go/x` is served by the key `x`.
pub fn imported(base: &Base, text: &str) -> Result<Key> {
    let sub_path = base.path.strip_prefix('/');
    let below = sub_path.and_then(|sub_path| text.strip_prefix(sub_path)?.strip_prefix('/'));
    Key::parse(below.unwrap_or(text))
}

/// Gives an imported link its keys. They were in use elsewhere, so they need not meet the rules
/// for custom keys.
pub fn claim_imported(draft: &mut LinkDraft, shown: Claim, aliases: Vec<Claim>) -> Result<()> {
    if aliases.len() >= MAX_KEYS {
        return Err(Error::invalid("aliases", format!("A link has {MAX_KEYS} keys at most.")));
    }
    draft.key = Some(shown.key.clone());
    draft.claims.push(shown);
    for alias in aliases {
        if !draft.claims.iter().any(|held| held.domain == alias.domain && held.key == alias.key) {
            draft.claims.push(alias);
        }
    }
    draft.claims.sort();
    Ok(())
}

/// A custom key may not differ from another by case alone, but an imported one may. So an
/// exported custom key that the unique index has refused gets another try as an imported one.
pub(super) fn treat_as_imported(draft: &mut LinkDraft) {
    for claim in draft.claims.iter_mut().filter(|claim| claim.origin == Origin::Custom) {
        claim.origin = Origin::Imported;
    }
}

pub(super) fn no_free_key() -> Error {
    Error::unavailable("No free key was found this time. Try again.")
}

impl Links {
    /// Generates a key if `draft` has none. `clashes` is how often one was taken before.
    pub(super) async fn ensure_key(
        &self,
        draft: &mut LinkDraft,
        clashes: u32,
        budget: &mut Budget,
    ) -> Result<()> {
        if draft.key.is_none() {
            let (key, generated) = self.ids.next_key(clashes, budget).await?;
            draft.set_generated_key(key, generated);
        }
        Ok(())
    }
}
