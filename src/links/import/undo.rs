//! The record of past imports, and undoing one.

use tokio::time::Instant;

use super::pace::Pace;
use crate::access::Actor;
use crate::error::{Error, Result};
use crate::links::Links;
use crate::model::import::{ImportId, ImportRecord, ImportState};

/// An undo under way. It may be dropped after any step, and begun again later.
pub struct Undo<'a> {
    links: &'a Links,
    actor: Actor,
    pace: Pace,
    pub record: ImportRecord,
}

impl Links {
    /// Newest first.
    pub async fn imports(
        &self,
        actor: &Actor,
        before: Option<ImportId>,
        limit: u16,
    ) -> Result<Vec<ImportRecord>> {
        self.store.list_imports(actor.scope()?, before, limit).await
    }

    pub async fn import_record(&self, actor: &Actor, id: ImportId) -> Result<ImportRecord> {
        let record = self.store.import_by_id(id).await?;
        let record = record.filter(|record| actor.sees_import(record));
        record.ok_or_else(|| Error::not_found(format!("There is no import with the ID {id}.")))
    }

    /// `is_command` is as in `ImportMode`.
    pub async fn begin_undo(
        &self,
        actor: &Actor,
        id: ImportId,
        is_command: bool,
    ) -> Result<Undo<'_>> {
        let record = self.import_record(actor, id).await?;
        actor.require_undoable(&record)?;
        self.store.begin_undo(id, actor.author()).await?;
        let pace = Pace::new(&self.store, is_command);
        Ok(Undo { links: self, actor: actor.clone(), pace, record })
    }
}

impl Undo<'_> {
    pub fn is_done(&self) -> bool {
        self.record.state == ImportState::Undone
    }

    /// Removes some more links. They are gone on this node when it returns.
    pub async fn step(&mut self) -> Result<()> {
        let links = self.links;
        links.require_rights_kept(&self.actor, self.record.owner).await?;
        let step = self.pace.write(links.store.undo_step(self.record.id, self.actor.author()));
        self.record = links.as_bulk_edit(step).await?;
        Ok(())
    }

    /// Stops after the first step that ends past `deadline`.
    pub async fn run_until(mut self, deadline: Instant) -> Result<ImportRecord> {
        while !self.is_done() && Instant::now() < deadline {
            self.step().await?;
        }
        Ok(self.record)
    }
}
