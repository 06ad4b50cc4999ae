//! Making a link. However many ask at once, a plain URL gets one link and one key.

use super::Links;
use super::input::LinkInput;
use super::key_policy;
use crate::access::{Actor, Permission};
use crate::cache::changes::Stamp;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::model::link::address::Address;
use crate::model::link::claim::Claim;
use crate::model::link::draft::{LinkDraft, NewLink};
use crate::model::link::{Link, claim, external_id};
use crate::model::owner::{Maker, OwnerId};
use crate::model::repeat::ReceiptId;
use crate::model::team::TeamRole;
use crate::redis::budget::Budget;
use crate::store::records::Inserted;
use crate::teams::owners::OwnerInput;

/// A generated key clashes only with a custom or imported one, or after a change of scheme.
const KEY_DRAWS: u32 = 14;

#[derive(Debug)]
pub struct Shortened {
    pub link: Link,
    /// `false` if the URL or the external ID had this link already.
    pub is_new: bool,
}

impl Shortened {
    fn again(link: Link) -> Result<Self> {
        if link.is_banned() {
            let detail = "This URL was shortened before, and an admin has banned that link.";
            return Err(Error::new(Code::Forbidden, detail).at("url"));
        }
        Ok(Self { link, is_new: false })
    }

    /// `holder` has the external ID that `draft` asks for.
    fn by_external_id(holder: Link, draft: &LinkDraft) -> Result<Self> {
        let id = draft.external_id.as_deref().unwrap_or_default();
        if holder.deleted_at.is_some() {
            return Err(external_id::taken(
                id,
                "a deleted link. Find that with deleted=true, and restore or purge it",
            ));
        }
        if holder.target != draft.target {
            return Err(external_id::taken(id, "a link with another URL"));
        }
        Self::again(holder)
    }
}

impl Links {
    pub fn may_create(&self, actor: &Actor) -> bool {
        self.require_may_create(actor).is_ok()
    }

    pub async fn create(&self, caller: &Caller, mut input: LinkInput) -> Result<Shortened> {
        let receipt = input.receipt.take();
        if let Some(link) = self.link_of_receipt(&caller.actor, receipt.as_ref()).await? {
            return Ok(Shortened { link, is_new: true });
        }
        self.check_rights_and_rate(caller)?;
        // A missing URL is refused like an empty one.
        input.url.get_or_insert_default();
        let is_copy = input.is_copy;
        let owner = self.owner_of_new(&caller.actor, &input.owner).await?;
        let patch = self.check(caller, input, None).await?;
        let usual_domain = caller.domain(&self.site.peek(), None)?;
        let mut draft = LinkDraft::new(owner, usual_domain, patch)?;
        caller.actor.require_domains_of(&draft, &self.site.peek())?;
        draft.maker = if caller.actor.is_anonymous() {
            Maker::Anonymous(self.pseudonyms.of_maker(caller.client))
        } else {
            Maker::same_as(caller.actor.id().into())
        };
        if is_copy {
            draft.url_hash = None;
        }
        // A body that is sent slowly, or a long batch, must not outlast its user's ban or removal.
        if caller.actor.is_stale() {
            self.require_rights_kept(&caller.actor, owner).await?;
        }

        let mut budget = Budget::new();
        let lock = match (&self.locks, &draft.url_hash) {
            (Some(locks), Some(hash)) => Some(locks.acquire(hash, &mut budget).await),
            _ => None,
        };
        // The remembered link may have been edited since, so its row has the last word.
        if let Some(key) = lock.as_ref().and_then(|lock| lock.known_key.as_ref())
            && let Some(known) = self.store.link_by_key(Address::new(draft.domain, key)).await?
            && known.url_hash == draft.url_hash
            && known.target == draft.target
        {
            return Shortened::again(known);
        }

        let (shortened, stamp) = self.insert(&caller.actor, draft, receipt, &mut budget).await?;
        let writes = self.cache.prime(&shortened.link, stamp);
        match lock {
            Some(lock) => lock.finish(&shortened.link.key, writes),
            None => self.cache.write_behind(writes),
        }
        // Memory may hold a key above this one, which would go on forwarding its path. The link is
        // stored even if this fails.
        if shortened.link.claims.iter().any(Claim::is_nested) {
            let _ = self.changes.catch_up().await;
        }
        Ok(shortened)
    }

