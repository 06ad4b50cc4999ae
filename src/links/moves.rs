//! Moving links between users and teams.

use std::time::Duration;

use tokio::time::Instant;

use super::Links;
use crate::access::{Actor, EditableId};
use crate::error::Result;
use crate::model::link::edit::Destination;

/// How long a move waits for its clicks. The upkeep moves what is left.
const CLICKS_PATIENCE: Duration = Duration::from_secs(3);

impl Links {
    /// Those of `links` that are to move: all, or only teams' links if `to` says so.
    pub(super) async fn movable(
        &self,
        actor: &Actor,
        mut links: Vec<EditableId>,
        to: Destination,
    ) -> Result<Vec<EditableId>> {
        if to.is_only_out_of_teams {
            let owners: Vec<_> = links.iter().map(|link| link.owner()).collect();
            let names = self.teams.names(actor, owners).await?;
            links.retain(|link| names.team(link.owner()).is_some());
        }
        Ok(links)
    }

    /// Moves the clicks after their links. The links stay moved even if this fails.
    pub(super) async fn await_moved_clicks(&self) {
        let _ = self.move_clicks(Some(Instant::now() + CLICKS_PATIENCE)).await;
    }

    /// Until all clicks of moved links are in their owners' overviews, or until `deadline`.
    pub async fn move_clicks(&self, deadline: Option<Instant>) -> Result<()> {
        while deadline.is_none_or(|deadline| Instant::now() < deadline)
            && self.store.has_click_moves().await?
        {
            self.store.move_clicks(None).await?;
        }
        Ok(())
    }
}
