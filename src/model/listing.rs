//! Which links to list, in what order, and from where on.
//!
//! Pages are cut by position in the order, not by offset, so the last is as quick as the first
//! and a link made meanwhile shifts nothing.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantNames};

use super::search::Search;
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

#[derive(Debug, Clone)]
pub struct Listing {
    pub search: Search,
    pub tag: Option<String>,
    /// The deleted links that can be restored, in place of the live ones.
    pub deleted: bool,
    pub sort: Sort,
    pub after: Option<Cursor>,
    pub limit: u16,
}

/// The sorted value and row number of the last link on a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
