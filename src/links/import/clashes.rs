//! Whether an imported link's keys are free, are its own from an earlier run, or are taken.

use foldhash::{HashMap, HashSet};

use super::claimed::Claimed;
use crate::access::Actor;
use crate::error::{Code, Error, Result, quoted};
use crate::model::account::UserId;
use crate::model::link::address::Address;
use crate::model::link::draft::LinkDraft;
use crate::secret;
use crate::store::Store;
use crate::store::records::Stretch;

/// Keys in one read.
const LOOKUP: usize = 1000;

/// What is kept of a stored link. A short row may name a long link, so it is not all of it.
#[derive(Clone)]
pub struct Holder {
    owner: UserId,
    target_digest: String,
}

impl Holder {
    fn has_target_of(&self, draft: &LinkDraft) -> bool {
        self.target_digest == secret::digest(draft.url())
    }
}

/// The link that holds each of `addresses`, where one does.
pub async fn holders(store: &Store, addresses: &[Address]) -> Result<HashMap<Address, Holder>> {
    let mut holders = HashMap::default();
    for addresses in addresses.chunks(LOOKUP) {
        let held = store.holders_of(addresses.into()).await?;
        let ids: HashSet<_> = held.iter().map(|(_, id)| *id).collect();
        let mut unread: Vec<_> = ids.into_iter().collect();
        let mut by_id = HashMap::default();
        while !unread.is_empty() {
            let Stretch { links, rest } = store.read_stretch(unread).await?;
            unread = rest;
            for link in links {
                let target_digest = secret::digest(link.url());
                by_id.insert(link.id, Holder { owner: link.owner, target_digest });
            }
        }
        let with_holder = |(address, id)| Some((address, by_id.get(&id)?.clone()));
        holders.extend(held.into_iter().filter_map(with_holder));
    }
    Ok(holders)
}

pub enum Keys {
    Free,
    HeldBySameLink,
}

/// The stored links that a batch's rows may be, or clash with.
pub struct Clashes<'a> {
    actor: Actor,
    holders: HashMap<Address, Holder>,
    /// The keys that look like another owner's, if this actor is refused those.
    lookalikes: Option<&'a HashSet<Address>>,
}

impl<'a> Clashes<'a> {
    pub fn new(
        actor: Actor,
        holders: HashMap<Address, Holder>,
        lookalikes: Option<&'a HashSet<Address>>,
    ) -> Self {
        Self { actor, holders, lookalikes }
    }

    /// `claimed` has the keys of the rows before this one, and gets those of `draft` if all are free.
    pub fn judge(&self, draft: &LinkDraft, claimed: &mut Claimed) -> Result<Keys> {
        let mut held = None;
        let mut free = None;
        for claim in &draft.claims {
            let holder = self.holders.get(&claim.address());
            let is_held_by_same_link = match holder {
                Some(holder) => Some(holder.owner == draft.owner && holder.has_target_of(draft)),
                None => claimed.is_claimed_for(claim, draft),
            };
            match is_held_by_same_link {
                None if self.lookalikes.is_some_and(|keys| keys.contains(&claim.address())) => {
                    return taken(format!(
                        "The key {} differs only by case or punctuation, or by invisible characters, \
                         from another user's or from too many of your own.",
                        quoted(&claim.key)
                    ));
                }
                None => free = Some(claim),
                Some(true) => held = Some(claim),
                Some(false) => {
                    // Where a link leads is only for those who see it.
                    let may_tell = holder.is_some_and(|holder| {
                        holder.has_target_of(draft) && self.actor.sees_links_of(holder.owner)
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
