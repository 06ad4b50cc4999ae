//! The entries of the change log, and what a poll of it gives.

use crate::model::account::User;
use crate::model::credential::Credential;
use crate::model::link::address::Address;
use crate::model::site::Site;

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
