//! The tags on the links that someone sees.

use super::Links;
use crate::access::Actor;
use crate::error::Result;
use crate::model::text::fold;

impl Links {
    pub async fn tags(&self, actor: &Actor) -> Result<Vec<String>> {
        self.store.tags(actor.scope()?).await
    }

    /// Each with its number of links, deleted ones included.
    pub async fn counted_tags(&self, actor: &Actor) -> Result<Vec<(String, i64)>> {
        self.store.counted_tags(actor.scope()?).await
    }

    /// Gives each of `typed` the spelling of a tag in use that differs from it only by case. Not so
    /// if that tag is among `held`, since then the user is correcting it.
    pub async fn spell_as_in_use(
        &self,
        actor: &Actor,
        typed: &mut [String],
        held: &[String],
    ) -> Result<()> {
        if typed.iter().all(|tag| held.contains(tag)) {
            return Ok(());
        }
        let in_use = self.tags(actor).await?;
        for tag in typed.iter_mut().filter(|tag| !in_use.contains(tag) && !held.contains(tag)) {
            let folded = fold(tag);
            let same = in_use.iter().find(|known| fold(known) == folded && !held.contains(known));
            if let Some(known) = same {
                tag.clone_from(known);
            }
        }
        Ok(())
    }
}
