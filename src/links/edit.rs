//! Changing links, singly or many at once. An edit holds on this node when it returns.

use foldhash::HashSet;

use super::input::LinkInput;
use super::read::{LinkRef, no_such_link};
use super::{Links, MAX_BULK};
use crate::access::{Actor, EditableLink, Permission};
use crate::caller::Caller;
use crate::error::{Code, Error, Result, quoted};
use crate::model::link::address::Address;
use crate::model::link::claim::Claim;
use crate::model::link::edit::Edit;
use crate::model::link::{Link, LinkId};

impl Links {
    pub async fn get_editable(&self, caller: &Caller, wanted: LinkRef<'_>) -> Result<EditableLink> {
        caller.actor.editable(self.get(caller, wanted).await?)
    }

    /// The links behind all of `keys`, each once.
    pub async fn editable_by_keys(
        &self,
        caller: &Caller,
        keys: &[String],
        domain: Option<&str>,
    ) -> Result<Vec<EditableLink>> {
        caller.actor.require(Permission::EditLinks)?;
        check_count(keys.len())?;
        let domain = caller.domain(&self.site.peek(), domain)?;
        let addresses = keys.iter().filter_map(|key| Address::typed(domain, key)).collect();
        let links = editable(caller.actor, self.store.links_by_keys(addresses).await?)?;

        let found: HashSet<_> =
            links.iter().flat_map(|link| &link.claims).map(Claim::address).collect();
        let is_found = |key| Address::typed(domain, key).is_some_and(|key| found.contains(&key));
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
        actor: Actor,
        mut ids: Vec<LinkId>,
    ) -> Result<Vec<EditableLink>> {
        actor.require(Permission::EditLinks)?;
        ids.sort();
        ids.dedup();
        let count = ids.len();
        check_count(count)?;
        let links = editable(actor, self.store.links_by_ids(ids).await?)?;
        if links.len() < count {
            return Err(no_such_link());
        }
        Ok(links)
    }

    pub async fn update(
        &self,
        caller: &Caller,
        link: &EditableLink,
        mut input: LinkInput,
    ) -> Result<Link> {
        if input.key == Some(None) {
            let detail = "A link always has a key. Leave key out to keep it.";
            return Err(Error::invalid("key", detail));
        }
        // An unchanged target is not judged again, so that a blocked link can still be retitled.
        input.url.take_if(|url| url == link.url());
        let patch = self.check(caller, input, Some(link)).await?;
        self.edit(link, Edit::Patch(Box::new(patch))).await
    }

    pub async fn edit(&self, link: &EditableLink, edit: Edit) -> Result<Link> {
        let mut edited = self.changes.after(self.store.edit_links(vec![link.id], edit)).await?;
        edited.pop().ok_or_else(no_such_link)
    }

    /// Makes one edit to all of `links`, or to none.
    pub async fn edit_many(&self, links: Vec<EditableLink>, edit: Edit) -> Result<Vec<Link>> {
        let mut ids: Vec<_> = links.into_iter().map(|link| link.id).collect();
        ids.sort();
        self.changes.after(self.store.edit_many_links(ids, edit)).await
    }
}

/// Leaves out the links that `actor` is not to know of.
fn editable(actor: Actor, links: Vec<Link>) -> Result<Vec<EditableLink>> {
    let readable = links.into_iter().filter_map(|link| actor.readable(link));
    readable.map(|link| actor.editable(link)).collect()
}

fn check_count(count: usize) -> Result<()> {
    match count {
        0 => Err(Error::new(Code::InvalidField, "Select at least one link first.")),
        1..=MAX_BULK => Ok(()),
        _ => Err(Error::new(Code::InvalidField, format!("Select {MAX_BULK} links at most."))),
    }
}