    /// For an edge that has input of its own to check, and must ask for a login first.
    pub fn require_may_create(&self, actor: &Actor) -> Result<()> {
        if !actor.is_anonymous() {
            actor.require(Permission::CreateLinksFreely)?;
            return actor.require_role_with(actor.owner(), TeamRole::Editor);
        }
        if !self.site.allows_anonymous() {
            let detail =
                "Making links here needs a login, or an API token in “Authorization: Bearer …”.";
            return Err(Error::new(Code::Unauthorized, detail));
        }
        Ok(())
    }

    fn check_rights_and_rate(&self, caller: &Caller) -> Result<()> {
        self.require_may_create(&caller.actor)?;
        if caller.actor.may(Permission::CreateLinksFreely) {
            return Ok(());
        }
        self.anonymous_rate.take(caller.client)
    }

    async fn owner_of_new(&self, actor: &Actor, input: &OwnerInput) -> Result<OwnerId> {
        match self.teams.destination(actor, input).await? {
            Some(to) if to.owner != actor.owner() => {
                actor.require_role_with(to.owner, TeamRole::Editor).map(|()| to.owner)
            }
            _ => Ok(actor.owner()),
        }
    }

    /// The link that an earlier arrival of the same call has made, as it is now.
    async fn link_of_receipt(
        &self,
        actor: &Actor,
        receipt: Option<&ReceiptId>,
    ) -> Result<Option<Link>> {
        let Some(receipt) = receipt else { return Ok(None) };
        let Some(id) = self.store.link_of_receipt(receipt.clone()).await? else { return Ok(None) };
        let link = self.store.link_by_id(id).await?;
        if link.as_ref().is_some_and(|link| !actor.may_be_answered_with(link)) {
            return Err(Error::not_found(
                "This call has made its link, which you can no longer see.",
            ));
        }
        Ok(link)
    }

    /// Also gives the stamp from before the link was stored.
    async fn insert(
        &self,
        actor: &Actor,
        mut draft: LinkDraft,
        receipt: Option<ReceiptId>,
        budget: &mut Budget,
    ) -> Result<(Shortened, Stamp)> {
        for clashes in 0..KEY_DRAWS {
            self.ensure_key(&mut draft, clashes, budget).await?;
            let stamp = self.changes.stamp();
            let new = NewLink {
                author: Some(actor.author()),
                receipt: receipt.clone(),
                ..draft.clone().into()
            };
            match self.inserts.submit(new).await? {
                Inserted::Created(id) => {
                    return Ok((Shortened { link: draft.into_link(id)?, is_new: true }, stamp));
                }
                Inserted::Existing(first) if first.target == draft.target => {
                    return Ok((Shortened::again(*first)?, stamp));
                }
                // Two URLs have the same hash, so this link is stored without one.
                Inserted::Existing(_) => draft.url_hash = None,
                Inserted::ExternalIdTaken(holder) => {
                    // If it has just lost the ID or its owner, the next try gets the ID.
                    if let Some(holder) = self.store.link_by_id(holder).await?
                        && (holder.owner, &holder.external_id) == (draft.owner, &draft.external_id)
                    {
                        return Ok((Shortened::by_external_id(holder, &draft)?, stamp));
                    }
                }
                Inserted::Repeated => {
                    if let Some(link) = self.link_of_receipt(actor, receipt.as_ref()).await? {
                        return Ok((Shortened { link, is_new: true }, stamp));
                    }
                }
                Inserted::KeyTaken(taken) => {
                    draft.clear_generated_key();
                    if draft.claims.iter().any(|chosen| chosen.address() == taken) {
                        return Err(claim::taken(&taken.key, draft.key.as_ref()));
                    }
                }
                Inserted::Refused(refusal) => return Err(refusal),
                Inserted::Retry => {}
            }
        }
        Err(key_policy::no_free_key())
    }
}
