//! The keys of a write that could lie above or beneath other keys. All paths beneath a key that
//! forwards belong to that key's owner.

use super::claim::{self, Claim};
use super::draft::NewLink;
use super::forward::MAX_PARTS;
use super::key::{self, Key};
use super::lookalike::KeyCheck;
use super::{Link, LinkId};
use crate::error::{Code, Error, Result, quoted};
use crate::model::owner::OwnerId;

#[derive(Debug, Clone)]
pub struct PathClaims {
    pub link: LinkId,
    pub owner: OwnerId,
    shown: Option<Key>,
    /// The keys with a slash that are new to the link or to its owner.
    pub nested: Vec<Claim>,
    /// The keys that begin to forward paths, or to do so for this owner.
    pub forwarding: Vec<Claim>,
    pub check: KeyCheck,
    is_move: bool,
}

impl PathClaims {
    /// `None` for most links, which have no such key.
    pub fn of_new(link: LinkId, new: &NewLink) -> Option<Self> {
        let draft = &new.draft;
        let nested = draft.claims.iter().filter(|claim| claim.is_nested());
        let forwarding =
            draft.claims.iter().filter(|claim| draft.options.forward_path && !claim.retired);
        Self::if_any(Self {
            link,
            owner: draft.owner,
            shown: draft.key.clone(),
            nested: nested.cloned().collect(),
            forwarding: forwarding.cloned().collect(),
            check: new.key_check,
            is_move: false,
        })
    }

    pub fn of_edit(old: &Link, new: &Link) -> Option<Self> {
        let is_move = old.owner != new.owner;
        let is_new = |claim: &Claim| is_move || !old.claims.contains(claim);
        let begins_to_forward = |claim: &&Claim| {
            new.options.forward_path && (!old.options.forward_path || is_new(claim))
        };
        let live = || new.claims.iter().filter(|claim| !claim.retired);
        Self::if_any(Self {
            link: new.id,
            owner: new.owner,
            shown: Some(new.key.clone()),
            nested: live().filter(|claim| claim.is_nested() && is_new(claim)).cloned().collect(),
            forwarding: live().filter(begins_to_forward).cloned().collect(),
            check: KeyCheck::All,
            is_move,
        })
    }

    fn if_any(self) -> Option<Self> {
        (!self.nested.is_empty() || !self.forwarding.is_empty()).then_some(self)
    }

    /// The owner whose other links may be above or beneath this one. Links without an owner may
    /// each come from a different person, unless an admin imports them.
    pub fn shares_with(&self) -> Option<OwnerId> {
        (self.owner != OwnerId::NOBODY || self.check == KeyCheck::Paths).then_some(self.owner)
    }

    /// Refuses a key under which no path could ever be forwarded.
    pub fn check_spelling(claim: &Claim) -> Result<()> {
        let fault = if claim.key.split('/').count() > MAX_PARTS {
            format!("has more than {MAX_PARTS} parts")
        } else if claim.key.ends_with('/') {
            "ends in a slash".into()
        } else if key::is_reserved(&format!("{}/", claim.key)) {
            "has the server's own routes beneath it".into()
        } else {
            return Ok(());
        };
        let detail = format!("The key {} cannot forward paths: it {fault}.", quoted(&claim.key));
        Err(Error::invalid("forward_path", detail))
    }

    /// The error for a `claim` beneath `above`, which forwards paths for another owner.
    pub fn refuse_nested(&self, claim: &Claim, above: &Key) -> Error {
        let key = quoted(&claim.key);
        let above = quoted(above);
        if self.is_move {
            return must_move_together(format!(
                "The key {key} is beneath {above}, which forwards paths."
            ));
        }
        let detail = format!(
            "The key {key} is beneath {above}, which forwards paths for another owner. Pick another."
        );
        Error::new(Code::KeyTaken, detail).at(claim::field_of(&claim.key, self.shown.as_ref()))
    }

    /// The error for a `claim` that would forward paths while another owner has a key beneath it.
    pub fn refuse_forwarding(&self, claim: &Claim) -> Error {
        let key = quoted(&claim.key);
        if self.is_move {
            return must_move_together(format!(
                "The key {key} forwards paths, and has other keys beneath it."
            ));
        }
        let detail =
            format!("The key {key} cannot forward paths while another owner has a key beneath it.");
        Error::new(Code::KeyTaken, detail).at("forward_path")
    }
}

fn must_move_together(fact: String) -> Error {
    let detail = format!(
        "{fact} They need one owner, even if one is deleted: move them together, or end the forwarding first."
    );
    Error::new(Code::KeyTaken, detail)
}
