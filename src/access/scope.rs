//! Whose links an actor's lists, reports, exports and bulk edits cover.

use super::actor::Actor;
use super::permission::Permission;
use crate::error::Result;
use crate::model::owner::OwnerId;
use crate::model::team::TeamRole;

/// Whose links a list, a report or an export covers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    Everyone,
    Owner(OwnerId),
}

impl Scope {
    /// `None` for everyone.
    pub fn owner(self) -> Option<OwnerId> {
        match self {
            Self::Everyone => None,
            Self::Owner(owner) => Some(owner),
        }
    }

    pub fn covers(self, owner: OwnerId) -> bool {
        self == Self::Everyone || self == Self::Owner(owner)
    }
}

impl Actor {
    /// Whether they may add to and change the links in their scope.
    pub fn edits_in_scope(&self) -> bool {
        self.has_role_with(self.owner(), TeamRole::Editor)
    }

    /// The links that this actor lists.
    pub fn scope(&self) -> Result<Scope> {
        self.require(Permission::ReadLinks)?;
        // A team's token stays valid when its user, who is no member, stops being an admin.
        self.require_role_with(self.owner(), TeamRole::Viewer)?;
        Ok(self.chosen_scope())
    }

    /// The same links, for an edit of all that match.
    pub fn scope_to_edit(&self) -> Result<Scope> {
        self.require(Permission::EditLinks)?;
        self.require_role_with(self.owner(), TeamRole::Editor)?;
        Ok(self.chosen_scope())
    }

    fn chosen_scope(&self) -> Scope {
        if self.focus().is_none() && self.may(Permission::ReachAllLinks) {
            Scope::Everyone
        } else {
            Scope::Owner(self.owner())
        }
    }
}
