//! What comes of storing links, and the parts in which they are read and edited.

use crate::access::Scope;
use crate::error::Error;
use crate::model::clicks::combination::QuarterClicks;
use crate::model::link::address::Address;
use crate::model::link::draft::Past;
use crate::model::link::{Link, LinkId, PastTarget};
use crate::model::listing::{Cursor, Filter};
use crate::model::owner::OwnerId;

/// Keys that one bulk edit may cover, past ones included. Each is an entry of the change log,
/// and other writes wait for the edit.
pub const MAX_BULK_KEYS: i64 = 60_000;

#[derive(Debug, Clone)]
pub enum Inserted {
    Created(LinkId),
    /// Another link has this URL hash.
    Existing(Box<Link>),
    ExternalIdTaken(LinkId),
    /// Another arrival of the same call has made its link, or is about to.
    Repeated,
    KeyTaken(Address),
    /// It clashes with the paths that a key forwards.
    Refused(Error),
    /// Another row of the same batch had this URL hash or external ID, but was removed because its
    /// key was taken. That is free now, so the next try can have it.
    Retry,
}

pub type OwnedExternalId = (OwnerId, String);

/// The links of an edit that goes in steps.
#[derive(Debug, Clone)]
pub struct BulkSelection {
    pub scope: Scope,
    pub filter: Filter,
}

/// As many links as may be in memory at once, and those that are still to be read.
#[derive(Debug, Default)]
pub struct Stretch {
    pub links: Vec<Link>,
    pub rest: Vec<LinkId>,
}

/// One page of a list.
pub struct Page {
    pub first: Stretch,
    /// The place of its first link.
    pub start: Option<Cursor>,
    /// Where the list goes on after the links of `first` alone.
    pub after_first: Option<Cursor>,
    /// Where it goes on after the whole page.
    pub next: Option<Cursor>,
}

/// Part of a link's past, and the position of the next part.
pub struct PastPart<T> {
    pub entries: Vec<T>,
    pub next: Option<i64>,
}

/// Earlier targets, newest first.
pub type HistoryPart = PastPart<PastTarget>;

/// Clicks by quarter hour, oldest first.
pub type ClicksPart = PastPart<(i64, QuarterClicks)>;

pub struct ExportedLink {
    pub link: Link,
    /// `None` if it is too large to read at once.
    pub past: Option<Past>,
}
