//! One edit to many links: to some that are named, all or none, or to all that pass a filter, a
//! stretch at a time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantNames};
use tokio::time::Instant;

use super::Links;
use super::stream::LinkStream;
use crate::access::{Actor, EditableId, Permission};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::link::edit::{Edit, set_disabled};
use crate::model::link::replace::{Prefix, Replacement};
use crate::model::link::{LinkId, ban, label};
use crate::model::listing::{Cursor, Filter, Listing, Sort};
use crate::model::text::{grouped, links};
use crate::store::records::{BulkSelection, Stretch};
use crate::teams::owners::OwnerInput;

/// Other edits wait for each step.
const LINKS_A_STEP: u16 = 500;

/// What can be done to many links at once.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Display, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum BulkAction {
    Tag,
    Untag,
    Disable,
    Enable,
    Delete,
    Restore,
    Purge,
    Replace,
    Move,
    Ban,
    Unban,
}

pub struct BulkInput<'a> {
    pub action: BulkAction,
    /// For `Tag` and `Untag`.
    pub tags: &'a [String],
    /// For `Replace`.
    pub from: &'a str,
    pub to: &'a str,
    /// For `Move`.
    pub owner: OwnerInput,
    /// For `Ban`.
    pub reason: &'a str,
}

pub struct Edited {
    /// As they are afterwards.
    pub links: LinkStream,
    pub changed: usize,
}

/// How far an edit of all links that pass a filter has got.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Progress {
    /// The links that passed the filter at the start.
    pub total: usize,
    /// The last link that there was then.
    pub through: LinkId,
    pub after: Option<Cursor>,
    pub looked_at: usize,
    pub changed: usize,
    /// Those that were left alone because they are banned.
    #[serde(default)]
    pub banned: usize,
    pub is_done: bool,
}

impl Links {
    /// The edit that `input` asks for. Nothing is changed yet.
    pub async fn parse_bulk_edit(&self, caller: &Caller, input: BulkInput<'_>) -> Result<Edit> {
        let actor = &caller.actor;
        let is_about_bans = matches!(input.action, BulkAction::Ban | BulkAction::Unban);
        actor.require(if is_about_bans { Permission::BanLinks } else { Permission::EditLinks })?;
        let tags = || match label::tags(input.tags)? {
            tags if tags.is_empty() => {
                Err(Error::invalid("tags", "Say which tag to add or remove."))
            }
            tags => Ok(tags),
        };
        Ok(match input.action {
            BulkAction::Tag => Edit::AddTags(tags()?),
            BulkAction::Untag => Edit::RemoveTags(tags()?),
            BulkAction::Disable => set_disabled(true),
            BulkAction::Enable => set_disabled(false),
            BulkAction::Delete => Edit::Delete,
            BulkAction::Restore => Edit::Restore,
            BulkAction::Purge => Edit::Purge,
            BulkAction::Move => {
                let to = self.teams.destination(actor, &input.owner).await?;
                Edit::Move(
                    to.ok_or(Error::invalid("team", "Say which team or user gets the links."))?,
                )
            }
            BulkAction::Ban => Edit::Ban(ban::parse_reason(input.reason)?),
            BulkAction::Unban => Edit::Unban,
            BulkAction::Replace => Edit::Replace(Arc::new(Replacement {
                from: Prefix::parse(input.from, "from")?,
                to: Prefix::parse(input.to, "to")?,
                site: self.site.current(),
                base: caller.base.clone(),
                host: caller.host.clone(),
                extra_schemes: self.site.extra_schemes().to_vec(),
            })),
        })
    }

    /// Makes one edit to all of `links`, or to none.
    pub async fn edit_many(
        &self,
        actor: &Actor,
        links: Vec<EditableId>,
        edit: Edit,
    ) -> Result<Edited> {
        self.edit_together(actor, links, edit, None).await
    }

