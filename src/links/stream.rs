//! What may be too large to hold at once, read a part at a time while it is being sent.

use super::Links;
use crate::access::{Actor, ReadableLink};
use crate::error::Result;
use crate::model::clicks::combination::QuarterClicks;
use crate::model::link::{Link, LinkId, PastTarget};
use crate::store::Store;
use crate::store::records::{PastPart, Stretch};

pub struct Part<T> {
    pub items: Vec<T>,
    pub is_last: bool,
}

/// The links of a list's page or of a bulk edit.
pub struct LinkStream {
    store: Store,
    actor: Actor,
    unsent: Stretch,
}

/// A link's earlier targets, newest first, or its clicks, oldest first. Use it for one of the two.
pub struct PastStream {
    store: Store,
    link: LinkId,
    position: Option<i64>,
}

impl Links {
    pub(super) fn stream(&self, actor: &Actor, unsent: Stretch) -> LinkStream {
        LinkStream { store: self.store.clone(), actor: actor.clone(), unsent }
    }

    pub fn past(&self, link: &ReadableLink) -> PastStream {
        PastStream { store: self.store.clone(), link: link.id, position: None }
    }
}

impl LinkStream {
    pub async fn next(&mut self) -> Result<Part<Link>> {
        let mut stretch = std::mem::take(&mut self.unsent);
        if stretch.links.is_empty() && !stretch.rest.is_empty() {
            stretch = self.store.read_stretch(stretch.rest).await?;
        }
        let Stretch { mut links, rest } = stretch;
        links.retain(|link| self.actor.sees_links_of(link.owner));
        self.unsent.rest = rest;
        Ok(Part { items: links, is_last: self.unsent.rest.is_empty() })
    }
}

impl PastStream {
    pub async fn next_targets(&mut self) -> Result<Part<PastTarget>> {
        let part = self.store.history(self.link, self.position).await?;
        Ok(self.advance(part))
    }

    pub async fn next_clicks(&mut self) -> Result<Part<(i64, QuarterClicks)>> {
        let part = self.store.click_history(self.link, self.position).await?;
        Ok(self.advance(part))
    }

    fn advance<T>(&mut self, part: PastPart<T>) -> Part<T> {
        self.position = part.next;
        Part { items: part.entries, is_last: part.next.is_none() }
    }
}
