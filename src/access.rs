//! Who may do what. It is decided here and nowhere else.
//!
//! A service asks in one of three ways: for a `Permission`, for the `Scope` of links that an actor
//! sees, or for proof that one link is theirs to read or to edit.

use std::ops::Deref;

use crate::error::{Code, Error, Result};
use crate::model::account::{User, UserId};
use crate::model::import::ImportRecord;
use crate::model::link::draft::LinkDraft;
use crate::model::link::{Link, LinkId};

/// Each role may do all that those before it may.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Role {
    Anonymous,
    User,
    Admin,
    /// Whoever runs the command line, and so holds the database anyway.
    Operator,
}

#[derive(Debug, Clone, Copy)]
pub enum Permission {
    /// Make links while anonymous use is off, and without its rate limit.
    CreateLinksFreely,
    ReadLinks,
    EditLinks,
    ImportLinks,
    ManageOwnTokens,
    /// Reach links whoever owns them.
    ReachAllLinks,
    /// Import a key such as `PROMO.` that looks like another owner's `promo`.
    TakeLookalikeKeys,
    /// Import links for other users, and undo such an import.
    ImportForOthers,
    ManageUsers,
    /// Change domains, blocks and anonymous use.
    ManageSite,
    DrawIds,
    ReadMetrics,
    /// Export and import more than links: users, hashes, domains, counters and the key secret.
    MoveServer,
    /// Change segment tags, and mark the database as restored.
    MaintainIds,
}

impl Permission {
    fn least_role(self) -> Role {
        match self {
            Self::CreateLinksFreely
            | Self::ReadLinks
            | Self::EditLinks
            | Self::ImportLinks
            | Self::ManageOwnTokens => Role::User,
            Self::ReachAllLinks
            | Self::TakeLookalikeKeys
            | Self::ImportForOthers
            | Self::ManageUsers
            | Self::ManageSite
            | Self::DrawIds
            | Self::ReadMetrics => Role::Admin,
            Self::MoveServer | Self::MaintainIds => Role::Operator,
        }
    }
}

/// Whose links a list, a report or an export covers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    Everyone,
    Owner(UserId),
}

impl Scope {
    pub fn covers(self, owner: UserId) -> bool {
        self == Self::Everyone || self == Self::Owner(owner)
    }
}

/// On whose behalf a service is called.
#[derive(Debug, Clone, Copy)]
pub struct Actor {
    id: UserId,
    role: Role,
}

impl Actor {
    pub const ANONYMOUS: Self = Self { id: UserId::NOBODY, role: Role::Anonymous };
    pub const OPERATOR: Self = Self { id: UserId::NOBODY, role: Role::Operator };

    pub fn of(user: &User) -> Self {
        Self { id: user.id, role: if user.admin { Role::Admin } else { Role::User } }
    }

    /// The owner of what this actor makes.
    pub fn id(self) -> UserId {
        self.id
    }

    pub fn may(self, permission: Permission) -> bool {
        self.role >= permission.least_role()
    }

    pub fn require(self, permission: Permission) -> Result<()> {
        if self.may(permission) {
            return Ok(());
        }
        Err(match (self.role, permission.least_role()) {
            (_, Role::Operator) => {
                Error::new(Code::Forbidden, "Only the command line can do this.")
            }
            (Role::Anonymous, Role::Admin) => {
                Error::new(Code::Unauthorized, "This needs an admin's login or API token.")
            }
            (Role::Anonymous, _) => Error::new(
                Code::Unauthorized,
                "This needs a login, or an API token in “Authorization: Bearer …”.",
            ),
            _ => Error::new(Code::Forbidden, "Only an admin can do this."),
        })
    }

    /// The links that this actor sees.
    pub fn scope(self) -> Result<Scope> {
        self.require(Permission::ReadLinks)?;
        Ok(if self.may(Permission::ReachAllLinks) {
            Scope::Everyone
        } else {
            Scope::Owner(self.id)
        })
    }

    /// Whether this actor sees the links of `owner`.
    pub fn sees_links_of(self, owner: UserId) -> bool {
        self.scope().is_ok_and(|scope| scope.covers(owner))
    }

    /// `None` for a link that the actor is not to know of. Answer as if it did not exist.
    pub fn readable(self, link: Link) -> Option<ReadableLink> {
        self.sees_links_of(link.owner).then_some(ReadableLink(link))
    }

    pub fn editable(self, link: ReadableLink) -> Result<EditableLink> {
        // The link may have been read by another actor.
        self.editable_id(link.id, link.owner)?;
        Ok(EditableLink(link))
    }

    /// The same for one of many links, which are not all read at once.
    pub fn editable_id(self, id: LinkId, owner: UserId) -> Result<EditableId> {
        self.require(Permission::EditLinks)?;
        if owner != self.id {
            self.require(Permission::ReachAllLinks)?;
        }
        Ok(EditableId(id))
    }

    /// A ready-made password hash comes in only when a whole server moves.
    pub fn require_importable(self, link: &LinkDraft) -> Result<()> {
        self.require(if link.options.password_hash.is_some() {
            Permission::MoveServer
        } else if link.owner != self.id {
            Permission::ImportForOthers
        } else {
            Permission::ImportLinks
        })
    }

    /// Who gets an imported link that its file, or an option, would give to `named`.
    pub fn owner_of_import(self, named: Option<UserId>) -> UserId {
        named.filter(|_| self.may(Permission::ImportForOthers)).unwrap_or(self.id)
    }

    /// A user sees the imports that they ran, and an admin all.
    pub fn sees_import(self, import: &ImportRecord) -> bool {
        self.sees_links_of(import.user)
    }

    /// Whoever ran an import as an admin may have lost that role since.
    pub fn require_undoable(self, import: &ImportRecord) -> Result<()> {
        let is_own = import.user == self.id && !import.has_links_of_others;
        self.require(if is_own { Permission::ImportLinks } else { Permission::ImportForOthers })
    }
}

/// A link, with proof that its reader may see it, its history and its clicks.
#[derive(Debug)]
pub struct ReadableLink(Link);

/// A link, with proof that its reader may also change it.
#[derive(Debug)]
pub struct EditableLink(ReadableLink);

/// A link's row number, with the same proof.
#[derive(Debug, Clone, Copy)]
pub struct EditableId(LinkId);

impl EditableId {
    pub fn id(self) -> LinkId {
        self.0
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

#[cfg(test)]
mod tests {
    use super::*;

    const USER: Actor = Actor { id: UserId(1), role: Role::User };
    const ADMIN: Actor = Actor { id: UserId(2), role: Role::Admin };

    #[test]
    fn a_user_sees_their_own_links_an_admin_all_and_a_stranger_none() {
        let owners = [UserId::NOBODY, UserId(1), UserId(2)];
        let seen = |actor: Actor| owners.map(|owner| actor.sees_links_of(owner));
        assert_eq!(seen(Actor::ANONYMOUS), [false, false, false]);
        assert_eq!(seen(USER), [false, true, false]);
        assert_eq!(seen(ADMIN), [true, true, true]);
        assert_eq!(seen(Actor::OPERATOR), [true, true, true]);
    }

    #[test]
    fn a_user_imports_only_for_themselves() {
        let named = Some(UserId(9));
        assert_eq!(USER.owner_of_import(named), UserId(1));
        assert_eq!(ADMIN.owner_of_import(named), UserId(9));
        assert_eq!(ADMIN.owner_of_import(None), UserId(2));
        assert_eq!(Actor::OPERATOR.owner_of_import(named), UserId(9));
        assert_eq!(Actor::OPERATOR.owner_of_import(None), UserId::NOBODY);
    }
}
