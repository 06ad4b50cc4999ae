//! Who may share stats, and what a share opens to whoever has its address.

use super::actor::Actor;
use super::permission::Permission;
use crate::error::Result;
use crate::model::link::Link;
use crate::model::owner::OwnerId;
use crate::model::share::{Share, ShareSubject};
use crate::model::team::TeamRole;

impl Actor {
    /// An address shows stats, so a token that cannot read those cannot make one.
    pub fn require_may_share(&self, owner: OwnerId) -> Result<()> {
        self.require_may_end_share(owner)?;
        self.require(Permission::ReadLinks)
    }

    pub fn require_may_end_share(&self, owner: OwnerId) -> Result<()> {
        self.require(Permission::EditLinks)?;
        self.require_role_with(owner, TeamRole::Editor)
    }

    /// A viewer does not, since they could go on using a share's address after leaving the team.
    pub fn sees_shares_of(&self, owner: OwnerId) -> bool {
        self.may(Permission::ReadLinks) && self.has_role_with(owner, TeamRole::Editor)
    }

    /// Called on the share's maker as they are now. `link` is the shared one, if it is about a link.
    pub fn open_share(&self, share: Share, link: Option<Link>) -> Option<OpenShare> {
        let owner = share.terms.owner;
        let is_shown =
            |link: &Link| link.owner == owner && link.deleted_at.is_none() && !link.is_banned();
        let has_subject = match share.terms.subject {
            ShareSubject::Link(_) => link.as_ref().is_some_and(is_shown),
            ShareSubject::Tag(_) => true,
        };
        (has_subject && self.require_may_share(owner).is_ok()).then_some(OpenShare { share, link })
    }
}

/// A share, with proof that it still holds.
pub struct OpenShare {
    share: Share,
    link: Option<Link>,
}

impl OpenShare {
    pub fn share(&self) -> &Share {
        &self.share
    }

    pub fn link(&self) -> Option<&Link> {
        self.link.as_ref()
    }
}
