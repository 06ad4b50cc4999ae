//! Listing and counting links.

use super::Links;
use super::stream::LinkStream;
use crate::access::Actor;
use crate::error::{Error, Result};
use crate::model::link::Link;
use crate::model::listing::{Cursor, Filter, Listing};

pub const DEFAULT_PAGE: u16 = 50;
const MAX_PAGE: u16 = 1000;

pub struct ListPage {
    pub links: LinkStream,
    pub next: Option<Cursor>,
}

/// As many links of a page as may be in memory at once, in the list's order.
#[derive(Default)]
pub struct LoadedPage {
    pub links: Vec<Link>,
    /// Where to list backwards from, for the links before these.
    pub previous: Option<Cursor>,
    pub next: Option<Cursor>,
}

impl Links {
    pub async fn list(&self, actor: &Actor, listing: Listing) -> Result<ListPage> {
        let page = self.store.list_links(actor.scope()?, checked(listing)?).await?;
        Ok(ListPage { links: self.stream(actor, page.first), next: page.next })
    }

    /// A page of the dashboard's list. If its links have all gone, it is the nearest that has some.
    pub async fn screen(&self, actor: &Actor, listing: Listing) -> Result<LoadedPage> {
        let screen = self.read_screen(actor, listing.clone()).await?;
        let is_past_the_end = listing.after.is_some() && screen.links.is_empty();
        let is_at_the_start = listing.is_backwards && screen.previous.is_none();
        if !is_past_the_end && !is_at_the_start {
            return Ok(screen);
        }
        let is_backwards = !listing.is_backwards;
        self.read_screen(actor, Listing { after: None, is_backwards, ..listing }).await
    }

    async fn read_screen(&self, actor: &Actor, listing: Listing) -> Result<LoadedPage> {
        let is_backwards = listing.is_backwards;
        let has_cursor = listing.after.is_some();
        let page = self.store.list_links(actor.scope()?, checked(listing)?).await?;
        let mut links = page.first.links;
        let behind = page.start.filter(|_| has_cursor);
        Ok(if is_backwards {
            links.reverse();
            LoadedPage { links, previous: page.after_first, next: behind }
        } else {
            LoadedPage { links, previous: behind, next: page.after_first }
        })
    }

    /// The time that this takes grows with the count.
    pub async fn count(&self, actor: &Actor, filter: &Filter) -> Result<usize> {
        self.store.count_links(actor.scope()?, filter.clone(), None).await
    }

    pub async fn count_up_to(&self, actor: &Actor, filter: &Filter, most: usize) -> Result<usize> {
        self.store.count_links(actor.scope()?, filter.clone(), Some(most)).await
    }
}

fn checked(listing: Listing) -> Result<Listing> {
    if !(1..=MAX_PAGE).contains(&listing.limit) {
        return Err(Error::invalid("limit", format!("limit is from 1 to {MAX_PAGE}.")));
    }
    Ok(listing)
}
