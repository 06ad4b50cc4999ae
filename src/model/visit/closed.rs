//! Why a link turns a visitor away, and how that is worded for owners and for visitors.

use crate::error::{Code, Error};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Closed {
    Banned,
    Deleted,
    Blocked,
    Disabled,
    Expired,
    NotStarted,
    /// Only SQL counts a cap's clicks, so `decide` gives `Gate::ClickCap` until it is told.
    UsedUp,
    /// The link is open, but the rest of this visit's path cannot be forwarded.
    BadPath,
}

impl Closed {
    /// Whether a fallback stands in for the link. It never does for one that was stopped.
    pub fn falls_back(self) -> bool {
        matches!(self, Self::NotStarted | Self::Expired | Self::UsedUp)
    }

    /// For a badge.
    pub fn label(self) -> &'static str {
        match self {
            Self::Banned => "Banned",
            Self::Deleted => "Deleted",
            Self::Blocked => "Blocked",
            Self::Disabled => "Disabled",
            Self::Expired => "Expired",
            Self::NotStarted => "Scheduled",
            Self::UsedUp => "Used up",
            Self::BadPath => "Bad path",
        }
    }

    /// For an owner, after "because" or "but".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Banned => "an admin has banned it",
            Self::Deleted => "it is deleted",
            Self::Blocked => "a host that it leads to is blocked",
            Self::Disabled => "it is disabled",
            Self::Expired => "it has expired",
            Self::NotStarted => "it opens later",
            Self::UsedUp => "it is used up",
            Self::BadPath => "it cannot forward this path",
        }
    }
}

impl From<Closed> for Error {
    fn from(why: Closed) -> Self {
        match why {
            Closed::Banned => {
                Self::new(Code::Banned, "The admins of this site have taken this link down.")
            }
            Closed::Deleted => {
                Self::new(Code::Deleted, "This link was deleted and no longer leads anywhere.")
            }
            Closed::Blocked => {
                Self::new(Code::Blocked, "This link led to a site that is blocked here.")
            }
            Closed::Disabled => Self::new(Code::Disabled, "This link has been turned off."),
            Closed::Expired => {
                Self::new(Code::Expired, "This link was only open for a time, which is over.")
            }
            Closed::NotStarted => {
                Self::new(Code::NotStarted, "This link opens later. Please come back then.")
            }
            Closed::UsedUp => Self::new(
                Code::UsedUp,
                "This link could be opened a set number of times, and has been.",
            ),
            Closed::BadPath => Self::not_found(
                "This link cannot pass that path on: it is too long, or has “..” as a part.",
            ),
        }
    }
}
