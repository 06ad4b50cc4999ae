//! Whether an imported link's keys are free, are its own from an earlier run, or are taken.

use foldhash::{HashMap, HashSet};

use super::claimed::Claimed;
use super::outcome::RowOutcome;
use super::pace::LOOKUP_CHUNK;
use crate::access::Actor;
use crate::error::{Code, Error, Result, quoted};
use crate::model::link::Link;
use crate::model::link::address::Address;
use crate::model::link::claim::Claim;
use crate::model::link::draft::{LinkDraft, NewLink};
use crate::model::link::key::Key;
use crate::model::owner::OwnerId;
use crate::secret;
use crate::store::Store;
use crate::store::records::Stretch;

/// What is kept of a stored link. A short row may name a long link, so it is not all of it.
#[derive(Clone)]
pub struct Holder {
    owner: OwnerId,
    target_digest: String,
    has_other_targets: bool,
    state: State,
}

/// What has become of a key.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Live,
    RemovedAlias,
    Banned,
    Deleted,
    Purged,
    Undone { can_be_taken_back: bool },
}

impl Holder {
    fn of(link: &Link) -> Self {
        let state = if link.import.is_undone {
            State::Undone { can_be_taken_back: link.gives_keys_back_to(link.owner) }
        } else if link.is_purged() {
            State::Purged
        } else if link.is_banned() {
            State::Banned
        } else if link.deleted_at.is_some() {
            State::Deleted
        } else {
            State::Live
        };
        let has_other_targets = link.options.other_targets().next().is_some();
        Self {
            owner: link.owner,
            target_digest: secret::digest(link.url()),
            has_other_targets,
            state,
        }
    }

    fn has_target_of(&self, draft: &LinkDraft) -> bool {
        self.target_digest == secret::digest(draft.url())
    }

    fn gives_key_back_to(&self, draft: &LinkDraft) -> bool {
        self.state == State::Undone { can_be_taken_back: true } && self.owner == draft.owner
    }
}

/// The link that holds each of `addresses`, where one does.
pub async fn holders(store: &Store, addresses: &[Address]) -> Result<HashMap<Address, Holder>> {
    let mut holders = HashMap::default();
    for addresses in addresses.chunks(LOOKUP_CHUNK) {
        let held = store.holders_of(addresses.into()).await?;
        let (wanted, ids): (HashSet<_>, HashSet<_>) = held.into_iter().unzip();
        let mut unread: Vec<_> = ids.into_iter().collect();
        while !unread.is_empty() {
            let Stretch { links, rest } = store.read_stretch(unread).await?;
            unread = rest;
            for link in &links {
                for claim in link.claims.iter().filter(|claim| wanted.contains(&claim.address())) {
                    let mut holder = Holder::of(link);
                    if claim.retired && holder.state == State::Live {
                        holder.state = State::RemovedAlias;
                    }
                    holders.insert(claim.address(), holder);
                }
            }
        }
    }
    Ok(holders)
}

enum KeyState {
    Free,
    /// Free for this owner, though links of an undone import hold some.
    ToTakeBack,
    HeldBySameLink,
}

/// The stored links that a batch's rows may be, or clash with.
pub struct Clashes<'a> {
    actor: &'a Actor,
    holders: HashMap<Address, Holder>,
    /// The keys that look like another owner's, if this actor is refused those.
    lookalikes: Option<&'a HashSet<Address>>,
}

impl<'a> Clashes<'a> {
    pub fn new(
        actor: &'a Actor,
        holders: HashMap<Address, Holder>,
        lookalikes: Option<&'a HashSet<Address>>,
    ) -> Self {
        Self { actor, holders, lookalikes }
    }

    /// `None` for a row that is to be stored.
    pub fn judge(&self, new: &mut NewLink, claimed: &mut Claimed) -> Option<RowOutcome> {
        let state = self.key_state(&new.draft, claimed);
        new.takes_keys_back = matches!(state, Ok(KeyState::ToTakeBack));
        match state {
            Ok(KeyState::Free | KeyState::ToTakeBack) => None,
            Ok(KeyState::HeldBySameLink) => match self.key_lacking_choices(&new.draft) {
                Some(key) => Some(RowOutcome::LacksChoices(key)),
                None => Some(RowOutcome::Present(None)),
            },
            Err(taken) => Some(RowOutcome::Refused(taken)),
        }
    }

