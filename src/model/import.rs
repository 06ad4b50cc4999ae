//! The record of an import, and where in its file a row stands.

use std::fmt;

use jiff::Timestamp;
use serde::Deserialize;

use super::account::UserId;
use super::owner::OwnerId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct ImportId(pub i64);

impl fmt::Display for ImportId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone)]
pub struct ImportRecord {
    pub id: ImportId,
    /// `NOBODY` for the command line.
    pub user: UserId,
    /// The user or team that it was run for.
    pub owner: OwnerId,
    pub file_name: String,
    pub started_at: Timestamp,
    pub state: ImportState,
    pub created: i64,
    /// This and `refused` are known once the import has finished.
    pub present: i64,
    pub refused: i64,
    /// The links that an undo has removed.
    pub removed: i64,
    pub has_ownerless_links: bool,
    /// Whether some of its links belong to someone other than `owner`.
    pub has_links_of_others: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ImportState {
    /// Still running, or stopped part-way.
    Unfinished,
    Finished,
    #[strum(to_string = "partly undone")]
    PartlyUndone,
    Undone,
}

impl ImportRecord {
    pub fn can_be_undone(&self) -> bool {
        self.created > 0 && self.state != ImportState::Undone
    }

    /// As in "2 imported, 1 already here, 0 refused".
    pub fn counts(&self) -> String {
        let Self { created, present, refused, removed, .. } = self;
        let mut counts = format!("{created} imported");
        if self.state == ImportState::Finished || present + refused > 0 {
            counts += &format!(", {present} already here, {refused} refused");
        }
        if matches!(self.state, ImportState::PartlyUndone | ImportState::Undone) {
            counts += &format!(", {removed} removed");
        }
        counts
    }

    /// Once it is undone: the links that stayed because someone had edited them.
    pub fn kept(&self) -> i64 {
        self.created - self.removed
    }
}

/// Where a row starts in its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u64,
    /// From 1. Only JSON can have several rows in a line.
    pub item: u64,
}

impl Position {
    pub fn line(line: u64) -> Self {
        Self { line, item: 1 }
    }
}

/// What follows the word "line" in a message.
impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.item {
            1 => write!(f, "{}", self.line),
            item => write!(f, "{}, item {item}", self.line),
        }
    }
}
