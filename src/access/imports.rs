//! Who may import what, for whom, and undo it.

use super::actor::Actor;
use super::permission::Permission;
use crate::error::Result;
use crate::model::import::ImportRecord;
use crate::model::link::draft::LinkDraft;
use crate::model::owner::OwnerId;
use crate::model::site::Site;
use crate::model::team::TeamRole;

impl Actor {
    pub fn require_may_import(&self) -> Result<()> {
        self.require(Permission::ImportLinks)?;
        self.require_role_with(self.owner(), TeamRole::Editor)
    }

    /// A ready-made password hash comes in only when a whole server moves.
    pub fn require_importable(&self, link: &LinkDraft, site: &Site) -> Result<()> {
        self.require(if link.options.password_hash.is_some() {
            Permission::MoveServer
        } else if link.options.ban.is_some() {
            Permission::BanLinks
        } else if link.owner != self.owner() {
            Permission::ImportForOthers
        } else {
            Permission::ImportLinks
        })?;
        self.require_domains_of(link, site)
    }

    /// Whether an imported link goes to the owner that its file names. Not if the import is for
    /// one user or team.
    pub fn imports_for_named_owners(&self) -> bool {
        self.focus().is_none() && self.may(Permission::ImportForOthers)
    }

    /// Who gets an imported link that its file, or an option, would give to `named`.
    pub fn owner_of_import(&self, named: Option<OwnerId>) -> OwnerId {
        named.filter(|_| self.imports_for_named_owners()).unwrap_or(self.owner())
    }

    pub fn sees_import(&self, import: &ImportRecord) -> bool {
        self.sees_links_of(import.owner)
    }

    /// Whoever ran an import as an admin or an editor may have lost that role since.
    pub fn require_undoable(&self, import: &ImportRecord) -> Result<()> {
        self.require(if import.has_links_of_others {
            Permission::ImportForOthers
        } else {
            Permission::ImportLinks
        })?;
        self.require_role_with(import.owner, TeamRole::Editor)
    }
}
