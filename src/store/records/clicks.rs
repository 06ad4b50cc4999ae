//! Clicks to store, to charge against a cap, and to add up.

use std::ops::Range;
use std::time::Instant;

use crate::access::Scope;
use crate::model::clicks::filter::ClickFilter;
use crate::model::clicks::parcel::Backlog;
use crate::model::link::LinkId;
use crate::model::repeat::ReceiptId;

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

/// Which clicks to add up.
#[derive(Debug, Clone)]
pub struct ClickQuery {
    pub selection: Selection,
    pub quarters: Range<i64>,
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
