//! The rows of `events`.

use diesel::{Insertable, Queryable, Selectable};
use jiff::Timestamp;

use crate::model::event::{Event, EventId, StoredEvent};
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;
use crate::model::time::from_millis;
use crate::store::schema::events;

/// All but the id.
#[derive(Insertable, Queryable, Selectable)]
#[diesel(table_name = events, treat_none_as_default_value = false)]
pub struct EventRow {
    happened_at: i64,
    kind: String,
    author: String,
    owner_id: Option<i64>,
    former_owner_id: Option<i64>,
    subject: String,
    link_id: Option<i64>,
    shared_by: Option<String>,
    changes: Option<String>,
    feed_links: Option<String>,
    feed_count: Option<i64>,
    feed_owner_id: Option<i64>,
}

impl EventRow {
    pub fn new(event: Event, at: Timestamp) -> serde_json::Result<Self> {
        let Event { kind, author, subject, owner, former_owner, links, changes, feed_links } =
            event;
        let is_in_feed = !feed_links.is_empty();
        Ok(Self {
            happened_at: at.as_millisecond(),
            kind: <&str>::from(kind).into(),
            author: serde_json::to_string(&author)?,
            owner_id: owner.filter(|_| kind.is_in_trail()).map(|owner| owner.0),
            feed_owner_id: (!kind.is_in_trail()).then(|| owner.unwrap_or(OwnerId::NOBODY).0),
            former_owner_id: former_owner.map(|owner| owner.0),
            subject,
            link_id: links.iter().min().map(|link| link.0),
            shared_by: (links.len() > 1).then(|| serde_json::to_string(&links)).transpose()?,
            changes: (!changes.is_empty()).then(|| serde_json::to_string(&changes)).transpose()?,
            feed_links: is_in_feed.then(|| serde_json::to_string(&feed_links)).transpose()?,
            feed_count: i64::try_from(feed_links.len()).ok().filter(|_| is_in_feed),
        })
    }

    /// `None` for a kind that only a later release knows.
    pub fn into_event(self, id: i64) -> serde_json::Result<Option<StoredEvent>> {
        let Ok(kind) = self.kind.parse() else { return Ok(None) };
        let shared_by = self.shared_by.as_deref().map(serde_json::from_str).transpose()?;
        let changes = self.changes.as_deref().map(serde_json::from_str).transpose()?;
        let feed_links = self.feed_links.as_deref().map(serde_json::from_str).transpose()?;
        let event = Event {
            kind,
            author: serde_json::from_str(&self.author)?,
            subject: self.subject,
            owner: self.owner_id.or(self.feed_owner_id).map(OwnerId),
            former_owner: self.former_owner_id.map(OwnerId),
            links: shared_by.unwrap_or_else(|| self.link_id.map(LinkId).into_iter().collect()),
            changes: changes.unwrap_or_default(),
            feed_links: feed_links.unwrap_or_default(),
        };
        Ok(Some(StoredEvent { id: EventId(id), at: from_millis(self.happened_at), event }))
    }
}
