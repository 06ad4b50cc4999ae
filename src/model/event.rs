//! The entries of the activity trail and the feed. Their serialised shapes are storage formats.
//!
//! An entry names users, teams and keys as they were called at the time, and never holds a secret.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumMessage, EnumString, IntoStaticStr};

use super::link::LinkId;
use super::link::feed_link::FeedLink;
use super::owner::OwnerId;
use super::{text, time};

pub const KEPT_DAYS: u64 = 365;
pub const KEPT_FOR: Duration = time::days(KEPT_DAYS);
/// A longer value is cut, so that a page of entries stays small.
const VALUE_CHARS: usize = 2000;

/// The fields whose values are times. Those are stored in UTC, and shown in the reader's zone.
pub const START: &str = "Start";
pub const EXPIRY: &str = "Expiry";

/// Who did it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Author {
    Anonymous,
    CommandLine,
    /// The groups that the sign-in provider named.
    SingleSignOn,
    User {
        name: Arc<str>,
        /// The name of the token that they used.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        token: Option<Arc<str>>,
    },
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Anonymous => "Someone anonymous",
            Self::CommandLine => "The command line",
            Self::SingleSignOn => "Single sign-on",
            Self::User { name, .. } => name,
        })
    }
}

/// The message stands between the author and the subject.
#[derive(Debug, Clone, Copy, PartialEq, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    #[strum(message = "made")]
    LinkCreated,
    #[strum(message = "changed")]
    LinkUpdated,
    #[strum(message = "moved")]
    LinkMoved,
    #[strum(message = "banned")]
    LinkBanned,
    #[strum(message = "lifted the ban on")]
    LinkUnbanned,
    #[strum(message = "deleted")]
    LinkDeleted,
    #[strum(message = "restored")]
    LinkRestored,
    #[strum(message = "purged")]
    LinkPurged,
    #[strum(message = "erased the clicks of")]
    ClicksErased,
    #[strum(message = "shared the stats of")]
    ShareCreated,
    #[strum(message = "stopped a share of the stats of")]
    ShareEnded,
    #[strum(message = "closed the reports on")]
    ReportsDismissed,
    #[strum(message = "made the team")]
    TeamCreated,
    #[strum(message = "removed the team")]
    TeamRemoved,
    #[strum(message = "added the member")]
    MemberAdded,
    #[strum(message = "changed the role of")]
    MemberChanged,
    #[strum(message = "removed the member")]
    MemberRemoved,
    #[strum(message = "added the user")]
    UserAdded,
    #[strum(message = "changed the user")]
    UserChanged,
    #[strum(message = "banned the user")]
    UserBanned,
    #[strum(message = "made a login link for")]
    LoginLinkCreated,
    #[strum(message = "made the token")]
    TokenCreated,
    #[strum(message = "revoked the token")]
    TokenRevoked,
    #[strum(message = "added the domain")]
    DomainAdded,
    #[strum(message = "changed the domain")]
    DomainChanged,
    #[strum(message = "removed the domain")]
    DomainRemoved,
    #[strum(message = "blocked")]
    HostBlocked,
    #[strum(message = "unblocked")]
    HostUnblocked,
    #[strum(message = "changed")]
    SiteChanged,
    #[strum(message = "began to import")]
    ImportStarted,
    #[strum(message = "finished importing")]
    ImportFinished,
    #[strum(message = "undid the import of")]
    ImportUndone,
    #[strum(message = "added a webhook to")]
    WebhookAdded,
    #[strum(message = "removed a webhook to")]
    WebhookRemoved,
    LinksImported,
    LinksUndone,
    LinksClicked,
}

impl EventKind {
    /// Clicks and an import's single links are only in the feed, since they would flood the trail.
    pub fn is_in_trail(self) -> bool {
        !matches!(self, Self::LinksImported | Self::LinksUndone | Self::LinksClicked)
    }

    pub fn verb(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }
}

/// An empty text stands for no value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldChange {
    pub field: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub old: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub new: String,
}

impl FieldChange {
    /// The old or the new value as a time. A title that looks like one is still text.
    pub fn as_time(&self, value: &str) -> Option<Timestamp> {
        match self.field.as_str() {
            START | EXPIRY => value.parse().ok(),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Event {
    pub kind: EventKind,
    pub author: Author,
    /// The key, name or host that it is about.
    pub subject: String,
    /// The user or team whose trail has it, beside the server's.
    pub owner: Option<OwnerId>,
    /// A move is in this owner's trail too.
    pub former_owner: Option<OwnerId>,
    /// Several only for links that were made in one commit.
    pub links: Vec<LinkId>,
    pub changes: Vec<FieldChange>,
    /// Empty unless it is in the feed.
    pub feed_links: Vec<FeedLink>,
}

impl Event {
    pub fn new(kind: EventKind, author: &Author, subject: impl Into<String>) -> Self {
        Self {
            kind,
            author: author.clone(),
            subject: subject.into(),
            owner: None,
            former_owner: None,
            links: Vec::new(),
            changes: Vec::new(),
            feed_links: Vec::new(),
        }
    }

    pub fn for_owner(self, owner: OwnerId) -> Self {
        Self { owner: (owner != OwnerId::NOBODY).then_some(owner), ..self }
    }

    pub fn on_link(self, link: LinkId) -> Self {
        Self { links: vec![link], ..self }
    }

    /// Adds nothing if the two values are the same.
    pub fn changing(mut self, field: &str, old: impl ToString, new: impl ToString) -> Self {
        let old = old.to_string();
        let new = new.to_string();
        if old != new {
            self.changes.push(FieldChange {
                field: field.into(),
                old: text::brief(&old, VALUE_CHARS),
                new: text::brief(&new, VALUE_CHARS),
            });
        }
        self
    }

    /// For a value that had none before it.
    pub fn setting(self, field: &str, new: impl ToString) -> Self {
        self.changing(field, "", new)
    }
}

pub fn yes_or_no(is_so: bool) -> &'static str {
    if is_so { "yes" } else { "no" }
}

pub fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct EventId(pub i64);

#[derive(Debug, Clone)]
pub struct StoredEvent {
    pub id: EventId,
    pub at: Timestamp,
    pub event: Event,
}
