//! Finding a link. One that the caller may not see is "not found", exactly like one
//! that does not exist.

use super::Links;
use crate::access::{Permission, ReadableLink};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::link::LinkId;
use crate::model::link::address::Address;

/// How a caller names a link.
#[derive(Debug, Clone, Copy)]
pub enum LinkRef<'a> {
    Id(LinkId),
    Key { key: &'a str, domain: Option<&'a str> },
}

impl Links {
    /// Deleted links included.
    pub async fn get(&self, caller: &Caller, wanted: LinkRef<'_>) -> Result<ReadableLink> {
        caller.actor.require(Permission::ReadLinks)?;
        let link = match wanted {
            LinkRef::Id(id) => self.store.link_by_id(id).await?,
            LinkRef::Key { key, domain } => {
                let domain = caller.domain(&self.site.peek(), domain)?;
                let address = Address::typed(domain, key).ok_or_else(no_such_link)?;
                self.store.link_by_key(address).await?
            }
        };
        link.and_then(|link| caller.actor.readable(link)).ok_or_else(|| match wanted {
            LinkRef::Id(_) => Error::not_found("You have no such link. It may be another user's."),
            LinkRef::Key { .. } => no_such_link(),
        })
    }
}

pub(super) fn no_such_link() -> Error {
    Error::not_found("You have no such link. Check the key, its case and its domain.")
}
