//! Finding the links that a caller may change, and changing one. An edit holds on this node when it returns.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use tokio::time::{Instant, sleep};

use super::input::LinkInput;
use super::read::no_such_link;
use super::{Links, MAX_BULK};
use crate::access::{Actor, EditableId, EditableLink, Permission};
use crate::caller::Caller;
use crate::error::{Code, Error, Result, quoted};
use crate::limits::party::Party;
use crate::model::link::address::Address;
use crate::model::link::edit::{Edit, Patch};
use crate::model::link::{Link, LinkId};

const BULK_PATIENCE: Duration = Duration::from_secs(20);

impl Links {
    /// The links behind all of `keys`, each once.
    pub async fn editable_by_keys(
        &self,
        caller: &Caller,
        keys: &[String],
        domain: Option<&str>,
    ) -> Result<Vec<EditableId>> {
        caller.actor.require(Permission::EditLinks)?;
        check_count(keys.len())?;
        let domain = caller.domain(&self.site.peek(), domain)?;
        let addresses = keys.iter().filter_map(|key| Address::typed(domain, key)).collect();
        let holders: HashMap<_, _> = self.store.holders_of(addresses).await?.into_iter().collect();
        let links = self.editable_among(&caller.actor, holders.values().copied().collect()).await?;

        let found: HashSet<_> = links.iter().map(|link| link.id()).collect();
        let is_found = |key| {
            let holder = Address::typed(domain, key).and_then(|address| holders.get(&address));
            holder.is_some_and(|id| found.contains(id))
        };
        if let Some(key) = keys.iter().find(|key| !is_found(key)) {
            return Err(Error::not_found(format!(
                "You have no link with the key {}.",
                quoted(key)
            )));
        }
        Ok(links)
    }

    /// The links behind all of `ids`, each once.
    pub async fn editable_by_ids(
        &self,
        actor: &Actor,
        mut ids: Vec<LinkId>,
    ) -> Result<Vec<EditableId>> {
        actor.require(Permission::EditLinks)?;
        ids.sort();
        ids.dedup();
        let count = ids.len();
        check_count(count)?;
        let links = self.editable_among(actor, ids).await?;
        if links.len() < count {
            return Err(no_such_link());
        }
        Ok(links)
    }

    /// Leaves out the links that `actor` is not to know of.
    async fn editable_among(&self, actor: &Actor, ids: Vec<LinkId>) -> Result<Vec<EditableId>> {
        let mut editable = Vec::new();
        for link in self.store.ownerships(ids).await? {
            if !actor.sees_links_of(link.owner) {
                continue;
            }
            let id = link.id;
            match actor.editable_id(link) {
                Ok(link) => editable.push(link),
                // The refusal has to say which of many links it is about.
                Err(refusal) => {
                    let link = self.store.link_by_id(id).await?.ok_or_else(no_such_link)?;
                    return Err(refusal.about(&link.key));
                }
            }
        }
        Ok(editable)
    }

    pub async fn update(
        &self,
        caller: &Caller,
        link: &EditableLink,
        mut input: LinkInput,
    ) -> Result<Link> {
        if input.key == Some(None) {
            let detail = "A link always has a key, so it cannot be emptied.";
            return Err(Error::invalid("key", detail));
        }
        // An unchanged target is not judged again, so that a blocked link can still be retitled.
        input.url.take_if(|url| url == link.url() || *url == link.typed_url());
        let actor = &caller.actor;
        let mut owner = None;
        if let Some(to) = self.teams.destination(actor, &input.owner).await?
            && !self.movable(actor, vec![link.proof()], to).await?.is_empty()
        {
            owner = Some(to.owner);
        }
        let patch = Patch { owner, ..self.check(caller, input, Some(link)).await? };
        self.edit(actor, link, Edit::Patch(Box::new(patch))).await
    }

    pub async fn edit(&self, actor: &Actor, link: &EditableLink, edit: Edit) -> Result<Link> {
        actor.require_edit(&edit, link.owner)?;
        if let Edit::Purge = edit {
            self.settle_clicks_before_purge(&[link.id]).await?;
        }
        let written =
            self.store.edit_link(link.proof(), edit, actor.as_editor(self.site.current()));
        let edited = self.changes.after(written).await?.ok_or_else(no_such_link)?;
        if edited.owner != link.owner {
            self.await_moved_clicks().await;
        }
        Ok(edited)
    }

    /// A purged link's clicks stay in the overviews for good. So first an imported history is
    /// taken out, and the clicks of a moved link reach its present owner.
    pub(super) async fn settle_clicks_before_purge(&self, ids: &[LinkId]) -> Result<()> {
        for (id, until) in self.store.imported_histories(ids.to_vec()).await? {
            while self.store.take_out_of_link(id, until).await? {}
        }
        if self.store.has_click_moves().await? {
            while self.store.move_clicks(Some(ids.to_vec())).await? {}
        }
        Ok(())
    }

    /// Waits for the lane of bulk edits, and runs a `write` that holds up all other edits.
    pub(super) async fn as_bulk_edit<T>(
        &self,
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let slot = self.bulk_edits.enter(Party::current(), Instant::now() + BULK_PATIENCE).await?;
        let start = Instant::now();
        let written = write.await;
        // The writes that had to wait get through before the next bulk edit begins.
        let rest = sleep(start.elapsed() / 2);
        tokio::spawn(async move {
            rest.await;
            drop(slot);
        });
        let written = written?;
        self.changes.catch_up().await?;
        Ok(written)
    }
}

fn check_count(count: usize) -> Result<()> {
    match count {
        0 => Err(Error::new(Code::InvalidField, "Select at least one link first.")),
        1..=MAX_BULK => Ok(()),
        _ => Err(Error::new(Code::InvalidField, format!("Select {MAX_BULK} links at most."))),
    }
}
