//! Whether a key that is wanted looks too much like one that is held.
//!
//! Two keys with one skeleton would share their visitors' near misses, so they may not have two
//! owners, whichever comes first.

use foldhash::HashMap;

use super::LinkId;
use super::claim::{Claim, Origin};
use super::spelling;
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::model::text;

/// A visit that misses reads all the keys with its skeleton, in a query that others share.
const MAX_LOOKALIKES: usize = 100;

/// Which of a link's new keys are compared with those that are held.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KeyCheck {
    /// All but one that the server has just generated.
    Chosen,
    /// A file may call any key generated, and a move takes generated keys along.
    All,
    /// None, but no key may come beneath one that forwards paths for another owner.
    Paths,
    /// None: only the unique indexes decide.
    Skip,
}

impl KeyCheck {
    pub fn compares_any(self) -> bool {
        matches!(self, Self::Chosen | Self::All)
    }

    pub fn covers(self, claim: &Claim) -> bool {
        match self {
            Self::Chosen => claim.origin != Origin::Generated,
            Self::All => true,
            Self::Paths | Self::Skip => false,
        }
    }
}

#[derive(Debug)]
pub struct HeldKey {
    pub link: LinkId,
    pub owner: OwnerId,
    pub claim: Claim,
    /// Generated and never imported or moved, so that nobody can have picked it for its looks.
    pub is_drawn: bool,
}

impl HeldKey {
    /// Whether it looks like `wanted`, which has the same skeleton.
    fn resembles(&self, wanted: &Claim) -> bool {
        let are_both_generated =
            self.claim.origin == Origin::Generated && wanted.origin == Origin::Generated;
        let case_matters = self.is_drawn || are_both_generated;
        !case_matters || spelling::stem(&self.claim.key) == spelling::stem(&wanted.key)
    }

    fn differs_only_by_case(&self, wanted: &Claim) -> bool {
        self.claim.origin != Origin::Generated
            && text::fold(&self.claim.key) == text::fold(&wanted.key)
    }
}

/// Held keys, by domain and skeleton.
#[derive(Debug, Default)]
pub struct HeldKeys(HashMap<(DomainId, String), Vec<HeldKey>>);

impl HeldKeys {
    pub fn add(&mut self, held: HeldKey) {
        let place = (held.claim.domain, spelling::skeleton(&held.claim.key));
        self.0.entry(place).or_default().push(held);
    }

    /// Whether `wanted` looks like a key that does not belong to `owner`.
    pub fn has_lookalike_of_another(&self, owner: OwnerId, wanted: &Claim) -> bool {
        self.sharing_skeleton(wanted).any(|held| held.owner != owner && held.resembles(wanted))
    }

    pub fn has_too_many_like(&self, wanted: &Claim) -> bool {
        self.sharing_skeleton(wanted).count() >= MAX_LOOKALIKES
    }

    /// Whether `link` may not take `wanted`. Its own keys stand in its way only by their number.
    pub fn forbid(&self, link: LinkId, owner: OwnerId, wanted: &Claim) -> bool {
        if self.has_too_many_like(wanted) {
            return true;
        }
        self.sharing_skeleton(wanted).filter(|held| held.link != link).any(|held| {
            // Links without an owner may each come from a different person.
            if held.owner != owner || owner == OwnerId::NOBODY {
                held.resembles(wanted)
            } else {
                wanted.origin == Origin::Custom && held.differs_only_by_case(wanted)
            }
        })
    }

    fn sharing_skeleton(&self, wanted: &Claim) -> impl Iterator<Item = &HeldKey> {
        self.0.get(&(wanted.domain, spelling::skeleton(&wanted.key))).into_iter().flatten()
    }
}
