//! The events that programs get, from the feed or by webhook.
//!
//! A stored event may be about many links. To a program each of them is an event of its own.

pub mod cursor;
pub mod json;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, VariantArray, VariantNames};

use self::cursor::Cursor;
use super::event::{Author, EventKind, FieldChange};
use super::link::LinkId;
use super::link::address::Address;
use super::owner::Owner;
use super::time;

/// For events that are only in the feed. A cursor is good for at least as long.
pub const KEPT_DAYS: u64 = 30;
pub const KEPT_FOR: Duration = time::days(KEPT_DAYS);
/// The most links that one stored event is about.
pub const LINKS_AN_EVENT: usize = 500;

/// The names are stored, and are a promise to programs.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Serialize,
    Deserialize,
    Display,
    EnumMessage,
    EnumString,
    VariantArray,
    VariantNames,
)]
pub enum EventType {
    #[serde(rename = "link.created")]
    #[strum(to_string = "link.created", message = "A link is made or imported.")]
    Created,
    #[serde(rename = "link.updated")]
    #[strum(to_string = "link.updated", message = "A link is changed, moved or banned.")]
    Updated,
    #[serde(rename = "link.deleted")]
    #[strum(to_string = "link.deleted", message = "A link is deleted or purged.")]
    Deleted,
    #[serde(rename = "link.restored")]
    #[strum(to_string = "link.restored", message = "A deleted link is back.")]
    Restored,
    #[serde(rename = "link.clicked")]
    #[strum(
        to_string = "link.clicked",
        message = "A link's new clicks, added up every few seconds."
    )]
    Clicked,
}

impl EventType {
    /// `None` for what is only in the activity trail.
    pub fn of(kind: EventKind) -> Option<Self> {
        match kind {
            EventKind::LinkCreated | EventKind::LinksImported => Some(Self::Created),
            EventKind::LinkUpdated
            | EventKind::LinkMoved
            | EventKind::LinkBanned
            | EventKind::LinkUnbanned => Some(Self::Updated),
            EventKind::LinkDeleted | EventKind::LinkPurged | EventKind::LinksUndone => {
                Some(Self::Deleted)
            }
            EventKind::LinkRestored => Some(Self::Restored),
            EventKind::LinksClicked => Some(Self::Clicked),
            _ => None,
        }
    }

    pub fn about(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }
}

#[derive(Debug, Clone)]
pub struct FeedEvent {
    /// Its ID, and the place just after it.
    pub cursor: Cursor,
    pub event_type: EventType,
    pub at: Timestamp,
    pub author: Author,
    pub owner: Option<Owner>,
    pub address: Address,
    pub clicks: Option<i64>,
    pub changes: Vec<FieldChange>,
    pub link: CurrentLink,
}

/// What is read from the link as it is now. No event holds it, so a purge leaves none of it, and
/// it is empty for a reader from whom the link has moved away.
#[derive(Debug, Clone, Default)]
pub struct CurrentLink {
    /// Set even if the link has moved away. Unlike the key, it stays the same through a rename.
    pub id: Option<LinkId>,
    pub url: Option<String>,
    pub external_id: Option<String>,
}

impl FeedEvent {
    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        let changes: usize =
            self.changes.iter().map(|change| change.old.len() + change.new.len()).sum();
        size_of::<Self>() + changes + self.link.url.as_ref().map_or(0, String::len)
    }
}
