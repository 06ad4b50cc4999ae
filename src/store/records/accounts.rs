//! Changes to users and teams, and the outcome of a sign-on.

use crate::model::account::{User, UserId};
use crate::model::owner::Owner;
use crate::model::team::TeamRole;

#[derive(Debug, Clone)]
pub enum UserChange {
    Password(String),
    Disabled(bool),
    /// Disables them, for this reason.
    Banned(String),
    Admin(bool),
}

#[derive(Debug, Clone)]
pub struct MemberChange {
    pub team: Owner,
    pub user: UserId,
    /// `None` removes them.
    pub role: Option<TeamRole>,
    /// The member who asks for it. `None` for an admin, who may also leave a team without an owner.
    pub asked_by: Option<UserId>,
}

pub struct SignedIn {
    pub user: User,
    /// Whether this login has made them.
    pub is_new: bool,
}
