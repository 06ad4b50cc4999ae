//! What became of a row.

use crate::error::Error;
use crate::model::link::Link;
use crate::model::link::draft::LinkDraft;
use crate::model::link::key::Key;
use crate::model::site::DomainId;

/// The key is reported for a row that came without one.
pub enum RowOutcome {
    Created(Option<AssignedKey>),
    /// Created, though this key of it looks like another owner's.
    CreatedLookalike(Key),
    Present(Option<AssignedKey>),
    /// A row without a key, whose link has been given another target since it was imported.
    Retargeted(AssignedKey),
    /// Here already, but without the rules, the split or the fallback that the row has.
    LacksChoices(Key),
    Refused(Error),
}

pub struct AssignedKey {
    pub url: String,
    pub domain: DomainId,
    /// A dry run draws none.
    pub key: Option<Key>,
}

impl AssignedKey {
    pub(super) fn of_draft(draft: &LinkDraft) -> Self {
        Self { url: draft.url().into(), domain: draft.domain, key: draft.key.clone() }
    }

    pub(super) fn of_link(link: &Link) -> Self {
        Self { url: link.url().into(), domain: link.domain, key: Some(link.key.clone()) }
    }
}