    async fn edit_together(
        &self,
        actor: &Actor,
        mut links: Vec<EditableId>,
        edit: Edit,
        part_of: Option<BulkSelection>,
    ) -> Result<Edited> {
        links.sort_by_key(|link| link.id());
        let ids: Vec<_> = links.iter().map(|link| link.id()).collect();
        if let Edit::Move(to) = edit {
            links = self.movable(actor, links, to).await?;
        }
        links.iter().try_for_each(|link| actor.require_edit(&edit, link.owner()))?;
        if let Edit::Purge = edit {
            self.settle_clicks_before_purge(&ids).await?;
        }
        let is_move = edit.new_owner().is_some();
        let editor = actor.as_editor(self.site.current());
        let changed =
            self.as_bulk_edit(self.store.edit_links(links, edit, editor, part_of)).await?;
        if is_move {
            self.await_moved_clicks().await;
        }
        Ok(Edited { links: self.stream(actor, Stretch { links: Vec::new(), rest: ids }), changed })
    }

    /// The start of an edit to all links that pass `filter`, if they are as many as `expected`.
    pub async fn begin_matching(
        &self,
        actor: &Actor,
        filter: &Filter,
        expected: Option<usize>,
    ) -> Result<Progress> {
        let scope = actor.scope_to_edit()?;
        let through = self.store.last_link().await?;
        let filter = Filter { through: Some(through), ..filter.clone() };
        let total = self.store.count_links(scope, filter, None).await?;
        if let Some(expected) = expected.filter(|expected| *expected != total) {
            let detail = format!(
                "The filter matches {} now, not {}. Nothing was changed.",
                links(total),
                grouped(expected)
            );
            return Err(Error::conflict(detail).at("expect"));
        }
        Ok(Progress {
            total,
            through,
            after: None,
            looked_at: 0,
            changed: 0,
            banned: 0,
            is_done: total == 0,
        })
    }

    /// Makes `edit` on all links that pass `filter`, however long it takes. Returns how many it changed.
    pub async fn edit_all(&self, actor: &Actor, filter: &Filter, edit: &Edit) -> Result<usize> {
        let mut progress = self.begin_matching(actor, filter, None).await?;
        self.edit_matching(actor, filter, edit, &mut progress, None).await?;
        Ok(progress.changed)
    }

    /// Goes on from `progress`, and stops after the first step that ends past `deadline`.
    pub async fn edit_matching(
        &self,
        actor: &Actor,
        filter: &Filter,
        edit: &Edit,
        progress: &mut Progress,
        deadline: Option<Instant>,
    ) -> Result<()> {
        while !progress.is_done {
            self.edit_next_stretch(actor, filter, edit, progress).await.map_err(|error| {
                let changed = links(progress.changed);
                let detail = format!("{error} The edit stopped there, after changing {changed}.");
                error.saying(detail)
            })?;
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        Ok(())
    }

    async fn edit_next_stretch(
        &self,
        actor: &Actor,
        filter: &Filter,
        edit: &Edit,
        progress: &mut Progress,
    ) -> Result<()> {
        for owner in [actor.owner()].into_iter().chain(edit.new_owner()) {
            self.require_rights_kept(actor, owner).await?;
        }
        let filter = Filter { through: Some(progress.through), ..filter.clone() };
        let scope = actor.scope_to_edit()?;
        let whole = BulkSelection { scope, filter: filter.clone() };
        // No edit changes this order, so each link comes once, even if it still passes afterwards.
        let listing = Listing::first(filter, Sort::Oldest, LINKS_A_STEP);
        let listing = Listing { after: progress.after, ..listing };
        let page = self.store.list_links(scope, listing).await?;
        let count = page.first.links.len();
        // One banned link must not stop the edit of all the others. Not even an admin enables one.
        let changes_banned = actor.may(Permission::BanLinks) && !matches!(edit, Edit::Patch(_));
        let mut links = Vec::new();
        for link in page.first.links {
            if changes_banned || !link.is_banned() {
                links.push(actor.editable_id(link.ownership())?);
            }
        }
        let banned = count - links.len();
        let changed = self.edit_together(actor, links, edit.clone(), Some(whole)).await?.changed;
        progress.changed = progress.changed.saturating_add(changed);
        progress.looked_at = progress.looked_at.saturating_add(count);
        progress.banned = progress.banned.saturating_add(banned);
        progress.after = page.after_first;
        progress.is_done = page.after_first.is_none();
        Ok(())
    }
}
