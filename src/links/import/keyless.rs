//! Recognising a row without a key from an earlier import, by its hash.

use foldhash::HashMap;

use super::outcome::{AssignedKey, RowOutcome};
use super::pace::LOOKUP_CHUNK;
use crate::error::{Code, Error, Result, quoted};
use crate::model::link::Link;
use crate::model::link::draft::NewLink;
use crate::model::link::url_hash::UrlHash;
use crate::store::Store;

/// The stored link that each hash stands for.
pub struct KnownRows(HashMap<UrlHash, Link>);

impl KnownRows {
    pub async fn find(store: &Store, hashes: Vec<String>) -> Result<Self> {
        let mut known = HashMap::default();
        for hashes in hashes.chunks(LOOKUP_CHUNK) {
            let mut changed = store.links_by_row_hashes(hashes.into()).await?;
            // Later entries replace earlier ones. So a link that still has the URL hash wins, and
            // an undone one loses to any other.
            changed.sort_by_key(|link| (!link.import.is_undone, link.id));
            let by_row = |link: Link| Some((link.import.row_hash.clone()?, link));
            known.extend(changed.into_iter().filter_map(by_row));
            let unchanged = store.links_by_hashes(hashes.into()).await?.into_iter();
            known.extend(unchanged.filter_map(|link| Some((link.url_hash.clone()?, link))));
        }
        Ok(Self(known))
    }

    /// A link that no import has made is found by its URL hash, which its first edit removes. So
    /// it gets a row hash, which stays.
    pub async fn store_row_hashes(&self, store: &Store) -> Result<()> {
        let unmarked = self.0.iter().filter(|(_, link)| link.import.row_hash.is_none());
        let hashes: Vec<_> = unmarked.map(|(hash, _)| hash.0.clone()).collect();
        for hashes in hashes.chunks(LOOKUP_CHUNK) {
            store.keep_row_hashes(hashes.into()).await?;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` for a row that is to be stored. If its earlier link was undone, it gets that link's
    /// key again, which people may have been given.
    pub fn judge(&self, new: &mut NewLink) -> Option<RowOutcome> {
        let draft = &mut new.draft;
        let link = self.0.get(draft.url_hash.as_ref()?)?;
        if link.is_purged() {
            if let Some(generated) = link.generated
                && link.gives_keys_back_to(draft.owner)
            {
                draft.set_generated_key(link.key.clone(), generated);
                new.takes_keys_back = true;
            }
            return None;
        }
        Some(if link.is_banned() && draft.options.ban.is_none() {
            let detail = format!(
                "This row is here as the link {}, which an admin has banned.",
                quoted(&link.key)
            );
            RowOutcome::Refused(Error::new(Code::Forbidden, detail))
        } else if link.deleted_at.is_some() && draft.deleted_at.is_none() {
            let detail = format!(
                "This row is here as the deleted link {}. Restore that, or purge it to import the \
                 row anew.",
                quoted(&link.key)
            );
            RowOutcome::Refused(Error::new(Code::Deleted, detail))
        } else if link.target == draft.target {
            RowOutcome::Present(Some(AssignedKey::of_link(link)))
        } else {
            RowOutcome::Retargeted(AssignedKey::of_link(link))
        })
    }
}
