//! Finding and listing links. One that the caller may not see is "not found", exactly like one
//! that does not exist.

use super::Links;
use super::stream::LinkStream;
use crate::access::{Actor, Permission, ReadableLink};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::link::address::Address;
use crate::model::link::{LinkId, label};
use crate::model::listing::{Cursor, Listing, Sort};
use crate::model::search::Search;

const DEFAULT_PAGE: u16 = 50;
const MAX_PAGE: u16 = 1000;

/// How a caller names a link.
#[derive(Debug, Clone, Copy)]
pub enum LinkRef<'a> {
    Id(LinkId),
    Key { key: &'a str, domain: Option<&'a str> },
}

/// What a caller asks of a list. An empty text asks for nothing.
pub struct ListFilter<'a> {
    pub search: &'a str,
    pub tag: &'a str,
    pub deleted: bool,
    pub sort: Sort,
    pub cursor: &'a str,
    pub limit: Option<u16>,
}

pub struct ListPage {
    pub links: LinkStream,
    /// Where the list goes on for a reader who takes only the first part of `links`.
    pub after_first_part: Option<Cursor>,
    pub next: Option<Cursor>,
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
        link.and_then(|link| caller.actor.readable(link)).ok_or_else(no_such_link)
    }

    pub async fn list(&self, caller: &Caller, filter: ListFilter<'_>) -> Result<ListPage> {
        let scope = caller.actor.scope()?;
        let limit = filter.limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=MAX_PAGE).contains(&limit) {
            return Err(Error::invalid("limit", format!("limit is from 1 to {MAX_PAGE}.")));
        }
        // Someone who searches for a short URL means its key.
        let short_url = caller.address_in(&self.site.peek(), filter.search);
        let search = short_url.as_ref().map_or(filter.search, |address| &address.key);
        let cursor = Some(filter.cursor).filter(|cursor| !cursor.is_empty());
        let listing = Listing {
            search: Search::parse(search),
            tag: label::tag(filter.tag, "tag")?,
            deleted: filter.deleted,
            sort: filter.sort,
            after: cursor.map(Cursor::parse).transpose()?,
            limit,
        };
        let page = self.store.list_links(scope, listing).await?;
        let links = self.stream(caller.actor, page.first);
        Ok(ListPage { links, after_first_part: page.after_first, next: page.next })
    }

    /// The tags on the links that `actor` sees.
    pub async fn tags(&self, actor: Actor) -> Result<Vec<String>> {
        self.store.tags(actor.scope()?).await
    }
}

pub(super) fn no_such_link() -> Error {
    Error::not_found("You have no such link. Check the key, its case and its domain.")
}
