//! Which links to list, in what order, and from where on.
//!
//! Pages are cut by position in the order, not by offset, so the last is as quick as the first
//! and a link made meanwhile shifts nothing.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantNames};

use super::account::UserId;
use super::link::LinkId;
use super::link::target::Target;
use super::owner::Maker;
use super::search::Search;
use super::site::DomainId;
use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Display, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Sort {
    #[default]
    Newest,
    Oldest,
    Clicks,
}

/// The orders of the YOURLS API, which pages by offset.
#[derive(Debug, Clone, Copy)]
pub enum Ranking {
    MostClicks,
    FewestClicks,
    Newest,
    Random,
}

/// What a visit to a link comes to, as far as a list can ask for it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Display, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Active,
    Scheduled,
    Expired,
    UsedUp,
    Disabled,
    Banned,
    Deleted,
}

/// Whether live links are meant, or deleted ones that can be restored.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Presence {
    #[default]
    Live,
    Deleted,
    Either,
}

/// What a link has to meet. The default is every live link.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub presence: Presence,
    pub search: Search,
    pub tag: Option<String>,
    pub state: Option<State>,
    pub domain: Option<DomainId>,
    /// A host name, which covers its subdomains and every port.
    pub target_host: Option<String>,
    pub target: Option<Target>,
    pub external_id: Option<String>,
    pub target_prefix: Option<String>,
    pub maker: Option<Maker>,
    pub owned_or_made_by: Option<UserId>,
    pub among: Option<Vec<LinkId>>,
    /// Leaves out the links that were made after this one.
    pub through: Option<LinkId>,
}

impl Filter {
    pub fn live_or_deleted() -> Self {
        Self { presence: Presence::Either, ..Self::default() }
    }

    /// All that a ban on `user` covers.
    pub fn owned_or_made_by(user: UserId) -> Self {
        Self { owned_or_made_by: Some(user), ..Self::live_or_deleted() }
    }

    /// These links, whether or not they are deleted.
    pub fn among(ids: Vec<LinkId>) -> Self {
        Self { among: Some(ids), ..Self::live_or_deleted() }
    }
}

#[derive(Debug, Clone)]
pub struct Listing {
    pub filter: Filter,
    pub sort: Sort,
    /// Whether it runs against its order, as for the page before.
    pub is_backwards: bool,
    pub after: Option<Cursor>,
    pub limit: u16,
}

impl Listing {
    pub fn first(filter: Filter, sort: Sort, limit: u16) -> Self {
        Self { filter, sort, is_backwards: false, after: None, limit }
    }
}

/// The sorted value and row number of a link at the edge of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub value: i64,
    pub id: i64,
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let parts = text.split_once('_');
        let cursor = parts.and_then(|(value, id)| {
            Some(Self { value: value.parse().ok()?, id: id.parse().ok()? })
        });
        cursor.ok_or_else(|| {
            Error::invalid("cursor", "The cursor has to be a next_cursor from an earlier answer.")
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.value, self.id)
    }
}
