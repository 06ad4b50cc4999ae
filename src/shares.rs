//! Making, listing and ending the addresses at which stats are shared.

use std::sync::Arc;

use jiff::tz::TimeZone;

use crate::access::{Actor, EditableLink, OpenShare, Permission, Scope};
use crate::error::{Error, Result};
use crate::machinery::Machinery;
use crate::model::event::{Event, EventKind};
use crate::model::link::label;
use crate::model::owner::OwnerId;
use crate::model::share::{Share, ShareDraft, ShareId, ShareSubject};
use crate::model::text;
use crate::secret;
use crate::store::Store;

const MAX_NAME_CHARS: usize = 100;

pub struct ShareInput<'a> {
    /// Empty for none.
    pub name: &'a str,
    pub zone: TimeZone,
}

pub struct Shares {
    store: Store,
}

impl Shares {
    pub fn new(machinery: &Machinery) -> Self {
        Self { store: machinery.store.clone() }
    }

    pub async fn share_link(
        &self,
        actor: &Actor,
        link: &EditableLink,
        input: ShareInput<'_>,
    ) -> Result<Share> {
        if link.deleted_at.is_some() || link.is_banned() {
            let detail = "The stats of a deleted or banned link cannot be shared.";
            return Err(Error::conflict(detail));
        }
        self.add(actor, link.owner, ShareSubject::Link(link.id), &link.key, input).await
    }

    /// It covers the links of one owner, even for an admin who lists everyone's.
    pub async fn share_tag(
        &self,
        actor: &Actor,
        tag: &str,
        input: ShareInput<'_>,
    ) -> Result<Share> {
        let tag = label::tag(tag, "tag")?.ok_or(Error::invalid("tag", "Name the tag to share."))?;
        self.add(actor, actor.owner(), ShareSubject::Tag(tag), "", input).await
    }

    async fn add(
        &self,
        actor: &Actor,
        owner: OwnerId,
        subject: ShareSubject,
        key: &str,
        input: ShareInput<'_>,
    ) -> Result<Share> {
        actor.require_may_share(owner)?;
        let name = text::line(input.name, "name", "A name", MAX_NAME_CHARS)?;
        let zone = input.zone.iana_name().unwrap_or_default().into();
        let draft =
            ShareDraft { secret: secret::random(), maker: actor.id(), owner, subject, name, zone };
        let event = event(EventKind::ShareCreated, actor, &draft, key);
        self.store.add_share(draft, event).await
    }

    /// Those of the links that `actor` lists, newest first.
    pub async fn list(&self, actor: &Actor) -> Result<Vec<Share>> {
        self.visible(actor, actor.scope()?, None).await
    }

    /// Those of one link or tag of `owner`.
    pub async fn list_about(
        &self,
        actor: &Actor,
        owner: OwnerId,
        subject: ShareSubject,
    ) -> Result<Vec<Share>> {
        self.visible(actor, Scope::Owner(owner), Some(subject)).await
    }

    async fn visible(
        &self,
        actor: &Actor,
        scope: Scope,
        subject: Option<ShareSubject>,
    ) -> Result<Vec<Share>> {
        let mut shares = self.store.list_shares(scope, subject).await?;
        shares.retain(|share| actor.sees_shares_of(share.terms.owner));
        Ok(shares)
    }

    pub async fn end(&self, actor: &Actor, id: ShareId) -> Result<()> {
        actor.require(Permission::EditLinks)?;
        let share = self.store.share_by_id(id).await?;
        let share = share.filter(|share| actor.sees_links_of(share.terms.owner));
        let share = share.ok_or(Error::not_found("You have no such share. It may have ended."))?;
        actor.require_may_end_share(share.terms.owner)?;
        let key = share.address.as_ref().map_or("", |address| &address.key);
        self.store.end_share(id, event(EventKind::ShareEnded, actor, &share.terms, key)).await
    }

    /// The answer is the same for an address that never was and for one that has ended.
    pub async fn open(&self, secret: &str) -> Result<OpenShare> {
        let ended =
            || Error::not_found("No stats are shared at this address. Ask whoever sent it.");
        if !secret::is_random(secret) {
            return Err(ended());
        }
        let share = self.store.share_by_secret(secret.into()).await?.ok_or_else(ended)?;
        let maker = self.store.user_by_id(share.terms.maker).await?;
        if maker.disabled {
            return Err(ended());
        }
        let link = match share.terms.subject {
            ShareSubject::Link(id) => self.store.link_by_id(id).await?,
            ShareSubject::Tag(_) => None,
        };
        let maker = Actor::of(Arc::new(self.store.principal(maker).await?));
        maker.open_share(share, link).ok_or_else(ended)
    }
}

/// `key` is that of a shared link.
fn event(kind: EventKind, actor: &Actor, terms: &ShareDraft, key: &str) -> Event {
    let event = |subject: &str| Event::new(kind, &actor.author(), subject).for_owner(terms.owner);
    match &terms.subject {
        ShareSubject::Link(link) => event(key).on_link(*link),
        ShareSubject::Tag(tag) => event(&format!("the tag “{tag}”")),
    }
}
