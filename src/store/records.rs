//! What the store's queries take and give, beyond the plain types of `model`.

use std::ops::Range;
use std::time::Instant;

use jiff::Timestamp;

use crate::access::Scope;
use crate::error::Error;
use crate::model::account::{User, UserId};
use crate::model::clicks::combination::QuarterClicks;
use crate::model::clicks::filter::ClickFilter;
use crate::model::clicks::parcel::Backlog;
use crate::model::credential::Credential;
use crate::model::event::EventId;
use crate::model::feed::{self, FeedEvent};
use crate::model::link::address::Address;
use crate::model::link::draft::Past;
use crate::model::link::{Link, LinkId, PastTarget};
use crate::model::listing::{Cursor, Filter};
use crate::model::owner::{Owner, OwnerId};
use crate::model::repeat::ReceiptId;
use crate::model::site::Site;
use crate::model::team::TeamRole;
use crate::model::webhook::{Delivery, WebhookId};

/// Keys that one bulk edit may cover, past ones included. Each is an entry of the change log,
/// and other writes wait for the edit.
pub const MAX_BULK_KEYS: i64 = 60_000;

/// Whether a missing SQLite file is made or reported.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    Create,
    Fail,
}

pub struct PoolUse {
    pub open: usize,
    pub idle: usize,
}

/// What identifies one deployment.
#[derive(Debug, Clone)]
pub struct Install {
    pub id: String,
    pub key_secret: String,
}

/// What an entry of the change log says has changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    Key(Address),
    /// Domains, blocks, the brand or the anonymous switch.
    Site,
    /// A user, their teams or one of their credentials.
    Access,
}

/// An entry of the change log; by default, the place before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct LogPosition {
    pub number: i64,
    pub nonce: i64,
}

pub struct ChangesSince {
    /// In order, without gaps. If they do not follow on from what was known, some were missed.
    pub changes: Vec<(i64, Change)>,
    pub end: LogPosition,
    /// Present if it may have changed.
    pub site: Option<Site>,
    /// Likewise.
    pub admin_tokens: Option<Vec<AdminToken>>,
    pub install_id: String,
    /// What was known is not in the log any more, so `changes` start anew.
    pub has_lost_commits: bool,
    /// The log may go on after `end`.
    pub has_more: bool,
}

/// A token of an enabled admin.
pub type AdminToken = (User, Credential);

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

/// A visitor's claim on one click of a capped link.
#[derive(Debug, Clone)]
pub struct CappedVisit {
    pub link: LinkId,
    /// Of the gate's form, if the visitor sent one.
    pub receipt: Option<ReceiptId>,
    /// From then on the visitor is told to try again, so no click may be used for them.
    pub deadline: Instant,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ClickUse {
    Granted,
    /// The same form has just been granted one.
    Repeated,
    /// The link has used so many clicks, which is all that it had.
    UsedUp(i64),
    TooLate,
}

/// What is known of a form that arrives.
#[derive(Debug, Clone)]
pub enum Receipt {
    New,
    InProgress,
    /// With its encrypted answer.
    Answered(Vec<u8>),
    /// Too long ago for its answer to be given again.
    Spent,
}

/// What is known of a call with an `Idempotency-Key` that arrives.
#[derive(Debug, Clone)]
pub enum CallReceipt {
    New,
    InProgress,
    /// It has had its time and left no answer, so its node may have died.
    Abandoned,
    /// With its encrypted answer.
    Answered(Vec<u8>),
    /// The key came with another request.
    KeyReused,
}

/// A process's right to one worker number, up to and including tick `high_water`.
#[derive(Debug, Clone)]
pub struct Lease {
    pub layout: String,
    pub worker: i64,
    pub holder: String,
    pub expires_at: Timestamp,
    pub high_water: i64,
}

#[derive(Debug, Clone)]
pub struct LeaseRequest {
    pub layout: &'static str,
    pub workers: Range<i64>,
    pub holder: String,
    pub now: Timestamp,
    pub expires_at: Timestamp,
    pub tick_millis: i64,
    /// The tick of `now`.
    pub tick: i64,
    /// How many ticks to reserve.
    pub reach: i64,
    /// How many ticks IDs may run ahead of the clock.
    pub lead: i64,
}

pub struct GrantedLease {
    pub lease: Lease,
    pub first_tick: i64,
    /// After a restore, the tick that stands in for the clock until the clock passes it.
    pub floor: i64,
}

#[derive(Debug, Clone)]
pub enum UserChange {
    Password(String),
    Disabled(bool),
    /// Disables them, for this reason.
    Banned(String),
    Admin(bool),
}

#[derive(Debug, Clone)]
pub struct MemberChange {
    pub team: Owner,
    pub user: UserId,
    /// `None` removes them.
    pub role: Option<TeamRole>,
    /// The member who asks for it. `None` for an admin, who may also leave a team without an owner.
    pub asked_by: Option<UserId>,
}

/// Which events to list.
#[derive(Debug, Clone, Copy)]
pub enum Trail {
    Link(LinkId),
    Links(Scope),
}

/// The last event so far, and the transactions that may still add one before it.
#[derive(Debug, Clone)]
pub struct FeedMark {
    pub last: EventId,
    pub writers: Vec<String>,
}

pub struct FeedPage {
    pub events: Vec<FeedEvent>,
    pub next: feed::cursor::Cursor,
}

/// A webhook that has something to do.
pub struct WebhookWork {
    pub id: WebhookId,
    pub maker: UserId,
    /// Whether it has events to queue, or only deliveries that are due.
    pub has_new_events: bool,
}

/// A delivery, and its event unless it is a test or that is no longer kept.
pub type DeliveryWithEvent = (Delivery, Option<FeedEvent>);

/// What is past the time for which it is kept.
#[derive(Debug, Clone, Copy)]
pub enum Expired {
    Events,
    /// Those that are in no trail.
    FeedEvents,
    AnonymousMakers,
    MovedLinks,
}

/// One process's numbered batch of clicks.
#[derive(Debug)]
pub struct ClickBatch {
    pub writer: String,
    pub number: i64,
    pub parcels: Vec<PackedParcel>,
}

#[derive(Debug)]
pub struct PackedParcel {
    pub backlog: Backlog,
    pub shard: i64,
    pub json: String,
}

/// Which clicks to add up.
#[derive(Debug, Clone)]
pub struct ClickQuery {
    pub selection: Selection,
    pub quarters: std::ops::Range<i64>,
    pub filter: ClickFilter,
}

/// Whose clicks to add up.
#[derive(Debug, Clone)]
pub enum Selection {
    Link(LinkId),
    /// The links in `scope` that carry `tag`, if one is given.
    Links {
        scope: Scope,
        tag: Option<String>,
    },
}

pub struct SignedIn {
    pub user: User,
    /// Whether this login has made them.
    pub is_new: bool,
}
