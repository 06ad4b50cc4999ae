//! Changing links. Every change names the keys that it affects in the change log, and leaves an
//! event, in the same commit.

use diesel::result::DatabaseErrorKind;
use diesel::result::Error::DatabaseError;
use foldhash::HashMap;

use super::claims::{self, WantedKeys};
use super::prelude::*;
use super::stretch::read_stretch;
use super::{abuse, changes, events, insert, moves, owners, path_claims, shares};
use crate::access::{EditableId, Editor};
use crate::error::{Code, Error};
use crate::model::event::Event;
use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;
use crate::model::link::edit::Edit;
use crate::model::link::lookalike::KeyCheck;
use crate::model::link::path_claims::PathClaims;
use crate::model::link::{Link, claim, external_id, trail};
use crate::model::owner::OwnerNames;
use crate::store::failure::Failure;
use crate::store::rows::link::{LinkChanges, LinkRow};
use crate::store::schema::{
    click_combinations, click_counts, link_history, link_keys, link_tags, links,
};

/// Earlier targets kept for one link.
const HISTORY: i64 = 1000;

/// Returns the link as it now is, or `None` if there is none.
pub async fn edit_link(
    conn: &mut Conn,
    link: EditableId,
    edit: Edit,
    editor: Editor,
) -> StoreResult<Option<Link>> {
    changes::begin_link_edit(conn).await?;
    let Some(old) = super::links::link_by_id(conn, link.id()).await? else { return Ok(None) };
    let mut pending = PendingRecords::default();
    let new = apply(conn, &old, link, &edit, &editor, &mut pending).await?;
    let paths = pending.write(conn).await?;
    admit_paths(conn, &paths, None).await?;
    Ok(Some(new))
}

/// Makes `edit` on all of `links` or on none. Returns how many it changed.
pub async fn edit_links(
    conn: &mut Conn,
    links: Vec<EditableId>,
    edit: Edit,
    editor: Editor,
    part_of: Option<BulkSelection>,
) -> StoreResult<usize> {
    let proofs: HashMap<_, _> = links.iter().map(|link| (link.id(), *link)).collect();
    let mut ids: Vec<_> = links.iter().map(|link| link.id()).collect();
    let numbers: Vec<_> = ids.iter().map(|id| id.0).collect();
    let keys = link_keys::table.filter(link_keys::link_id.eq_any(numbers)).count();
    let keys: i64 = keys.get_result(conn).await?;
    if keys > MAX_BULK_KEYS {
        let detail = format!(
            "These links have {keys} keys, past ones included, and one edit covers {MAX_BULK_KEYS} \
             at most. Select fewer."
        );
        return Err(Error::new(Code::InvalidField, detail).into());
    }
    changes::begin_link_edit(conn).await?;
    let mut count = 0;
    let mut paths = Vec::new();
    while !ids.is_empty() {
        let Stretch { links, rest } = read_stretch(conn, ids).await?;
        let mut pending = PendingRecords::default();
        for old in links {
            let applied = apply(conn, &old, proofs[&old.id], &edit, &editor, &mut pending).await;
            let new = applied.map_err(|failure| name_link_in_refusal(&old, failure))?;
            if new != old {
                count += 1;
            }
        }
        paths.extend(pending.write(conn).await?);
        ids = rest;
    }
    // Only now, so that a key and those beneath it can move together.
    let moving = part_of.as_ref().filter(|_| edit.new_owner().is_some());
    admit_paths(conn, &paths, moving).await?;
    Ok(count)
}

async fn admit_paths(
    conn: &mut Conn,
    wanted: &[PathClaims],
    moving: Option<&BulkSelection>,
) -> StoreResult<()> {
    let refusals = path_claims::admit(conn, wanted, moving).await?;
    let first = refusals.into_iter().min_by_key(|(link, _)| *link);
    first.map_or(Ok(()), |(_, refusal)| Err(refusal.into()))
}

fn name_link_in_refusal(link: &Link, failure: Failure) -> Failure {
    match failure {
        Failure::Refused(error) => error.about(&link.key).into(),
        other => other,
    }
}

/// The entries of the change log, the events and the path claims that edits have gathered.
#[derive(Default)]
struct PendingRecords {
    changed: Vec<Change>,
    events: Vec<Event>,
    /// The owners that the events name.
    names: OwnerNames,
    paths: Vec<PathClaims>,
}

impl PendingRecords {
    /// Returns the paths, which have yet to be admitted.
    async fn write(self, conn: &mut Conn) -> StoreResult<Vec<PathClaims>> {
        changes::record(conn, &self.changed).await?;
        events::record_all(conn, self.events).await?;
        Ok(self.paths)
    }
}