    /// `claimed` has the keys of the rows before this one, and gets those of `draft` if all are free.
    fn key_state(&self, draft: &LinkDraft, claimed: &mut Claimed) -> Result<KeyState> {
        let mut held = None;
        let mut free = None;
        let mut if_all_free = KeyState::Free;
        for claim in &draft.claims {
            match self.holders.get(&claim.address()) {
                Some(holder) if holder.gives_key_back_to(draft) => {
                    if_all_free = KeyState::ToTakeBack
                }
                Some(holder) => {
                    self.check_is_same_link(holder, claim, draft)?;
                    held = Some(claim);
                    continue;
                }
                None => {}
            }
            match claimed.is_claimed_for(claim, draft) {
                Some(true) => held = Some(claim),
                Some(false) => return Err(taken(claim, "is taken by another link.")),
                None if self.lookalikes.is_some_and(|keys| keys.contains(&claim.address())) => {
                    return Err(taken(
                        claim,
                        "differs only by case or punctuation, or by invisible characters, from \
                         another user's or from too many of your own.",
                    ));
                }
                None => free = Some(claim),
            }
        }
        match (held, free) {
            (Some(_), None) => Ok(KeyState::HeldBySameLink),
            (Some(held), Some(free)) => {
                let detail = format!(
                    "The link {} is here already, but without the key {}. Add that as an alias.",
                    quoted(&held.key),
                    quoted(&free.key)
                );
                Err(Error::new(Code::KeyTaken, detail))
            }
            (None, _) => {
                claimed.add_keys(draft);
                Ok(if_all_free)
            }
        }
    }

    /// The key of `draft`, if it has rules, a split or a fallback and the stored link has none.
    fn key_lacking_choices(&self, draft: &LinkDraft) -> Option<Key> {
        draft.options.other_targets().next()?;
        let key = draft.key.as_ref()?;
        let holder = self.holders.get(&Address::new(draft.domain, key))?;
        (!holder.has_other_targets).then(|| key.clone())
    }

    /// A key that answers 410 here is the same link only if the row has it as gone too.
    fn check_is_same_link(&self, holder: &Holder, claim: &Claim, draft: &LinkDraft) -> Result<()> {
        let has_same_target = holder.has_target_of(draft);
        let is_same = has_same_target && holder.owner == draft.owner;
        let is_banned_in_both = holder.state == State::Banned && draft.options.ban.is_some();
        let is_gone_in_row = draft.deleted_at.is_some() || claim.retired || is_banned_in_both;
        if is_same && (holder.state == State::Live || is_gone_in_row) {
            return Ok(());
        }
        let fault = match holder.state {
            // What became of a link, and where it leads, is only for those who see it.
            _ if !self.actor.sees_links_of(holder.owner) => "is taken by another link.",
            State::Undone { can_be_taken_back: true } => {
                "is from an import that was undone. Only the owner that it had can import it again."
            }
            State::Undone { can_be_taken_back: false } => {
                "is from an import that was undone. It had no owner, so nobody can import it again."
            }
            State::Purged => "belongs to a link that was deleted and purged. It stays taken.",
            State::Banned => "belongs to a link that an admin has banned.",
            State::Deleted if is_same => "is here as a deleted link. Restore that to use it.",
            State::Deleted => "is taken by another link, which is deleted.",
            State::RemovedAlias if is_same => {
                "is here as a removed alias. Add it to its link again."
            }
            _ if has_same_target => "is taken by a link to the same URL with another owner.",
            _ => "is taken by another link.",
        };
        Err(taken(claim, fault))
    }
}

fn taken(claim: &Claim, fault: &str) -> Error {
    Error::new(Code::KeyTaken, format!("The key {} {fault}", quoted(&claim.key)))
}
