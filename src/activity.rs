//! Reading the activity trail. The store writes each entry in the transaction of its change.

use crate::access::{Actor, ReadableLink};
use crate::error::Result;
use crate::machinery::Machinery;
use crate::model::event::{EventId, StoredEvent};
use crate::store::Store;
use crate::store::records::Trail;

pub struct Activity {
    store: Store,
}

pub struct ActivityPage {
    /// Newest first.
    pub events: Vec<StoredEvent>,
    /// What to ask for as `before` to get older ones, if there are any.
    pub older: Option<EventId>,
}

impl Activity {
    pub fn new(machinery: &Machinery) -> Self {
        Self { store: machinery.store.clone() }
    }

    pub async fn of_link(
        &self,
        link: &ReadableLink,
        before: Option<EventId>,
        limit: u16,
    ) -> Result<ActivityPage> {
        let mut page = self.page(Trail::Link(link.id), before, limit).await?;
        // A shared entry is named after the first of its links, which may have another owner by now.
        for stored in page.events.iter_mut().filter(|stored| stored.event.links.len() > 1) {
            stored.event.links = vec![link.id];
            stored.event.subject = link.key.to_string();
        }
        Ok(page)
    }

    /// Of the user or team whose links `actor` lists. With everyone's, of the whole server.
    pub async fn in_scope(
        &self,
        actor: &Actor,
        before: Option<EventId>,
        limit: u16,
    ) -> Result<ActivityPage> {
        self.page(Trail::Links(actor.scope()?), before, limit).await
    }

    async fn page(
        &self,
        trail: Trail,
        before: Option<EventId>,
        limit: u16,
    ) -> Result<ActivityPage> {
        let mut events = self.store.list_events(trail, before, limit + 1).await?;
        let has_older = events.len() > usize::from(limit);
        events.truncate(limit.into());
        let older = events.last().filter(|_| has_older).map(|last| last.id);
        Ok(ActivityPage { events, older })
    }
}
