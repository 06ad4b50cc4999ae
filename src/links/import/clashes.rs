//! Whether an imported link's keys are free, are its own from an earlier run, or are taken.

use foldhash::{HashMap, HashSet};

use super::claimed::Claimed;
use crate::access::Actor;
use crate::error::{Code, Error, Result, quoted};
use crate::model::link::Link;
use crate::model::link::address::Address;
use crate::model::link::draft::LinkDraft;
use crate::model::link::key::Key;
use crate::model::site::DomainId;

pub enum Keys {
    Free,
    HeldBySameLink,
}

/// The stored links that a batch's rows may be, or clash with.
pub struct Clashes<'a> {
    actor: Actor,
    holders: HashMap<(DomainId, &'a Key), &'a Link>,
    /// The keys that look like another owner's, if this actor is refused those.
    lookalikes: Option<&'a HashSet<Address>>,
}

impl<'a> Clashes<'a> {
    pub fn new(actor: Actor, links: &'a [Link], lookalikes: Option<&'a HashSet<Address>>) -> Self {
        let mut holders = HashMap::default();
        for link in links {
            holders.extend(link.claims.iter().map(|claim| ((claim.domain, &claim.key), link)));
        }
        Self { actor, holders, lookalikes }
    }

    /// `claimed` has the keys of the rows before this one, and gets those of `draft` if all are free.
    pub fn judge(&self, draft: &LinkDraft, claimed: &mut Claimed) -> Result<Keys> {
        let mut held = None;
        let mut free = None;
        for claim in &draft.claims {
            let holder = self.holders.get(&(claim.domain, &claim.key));
            let is_held_by_same_link = match holder {
                Some(holder) => Some(holder.owner == draft.owner && holder.target == draft.target),
                None => claimed.is_claimed_for(claim, draft),
            };
            match is_held_by_same_link {
                None if self.lookalikes.is_some_and(|keys| keys.contains(&claim.address())) => {
                    return taken(format!(
                        "The key {} differs from another user's only by case or punctuation, or by \
                         invisible characters.",
                        quoted(&claim.key)
                    ));
                }
                None => free = Some(claim),
                Some(true) => held = Some(claim),
                Some(false) => {
                    // Where a link leads is only for those who see it.
                    let may_tell = holder.is_some_and(|holder| {
                        holder.target == draft.target && self.actor.sees_links_of(holder.owner)
                    });
                    let by = if may_tell {
                        "a link to the same URL with another owner"
                    } else {
                        "another link"
                    };
                    return taken(format!("The key {} is taken by {by}.", quoted(&claim.key)));
                }
            }
        }
        match (held, free) {
            (Some(_), None) => Ok(Keys::HeldBySameLink),
            (Some(held), Some(free)) => taken(format!(
                "The link {} is here already, but without the key {}. Add that as an alias.",
                quoted(&held.key),
                quoted(&free.key)
            )),
            (None, _) => {
                claimed.add_keys(draft);
                Ok(Keys::Free)
            }
        }
    }
}

fn taken(detail: String) -> Result<Keys> {
    Err(Error::new(Code::KeyTaken, detail))
}
