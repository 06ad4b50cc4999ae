//! What an import's rows have claimed that SQL does not show yet.
//!
//! In a dry run that is all of the file so far. So this holds just 64 bits of each key's hash,
//! and 32 of its link's owner and target.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::RandomState;

use crate::model::link::claim::Claim;
use crate::model::link::draft::LinkDraft;
use crate::model::link::url_hash::UrlHash;
use crate::store::records::OwnedExternalId;

#[derive(Default)]
pub struct Claimed {
    /// Byte arrays need no padding, so an entry takes 12 bytes and not 16.
    links_by_key: HashMap<[u8; 8], [u8; 4]>,
    hasher: RandomState,
}

impl Claimed {
    /// Growing by steps would hold two tables at once.
    pub fn with_room_for(keys: u64) -> Self {
        let mut claimed = Self::default();
        claimed.links_by_key.reserve(usize::try_from(keys).unwrap_or_default());
        claimed
    }

    pub fn clear(&mut self) {
        self.links_by_key.clear();
    }

    /// For a row without a key. Says whether it is the first with this hash.
    pub fn add_hash(&mut self, hash: &UrlHash) -> bool {
        self.links_by_key.insert(self.digest(hash), [0; 4]).is_none()
    }

    /// Says whether it is the first row with this ID.
    pub fn add_external_id(&mut self, id: &OwnedExternalId) -> bool {
        self.links_by_key.insert(self.digest(("external ID", id)), [0; 4]).is_none()
    }

    pub fn add_keys(&mut self, draft: &LinkDraft) {
        for claim in &draft.claims {
            self.links_by_key.insert(self.key_digest(claim), self.link_digest(draft));
        }
    }

    /// `None` if no row has claimed this key; otherwise whether that row is the same link.
    pub fn is_claimed_for(&self, claim: &Claim, draft: &LinkDraft) -> Option<bool> {
        let link = self.links_by_key.get(&self.key_digest(claim))?;
        Some(*link == self.link_digest(draft))
    }

    fn key_digest(&self, claim: &Claim) -> [u8; 8] {
        self.digest((claim.domain, &claim.key))
    }

    fn link_digest(&self, draft: &LinkDraft) -> [u8; 4] {
        let [a, b, c, d, ..] = self.digest((draft.owner, &draft.target));
        [a, b, c, d]
    }

    fn digest(&self, value: impl Hash) -> [u8; 8] {
        self.hasher.hash_one(value).to_le_bytes()
    }
}
