//! Finding a link. One that the caller may not see is "not found", exactly like one
//! that does not exist.

use super::Links;
use crate::access::{Actor, EditableLink, Permission, ReadableLink};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::link::address::Address;
use crate::model::link::cached::Lookup;
use crate::model::link::key::Key;
use crate::model::link::{Link, LinkId, similar};

const OWNERS_COMPARED: usize = 20;

/// How a caller names a link.
#[derive(Debug, Clone, Copy)]
pub enum LinkRef<'a> {
    Id(LinkId),
    Key { key: &'a str, domain: Option<&'a str> },
}

pub struct SimilarKey {
    pub key: Key,
    /// Whether it would forward what was asked for from the first slash on.
    pub takes_rest: bool,
}

impl Links {
    /// Deleted links included.
    pub async fn get(&self, caller: &Caller, wanted: LinkRef<'_>) -> Result<ReadableLink> {
        caller.actor.require(Permission::ReadLinks)?;
        let link = self.find(caller, wanted).await?;
        caller.actor.readable(link).ok_or_else(no_such_link)
    }

    /// A token may be able to change links and not to read them.
    pub async fn get_editable(&self, caller: &Caller, wanted: LinkRef<'_>) -> Result<EditableLink> {
        caller.actor.require(Permission::EditLinks)?;
        caller.actor.editable(self.find(caller, wanted).await?)
    }

    /// The keys of the actor and their teams that they may have meant by one that does not exist.
    pub async fn similar_keys(&self, actor: &Actor, asked: &Address) -> Result<Vec<SimilarKey>> {
        actor.require(Permission::ReadLinks)?;
        let owners: Vec<_> =
            actor.known_owners().take(OWNERS_COMPARED).map(|owner| owner.id).collect();
        if owners.is_empty() || asked.key.chars().count() > similar::MAX_ASKED_CHARS {
            return Ok(Vec::new());
        }
        let keys = self.store.keys_to_compare(owners, asked.clone()).await?;
        let keys = similar::closest(&asked.key, keys);
        let mut similar: Vec<_> =
            keys.into_iter().map(|key| SimilarKey { key, takes_rest: false }).collect();
        if asked.key.contains('/') && !similar.is_empty() {
            let addresses =
                similar.iter().map(|one| Address::new(asked.domain, &one.key)).collect();
            for (one, lookup) in similar.iter_mut().zip(self.store.look_up(addresses).await?) {
                let forwards = matches!(lookup, Lookup::Exact(link) if link.options().forward_path);
                one.takes_rest = forwards && !one.key.contains('/');
            }
        }
        Ok(similar)
    }

    async fn find(&self, caller: &Caller, wanted: LinkRef<'_>) -> Result<Link> {
        let link = match wanted {
            LinkRef::Id(id) => self.store.link_by_id(id).await?,
            LinkRef::Key { key, domain } => {
                let domain = caller.domain(&self.site.peek(), domain)?;
                let address = Address::typed(domain, key).ok_or_else(no_such_link)?;
                self.store.link_by_key(address).await?
            }
        };
        link.filter(|link| caller.actor.sees_links_of(link.owner)).ok_or_else(|| match wanted {
            LinkRef::Id(_) => Error::not_found("You have no such link. It may be another user's."),
            LinkRef::Key { .. } => no_such_link(),
        })
    }
}

pub(super) fn no_such_link() -> Error {
    Error::not_found("You have no such link. Check the key, its case and its domain.")
}