async fn apply(
    conn: &mut Conn,
    old: &Link,
    proof: EditableId,
    edit: &Edit,
    editor: &Editor,
    pending: &mut PendingRecords,
) -> StoreResult<Link> {
    editor.require_still_editable(old, proof)?;
    let new = old.edited(edit)?;
    if new == *old {
        return Ok(new);
    }
    editor.require_domains(old, &new)?;
    write(conn, old, &new).await?;
    if new.owner != old.owner {
        moves::begin_move(conn, old, new.owner).await?;
        shares::end_for_links(conn, &[old.id.0]).await?;
        let unnamed =
            [old.owner, new.owner].into_iter().filter(|id| pending.names.get(*id).is_none());
        pending.names.extend(owners::owners_by_ids(conn, unnamed.collect()).await?);
    }
    if new.is_banned() && !old.is_banned() {
        abuse::close_reports(conn, new.id).await?;
    }
    pending.paths.extend(PathClaims::of_edit(old, &new));
    pending.changed.extend(affected_keys(old, &new));
    pending.events.push(trail::of_edit(old, &new, &editor.author, &editor.site, &pending.names));
    Ok(new)
}

/// The caches hold no titles or tags. An edit of only those still logs the shown key, since the log
/// is also how a node notices that commits were lost.
fn affected_keys(old: &Link, new: &Link) -> Vec<Change> {
    if old.claims == new.claims && CachedLink::of(old) == CachedLink::of(new) {
        return vec![Change::Key(Address::new(new.domain, &new.key))];
    }
    new.claims.iter().map(|claim| Change::Key(claim.address())).collect()
}

async fn write(conn: &mut Conn, old: &Link, new: &Link) -> StoreResult<()> {
    let id = new.id.0;
    write_row(conn, old, new).await?;
    write_claims(conn, old, new).await?;
    if new.tags != old.tags || (new.owner != old.owner && !new.tags.is_empty()) {
        diesel::delete(link_tags::table.filter(link_tags::link_id.eq(id))).execute(conn).await?;
        insert::add_tags(conn, vec![(id, new.owner, &new.tags)]).await?;
    }
    if new.is_purged() {
        events::erase_values(conn, new.id).await?;
        erase_past(conn, id).await
    } else if new.target != old.target {
        remember_target(conn, id, old.url()).await
    } else {
        Ok(())
    }
}

async fn write_row(conn: &mut Conn, old: &Link, new: &Link) -> StoreResult<()> {
    let row = links::table.find(new.id.0);
    let mut changes = LinkChanges::from(LinkRow::new(new.clone())?);
    if new.targets().eq(old.targets()) && new.title == old.title && new.claims == old.claims {
        changes = changes.without_texts();
    }
    match (diesel::update(row).set(changes).execute(conn).await, &new.external_id) {
        // No edit gives a link a URL hash, which has the only other unique index.
        (Err(DatabaseError(DatabaseErrorKind::UniqueViolation, _)), Some(id)) => {
            let owner = if new.owner == old.owner { "its owner" } else { "the new owner" };
            return Err(external_id::taken(id, &format!("another link of {owner}")).into());
        }
        (updated, _) => updated?,
    };
    if new.totals.uses != old.totals.uses {
        diesel::update(row).set(links::uses.eq(new.totals.uses)).execute(conn).await?;
    }
    Ok(())
}

async fn write_claims(conn: &mut Conn, old: &Link, new: &Link) -> StoreResult<()> {
    let mut added = Vec::new();
    for claim in new.claims.iter().filter(|claim| !old.claims.contains(claim)) {
        if old.claims.iter().any(|old| old.domain == claim.domain && old.key == claim.key) {
            diesel::update(link_keys::table.find((claim.domain.0, claim.key.as_str())))
                .set(link_keys::retired.eq(claim.retired))
                .execute(conn)
                .await?;
        } else {
            added.push(claim.clone());
        }
    }
    let wanted =
        WantedKeys { link: new.id, owner: new.owner, claims: &added, check: KeyCheck::All };
    if let Some(lost) = claims::claim_keys(conn, &[wanted]).await?.first() {
        return Err(claim::taken(&lost.key, Some(&new.key)).into());
    }
    Ok(())
}

async fn remember_target(conn: &mut Conn, id: i64, url: &str) -> StoreResult<()> {
    diesel::insert_into(link_history::table)
        .values((
            link_history::link_id.eq(id),
            link_history::url.eq(url),
            link_history::replaced_at.eq(now_millis()),
        ))
        .execute(conn)
        .await?;
    let own = link_history::table.filter(link_history::link_id.eq(id));
    let newest_first = own.select(link_history::id).order(link_history::id.desc());
    if let [past] = newest_first.limit(1).offset(HISTORY).load::<i64>(conn).await?[..] {
        diesel::delete(own.filter(link_history::id.le(past))).execute(conn).await?;
    }
    Ok(())
}

async fn erase_past(conn: &mut Conn, id: i64) -> StoreResult<()> {
    diesel::delete(link_history::table.filter(link_history::link_id.eq(id))).execute(conn).await?;
    diesel::delete(click_counts::table.filter(click_counts::subject.eq(id))).execute(conn).await?;
    let combinations = click_combinations::table.filter(click_combinations::subject.eq(id));
    diesel::delete(combinations).execute(conn).await?;
    shares::end_for_links(conn, &[id]).await?;
    diesel::update(links::table.find(id))
        .set((links::clicks.eq(0), links::bots.eq(0), links::imported_clicks.eq(0)))
        .execute(conn)
        .await?;
    Ok(())
}
