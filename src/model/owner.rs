//! Who owns a link, and who made it.

use std::fmt;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::account::{User, UserId};

/// A user or a team. The two are numbered from one sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OwnerId(pub i64);

impl OwnerId {
    /// The owner of anonymous links. A value, not NULL, so that unique indexes hold.
    pub const NOBODY: Self = Self(0);
}

impl From<UserId> for OwnerId {
    fn from(user: UserId) -> Self {
        Self(user.0)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Owner {
    pub id: OwnerId,
    pub name: String,
    pub is_team: bool,
}

impl Owner {
    pub fn user(id: UserId, name: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), is_team: false }
    }

    pub fn team(id: OwnerId, name: impl Into<String>) -> Self {
        Self { id, name: name.into(), is_team: true }
    }
}

impl User {
    pub fn as_owner(&self) -> Owner {
        Owner::user(self.id, &self.name)
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_team { "the team " } else { "" }, self.name)
    }
}

/// A keyed hash of a visitor's address. It is above zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pseudonym(pub i64);

impl Pseudonym {
    /// No user's name starts like this.
    const MARK: char = '~';

    pub fn parse(text: &str) -> Option<Self> {
        let number = i64::from_str_radix(text.strip_prefix(Self::MARK)?, 16).ok()?;
        (number > 0).then_some(Self(number))
    }

    /// Enough of it for a person to tell makers apart.
    pub fn brief(self) -> String {
        format!("{:06x}", self.0 & 0xff_ffff)
    }
}

impl fmt::Display for Pseudonym {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:x}", Self::MARK, self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Maker {
    /// The command line, or an anonymous maker who has been forgotten.
    Unknown,
    User(UserId),
    Anonymous(Pseudonym),
}

impl Maker {
    /// For a link that its owner made. A team makes none.
    pub fn same_as(owner: OwnerId) -> Self {
        if owner == OwnerId::NOBODY { Self::Unknown } else { Self::User(UserId(owner.0)) }
    }

    pub fn user(self) -> Option<UserId> {
        match self {
            Self::User(user) => Some(user),
            Self::Unknown | Self::Anonymous(_) => None,
        }
    }
}

/// Some users and teams, by their ids.
#[derive(Debug, Clone, Default)]
pub struct OwnerNames(HashMap<OwnerId, Owner>);

impl OwnerNames {
    pub fn get(&self, id: OwnerId) -> Option<&Owner> {
        self.0.get(&id)
    }

    pub fn user(&self, id: OwnerId) -> Option<&str> {
        self.get(id).filter(|owner| !owner.is_team).map(|user| user.name.as_str())
    }

    pub fn team(&self, id: OwnerId) -> Option<&str> {
        self.get(id).filter(|owner| owner.is_team).map(|team| team.name.as_str())
    }

    pub fn maker(&self, maker: Maker) -> Option<&str> {
        self.user(maker.user()?.into())
    }
}

impl Extend<Owner> for OwnerNames {
    fn extend<Owners: IntoIterator<Item = Owner>>(&mut self, owners: Owners) {
        self.0.extend(owners.into_iter().map(|owner| (owner.id, owner)));
    }
}

impl FromIterator<Owner> for OwnerNames {
    fn from_iter<Owners: IntoIterator<Item = Owner>>(owners: Owners) -> Self {
        let mut names = Self::default();
        names.extend(owners);
        names
    }
}
