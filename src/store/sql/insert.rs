//! Storing new links, many in one transaction.
//!
//! A link that loses its receipt, its URL hash, its external ID or one of its keys leaves nothing
//! behind and does not disturb the others.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::claims::{self, WantedKeys};
use super::counts::CountChanges;
use super::prelude::*;
use super::{changes, events, external_ids, keyed_calls, path_claims};
use crate::model::clicks::Subject;
use crate::model::event::{Event, EventKind};
use crate::model::link::address::Address;
use crate::model::link::draft::{LinkDraft, NewLink};
use crate::model::link::feed_link::FeedLink;
use crate::model::link::options::Options;
use crate::model::link::path_claims::PathClaims;
use crate::model::link::{LinkId, trail};
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::store::rows::link::LinkRow;
use crate::store::schema::{link_history, link_keys, link_tags, links};

/// A new link with the row number that it is to have.
type Numbered<'a> = (i64, &'a NewLink);

pub async fn insert_links(conn: &mut Conn, new: Arc<[NewLink]>) -> StoreResult<Vec<Inserted>> {
    let ids = dialect::new_link_ids(conn, new.len()).await?;
    let mut links: Vec<Numbered> = ids.iter().copied().zip(new.iter()).collect();

    let receipts: Vec<_> =
        links.iter().filter_map(|(id, new)| Some((new.receipt.as_ref()?, *id))).collect();
    let repeats = keyed_calls::add_for_links(conn, receipts.clone()).await?;
    links.retain(|(id, _)| !repeats.contains(id));

    let stored = insert_rows(conn, &links).await?;
    let clashed: Vec<_> = links.extract_if(.., |(id, _)| !stored.contains(id)).collect();
    let mut not_created = claim_addresses(conn, &links).await?;
    links.retain(|(id, _)| !not_created.contains_key(id));
    not_created.extend(explain_clashes(conn, &clashed).await?);

    let unused = receipts.into_iter().filter(|(_, id)| not_created.contains_key(id));
    keyed_calls::remove(conn, unused.map(|(receipt, _)| receipt.0.as_str()).collect()).await?;
    let tagged = links.iter().map(|(id, new)| (*id, new.draft.owner, &new.draft.tags));
    add_tags(conn, tagged.collect()).await?;
    add_pasts(conn, &links).await?;
    for event in creation_events(&links) {
        events::record(conn, event).await?;
    }

    not_created.extend(repeats.into_iter().map(|id| (id, Inserted::Repeated)));
    let outcome = |id| not_created.remove(&id).unwrap_or(Inserted::Created(LinkId(id)));
    Ok(ids.into_iter().map(outcome).collect())
}

