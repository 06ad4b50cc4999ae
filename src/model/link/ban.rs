//! An admin's ban on a link.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::model::text;

const MAX_REASON_CHARS: usize = 500;

/// It is stored with the link's options, and is part of the export format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ban {
    pub reason: String,
    pub at: Timestamp,
    /// A ban disables its link, so that a release which knows no bans keeps it closed. Lifting the
    /// ban brings this back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_disabled: bool,
}

pub fn parse_reason(typed: &str) -> Result<String> {
    text::line(typed, "reason", "A reason", MAX_REASON_CHARS)?
        .ok_or(Error::invalid("reason", "Give a reason for the ban. The link's owner sees it."))
}

pub fn only_for_admins() -> Error {
    Error::new(Code::Forbidden, "An admin has banned this link, so only an admin can change it.")
}
