//! Whether the external IDs of imported links are free.

use foldhash::HashMap;

use super::claimed::Claimed;
use super::pace::LOOKUP_CHUNK;
use crate::error::Result;
use crate::model::link::draft::LinkDraft;
use crate::model::link::{LinkId, external_id};
use crate::store::Store;
use crate::store::records::OwnedExternalId;

/// Those that a batch asks for and stored links have.
pub struct HeldExternalIds(HashMap<OwnedExternalId, LinkId>);

impl HeldExternalIds {
    pub async fn find(store: &Store, wanted: Vec<OwnedExternalId>) -> Result<Self> {
        let mut held = HashMap::default();
        for wanted in wanted.chunks(LOOKUP_CHUNK) {
            held.extend(store.holders_of_external_ids(wanted.into()).await?);
        }
        Ok(Self(held))
    }

    /// For a row that is to be stored. `claimed` has the IDs of the rows before it, and gets its own.
    pub fn claim(&self, draft: &LinkDraft, claimed: &mut Claimed) -> Result<()> {
        let Some(id) = draft.owned_external_id() else { return Ok(()) };
        if self.0.contains_key(&id) || !claimed.add_external_id(&id) {
            return Err(external_id::taken(&id.1, "another link of the same owner"));
        }
        Ok(())
    }
}
