//! What an import does about keys that look like another owner's.

use foldhash::HashSet;

use super::pace::LOOKUP_CHUNK;
use crate::access::{Actor, Permission};
use crate::error::Result;
use crate::model::link::address::Address;
use crate::model::link::draft::LinkDraft;
use crate::model::link::lookalike::KeyCheck;
use crate::store::Store;

#[derive(Clone, Copy, PartialEq)]
pub enum OnLookalike {
    Refuse,
    /// The keys are printed on things already, and an admin can settle it between the owners.
    Warn,
    /// The keys of a restored export have stood side by side before.
    Ignore,
}

impl OnLookalike {
    pub fn new(actor: &Actor, is_restore: bool) -> Self {
        if !actor.may(Permission::TakeLookalikeKeys) {
            Self::Refuse
        } else if is_restore {
            Self::Ignore
        } else {
            Self::Warn
        }
    }

    /// What the insert checks once more, since a look-alike may be made just before it.
    pub fn key_check(self, draft: &LinkDraft) -> KeyCheck {
        match self {
            Self::Refuse if draft.key.is_some() => KeyCheck::All,
            Self::Refuse | Self::Warn => KeyCheck::Paths,
            Self::Ignore => KeyCheck::Skip,
        }
    }

    /// Those keys of `drafts` that are to be refused, or warned of.
    pub async fn find(self, store: &Store, drafts: Vec<&LinkDraft>) -> Result<HashSet<Address>> {
        let mut lookalikes = HashSet::default();
        if self == Self::Ignore {
            return Ok(lookalikes);
        }
        let mut wanted = Vec::new();
        for draft in drafts {
            wanted.extend(draft.claims.iter().map(|claim| (draft.owner, claim)));
        }
        for wanted in wanted.chunks(LOOKUP_CHUNK) {
            let claims = wanted.iter().map(|&(_, claim)| claim.clone()).collect();
            let held = store.held_keys_like(claims).await?;
            for &(owner, claim) in wanted {
                let is_one_too_many = self == Self::Refuse && held.has_too_many_like(claim);
                if is_one_too_many || held.has_lookalike_of_another(owner, claim) {
                    lookalikes.insert(claim.address());
                }
            }
        }
        Ok(lookalikes)
    }
}
