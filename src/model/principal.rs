//! All that is known of a caller once they have proved who they are.

use std::sync::Arc;

use super::account::User;
use super::credential::Credential;
use super::owner::Owner;
use super::team::Membership;

#[derive(Debug)]
pub struct Principal {
    pub user: Arc<User>,
    /// In alphabetical order.
    pub memberships: Vec<Membership>,
    /// The session or token that they came with. `None` for a password.
    pub credential: Option<Credential>,
    /// The team that their token is limited to.
    pub token_team: Option<Owner>,
}
