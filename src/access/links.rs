//! Who may see, make, change and move one link, and the proofs of it.

use std::ops::Deref;
use std::sync::Arc;

use super::actor::Actor;
use super::permission::Permission;
use crate::error::{Error, Result};
use crate::model::event::Author;
use crate::model::link::draft::LinkDraft;
use crate::model::link::edit::Edit;
use crate::model::link::{Link, LinkId, Ownership, ban};
use crate::model::owner::OwnerId;
use crate::model::site::{DomainId, Site};
use crate::model::team::TeamRole;

impl Actor {
    /// `None` for a link that the actor is not to know of. Answer as if it did not exist.
    pub fn readable(&self, link: Link) -> Option<ReadableLink> {
        let is_readable = self.may(Permission::ReadLinks) && self.sees_links_of(link.owner);
        is_readable.then_some(ReadableLink(link))
    }

    /// For a create, which is answered with its link even without the right to read.
    pub fn may_be_answered_with(&self, link: &Link) -> bool {
        self.sees_links_of(link.owner) || (self.is_anonymous() && link.owner == OwnerId::NOBODY)
    }

    pub fn editable(&self, link: Link) -> Result<EditableLink> {
        self.editable_id(link.ownership())?;
        Ok(EditableLink(ReadableLink(link)))
    }

    /// The same for one of many links, which are not all read at once.
    pub fn editable_id(&self, link: Ownership) -> Result<EditableId> {
        self.require(Permission::EditLinks)?;
        self.require_role_with(link.owner, TeamRole::Editor)?;
        if link.is_banned && !self.may(Permission::BanLinks) {
            return Err(ban::only_for_admins());
        }
        Ok(EditableId(link))
    }

    /// What some edits take, beyond the right to change a link of `owner`. A move into a team takes
    /// an editor, and a move out of one its owner.
    pub fn require_edit(&self, edit: &Edit, owner: OwnerId) -> Result<()> {
        if let Edit::Ban(_) | Edit::Unban = edit {
            self.require(Permission::BanLinks)?;
        }
        if let Some(to) = edit.new_owner().filter(|to| *to != owner) {
            self.require_role_with(to, TeamRole::Editor)?;
            self.require_role_with(owner, TeamRole::Owner)?;
        }
        Ok(())
    }

    pub fn may_use_domain(&self, site: &Site, domain: DomainId, owner: OwnerId) -> bool {
        self.may(Permission::ReachAllLinks) || site.require_open_to(domain, owner).is_ok()
    }

    pub fn require_domains_of(&self, draft: &LinkDraft, site: &Site) -> Result<()> {
        if self.may(Permission::ReachAllLinks) {
            return Ok(());
        }
        let mut domains = draft.claims.iter().map(|claim| claim.domain).chain([draft.domain]);
        domains.try_for_each(|domain| site.require_open_to(domain, draft.owner))
    }

    pub fn as_editor(&self, site: Arc<Site>) -> Editor {
        Editor {
            author: self.author(),
            site,
            overrides_bans: self.may(Permission::BanLinks),
            uses_any_domain: self.may(Permission::ReachAllLinks),
        }
    }
}

/// Who makes an edit, for the checks that need the link as the store has it under its lock.
#[derive(Debug, Clone)]
pub struct Editor {
    pub author: Author,
    pub site: Arc<Site>,
    overrides_bans: bool,
    uses_any_domain: bool,
}

impl Editor {
    /// `link` may have been moved or banned since `proof` was made.
    pub fn require_still_editable(&self, link: &Link, proof: EditableId) -> Result<()> {
        if link.owner != proof.owner() {
            return Err(Error::conflict("This link has just moved to another owner."));
        }
        if link.is_banned() && !self.overrides_bans { Err(ban::only_for_admins()) } else { Ok(()) }
    }

    /// A link may stay on a domain that was reserved after it came, but gains no key there.
    pub fn require_domains(&self, old: &Link, new: &Link) -> Result<()> {
        if self.uses_any_domain {
            return Ok(());
        }
        let gained =
            new.claims.iter().filter(|claim| !claim.retired && !old.claims.contains(claim));
        for claim in gained {
            self.site.require_open_to(claim.domain, new.owner)?;
        }
        if new.domain != old.domain {
            self.site.require_open_to(new.domain, new.owner)?;
        }
        if new.owner == old.owner {
            return Ok(());
        }
        // A key that was left on an earlier domain still works, and would change hands too.
        for claim in new.claims.iter().filter(|claim| !claim.retired) {
            if self.site.require_open_to(claim.domain, old.owner).is_ok() {
                self.site.require_open_to(claim.domain, new.owner)?;
            }
        }
        Ok(())
    }
}

/// A link, with proof that its reader may see it, its history and its clicks.
#[derive(Debug)]
pub struct ReadableLink(Link);

/// A link, with proof that its reader may also change it.
#[derive(Debug)]
pub struct EditableLink(ReadableLink);

/// A link's row number, with the same proof. It holds while the link has this owner.
#[derive(Debug, Clone, Copy)]
pub struct EditableId(Ownership);

impl EditableId {
    pub fn id(self) -> LinkId {
        self.0.id
    }

    pub fn owner(self) -> OwnerId {
        self.0.owner
    }
}

impl EditableLink {
    pub fn proof(&self) -> EditableId {
        EditableId(self.ownership())
    }
}

impl Deref for ReadableLink {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.0
    }
}

impl Deref for EditableLink {
    type Target = ReadableLink;

    fn deref(&self) -> &ReadableLink {
        &self.0
    }
}
