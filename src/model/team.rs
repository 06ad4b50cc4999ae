//! Teams and their members.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, VariantArray, VariantNames};

use super::account::UserId;
use super::owner::{Owner, OwnerId};

#[derive(Debug, Clone)]
pub struct Team {
    pub id: OwnerId,
    pub name: String,
    pub created_at: Timestamp,
}

impl Team {
    pub fn as_owner(&self) -> Owner {
        Owner::team(self.id, &self.name)
    }
}

/// Each may do all that those before it may. The names are stored.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    PartialOrd,
    Serialize,
    Deserialize,
    Display,
    EnumMessage,
    EnumString,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TeamRole {
    #[strum(message = "Reads the team's links and stats.")]
    Viewer,
    #[strum(message = "Also makes, changes and imports links.")]
    Editor,
    #[strum(message = "Also manages members, and moves links out.")]
    Owner,
}

impl TeamRole {
    pub fn about(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }

    pub fn with_article(self) -> String {
        format!("{} {self}", if self == Self::Viewer { "a" } else { "an" })
    }
}

/// A team, as one of its members has it.
#[derive(Debug, Clone)]
pub struct Membership {
    pub team: Owner,
    pub role: TeamRole,
}

/// A user, as one of their teams has them.
#[derive(Debug, Clone)]
pub struct Member {
    pub user: UserId,
    pub name: String,
    pub role: TeamRole,
    pub disabled: bool,
}