/// Gives the ids of those whose URL hash and external ID were free.
async fn insert_rows(conn: &mut Conn, links: &[Numbered<'_>]) -> StoreResult<HashSet<i64>> {
    let mut rows = Vec::with_capacity(links.len());
    for (id, new) in links {
        rows.push(LinkRow::new(new.draft.clone().into_link(LinkId(*id))?)?);
    }
    // Two transactions that insert the same unique values in different orders would deadlock.
    rows.sort_by(|a, b| {
        (&a.url_hash, &a.external_id, a.owner_id).cmp(&(&b.url_hash, &b.external_id, b.owner_id))
    });
    let mut stored = HashSet::default();
    for rows in rows.chunks(CHUNK) {
        stored.extend(dialect::insert_link_rows(conn, rows).await?);
    }
    Ok(stored)
}

/// Claims the keys and forwarded paths of stored links. Removes those that cannot have theirs, and
/// gives the reasons.
async fn claim_addresses(
    conn: &mut Conn,
    links: &[Numbered<'_>],
) -> StoreResult<HashMap<i64, Inserted>> {
    let mut paths: Vec<_> =
        links.iter().filter_map(|(id, new)| PathClaims::of_new(LinkId(*id), new)).collect();
    // An edit takes these locks before the one for look-alikes, so the same order avoids a deadlock.
    if !paths.is_empty() {
        changes::begin(conn).await?;
    }
    let compares_keys = links.iter().any(|(_, new)| new.key_check.compares_any());
    if compares_keys && bring_clicks(links) {
        dialect::lock(conn, AdvisoryLock::ClickMerge).await?;
    }
    let mut wanted = Vec::with_capacity(links.len());
    for (id, new) in links {
        wanted.push(WantedKeys {
            link: LinkId(*id),
            owner: new.draft.owner,
            claims: &new.draft.claims,
            check: new.key_check,
        });
    }
    let mut failed = HashMap::default();
    for row in claims::claim_keys(conn, &wanted).await? {
        let taken = Inserted::KeyTaken(Address::new(DomainId(row.domain_id), &row.key));
        failed.entry(row.link_id).or_insert(taken);
    }
    remove(conn, failed.keys().copied().collect()).await?;

    paths.retain(|claims| !failed.contains_key(&claims.link.0));
    let refused = path_claims::admit(conn, &paths, None).await?;
    remove(conn, refused.keys().map(|link| link.0).collect()).await?;
    failed.extend(refused.into_iter().map(|(link, why)| (link.0, Inserted::Refused(why))));
    Ok(failed)
}

/// Finds the link that has the external ID or the URL hash of each of `clashed`.
async fn explain_clashes(
    conn: &mut Conn,
    clashed: &[Numbered<'_>],
) -> StoreResult<Vec<(i64, Inserted)>> {
    let drafts = || clashed.iter().map(|(_, new)| &new.draft);
    let hashes = drafts().filter_map(|draft| Some(draft.url_hash.clone()?.0)).collect();
    let existing = super::links::links_by_hashes(conn, hashes).await?;
    let wanted = drafts().filter_map(LinkDraft::owned_external_id).collect();
    let holders = external_ids::holders_of_external_ids(conn, wanted).await?;

    let outcome = |draft: &LinkDraft| {
        if let Some(holder) = draft.owned_external_id().and_then(|id| holders.get(&id)) {
            return Inserted::ExternalIdTaken(*holder);
        }
        let first = existing.iter().find(|link| link.url_hash == draft.url_hash);
        first.map_or(Inserted::Retry, |link| Inserted::Existing(Box::new(link.clone())))
    };
    Ok(clashed.iter().map(|(id, new)| (*id, outcome(&new.draft))).collect())
}

async fn remove(conn: &mut Conn, ids: Vec<i64>) -> StoreResult<()> {
    for ids in ids.chunks(CHUNK) {
        diesel::delete(link_keys::table.filter(link_keys::link_id.eq_any(ids)))
            .execute(conn)
            .await?;
        diesel::delete(links::table.filter(links::id.eq_any(ids))).execute(conn).await?;
    }
    Ok(())
}

/// Links that one author makes for one owner share an event, so that a crowd of them costs one row.
/// A purge could not find one link's target in such a row, so it holds none.
fn creation_events(created: &[Numbered<'_>]) -> Vec<Event> {
    let mut events = HashMap::<_, Event>::default();
    for (id, NewLink { draft, author, .. }) in created {
        let Some(author) = author else { continue };
        let key = draft.key.as_deref().unwrap_or_default();
        let first = || {
            let event = Event::new(EventKind::LinkCreated, author, key).for_owner(draft.owner);
            trail::with_choices(
                event.setting(trail::TARGET, draft.url()),
                &Options::default(),
                &draft.options,
            )
        };
        let event = events.entry((author, draft.owner)).or_insert_with(first);
        event.links.push(LinkId(*id));
        event.feed_links.push(FeedLink::new(draft.domain, key));
        if event.links.len() > 1 {
            event.changes.clear();
        }
    }
    events.into_values().collect()
}

/// Takes each link's id, owner and tags.
pub async fn add_tags(
    conn: &mut Conn,
    tagged: Vec<(i64, OwnerId, &Vec<String>)>,
) -> StoreResult<()> {
    let mut rows = Vec::new();
    for (id, owner, tags) in tagged {
        let id = link_tags::link_id.eq(id);
        let owner = link_tags::owner_id.eq(owner.0);
        rows.extend(tags.iter().map(|tag| (link_tags::tag.eq(tag), id, owner)));
    }
    for rows in rows.chunks(CHUNK) {
        diesel::insert_into(link_tags::table).values(rows).execute(conn).await?;
    }
    Ok(())
}

fn bring_clicks(links: &[Numbered<'_>]) -> bool {
    links.iter().any(|(_, new)| !new.past.clicks.is_empty())
}

/// The earlier targets and clicks that come with an import.
async fn add_pasts(conn: &mut Conn, created: &[Numbered<'_>]) -> StoreResult<()> {
    let mut rows = Vec::new();
    let mut clicks = CountChanges::default();
    for (id, new) in created {
        // Histories are handed around newest first, and stored oldest first.
        for past in new.past.targets.iter().rev() {
            rows.push((
                link_history::link_id.eq(*id),
                link_history::url.eq(past.target.as_str()),
                link_history::replaced_at.eq(past.replaced_at.as_millisecond()),
            ));
        }
        for (quarter, imported) in &new.past.clicks {
            clicks.add(Subject::Link(LinkId(*id)), *quarter, imported);
            clicks.credit(None, Some(new.draft.owner), *quarter, imported);
        }
    }
    for rows in rows.chunks(CHUNK) {
        diesel::insert_into(link_history::table).values(rows).execute(conn).await?;
    }
    if bring_clicks(created) {
        dialect::lock(conn, AdvisoryLock::ClickMerge).await?;
    }
    clicks.write(conn).await
}
