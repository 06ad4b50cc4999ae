//! Reading all of a caller's links, a page at a time.

use super::Links;
use crate::access::{Actor, Permission};
use crate::error::Result;
use crate::model::link::LinkId;
pub use crate::store::records::ExportedLink;

impl Links {
    /// The next links by row number, deleted ones included. Their past is empty unless asked for.
    pub async fn export_page(
        &self,
        actor: &Actor,
        after: Option<LinkId>,
        with_past: bool,
    ) -> Result<Vec<ExportedLink>> {
        self.require_rights_kept(actor, actor.owner()).await?;
        self.store.links_after(after, actor.scope()?, with_past).await
    }

    /// Whether any of those links has what the first release could not import.
    pub async fn has_newer_links(&self, actor: &Actor) -> Result<bool> {
        self.store.has_newer_links(actor.scope()?).await
    }

    /// Whether the database has any link at all.
    pub async fn has_any_link(&self, actor: &Actor) -> Result<bool> {
        actor.require(Permission::MoveServer)?;
        self.store.has_links().await
    }
}
