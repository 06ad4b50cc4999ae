//! What the operator does to the counters and the key secret: tags, restores and moves.

use jiff::Timestamp;

use super::Ids;
use super::segment::parse_tag;
use crate::access::{Actor, Permission};
use crate::error::Result;
use crate::model::id::{Counters, SegmentTag};
use crate::model::text;
use crate::secret;

const MAX_DESCRIPTION_CHARS: usize = 256;

impl Ids {
    /// Makes `tag` if it is new, and changes what is given.
    pub async fn set_segment(
        &self,
        actor: &Actor,
        tag: &str,
        step: Option<i64>,
        description: Option<&str>,
    ) -> Result<SegmentTag> {
        actor.require(Permission::MaintainIds)?;
        let check = |typed| {
            let line = text::line(typed, "description", "A description", MAX_DESCRIPTION_CHARS);
            line.map(Option::unwrap_or_default)
        };
        let description = description.map(check).transpose()?;
        self.store.set_segment(parse_tag(tag)?, step, description).await
    }

    /// Moves the counters past whatever a restore has lost, and disowns all that Redis holds.
    pub async fn mark_restored(&self, actor: &Actor) -> Result<()> {
        actor.require(Permission::MaintainIds)?;
        self.store.mark_restored(secret::random(), Timestamp::now()).await
    }

    pub async fn counters(&self, actor: &Actor) -> Result<Counters> {
        actor.require(Permission::MoveServer)?;
        self.store.counters().await
    }

    /// Brings each counter up to another database's, where that is further on.
    pub async fn raise_counters(&self, actor: &Actor, counters: Counters) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.store.raise_counters(counters).await
    }

    /// The secret that scrambles keys.
    pub async fn key_secret(&self, actor: &Actor) -> Result<Option<String>> {
        actor.require(Permission::MoveServer)?;
        Ok(self.store.find_install().await?.map(|install| install.key_secret))
    }

    /// Takes over another database's secret if there are no links yet. Says whether it now holds.
    pub async fn adopt_key_secret(&self, actor: &Actor, secret: String) -> Result<bool> {
        actor.require(Permission::MoveServer)?;
        self.store.adopt_key_secret(secret).await
    }
}
