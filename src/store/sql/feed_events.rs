//! Reading the events at some places in the feed, each with its link as that is now.

use diesel::{JoinOnDsl, SelectableHelper};
use foldhash::{HashMap, HashSet};

use super::events::known_events;
use super::owners;
use super::prelude::*;
use crate::access::Scope;
use crate::model::event::StoredEvent;
use crate::model::feed::cursor::{Epoch, Position};
use crate::model::feed::{CurrentLink, EventType, FeedEvent};
use crate::model::link::LinkId;
use crate::model::link::address::{Address, keys_by_domain};
use crate::model::owner::{OwnerId, OwnerNames};
use crate::store::rows::event::EventRow;
use crate::store::schema::{events, link_keys, links};

/// An event may take 200 KB.
const EVENTS_A_QUERY: usize = 50;

pub async fn epoch(conn: &mut Conn) -> StoreResult<Epoch> {
    Ok(Epoch::of_install(&super::poll::install_id(conn).await?))
}

/// The event at each of the first `positions`, or `None` where it is no longer kept. It ends with
/// the one that takes it past `most_bytes`.
pub async fn at(
    conn: &mut Conn,
    scope: Scope,
    positions: &[Position],
    most_bytes: usize,
) -> StoreResult<Vec<Option<FeedEvent>>> {
    let mut all = Vec::new();
    let mut bytes = 0;
    for positions in positions.chunks(EVENTS_A_QUERY) {
        let mut events = without_links(conn, positions).await?;
        let addresses: Vec<_> = events.iter().flatten().map(|event| &event.address).collect();
        let links = links_now(conn, scope, addresses).await?;
        for event in events.iter_mut().flatten() {
            event.link = links.get(&event.address).cloned().unwrap_or_default();
        }
        for event in events {
            bytes += event.as_ref().map_or(0, FeedEvent::bytes);
            all.push(event);
            if bytes > most_bytes {
                return Ok(all);
            }
        }
    }
    Ok(all)
}

async fn without_links(
    conn: &mut Conn,
    positions: &[Position],
) -> StoreResult<Vec<Option<FeedEvent>>> {
    let epoch = epoch(conn).await?;
    let ids: HashSet<_> = positions.iter().map(|position| position.event.0).collect();
    let rows =
        events::table.filter(events::id.eq_any(ids)).select((events::id, EventRow::as_select()));
    let stored = known_events(rows.load(conn).await?)?;
    let owners: HashSet<_> = stored.iter().filter_map(|stored| stored.event.owner).collect();
    let names: OwnerNames =
        owners::owners_by_ids(conn, owners.into_iter().collect()).await?.into_iter().collect();

    let event_at = |position: &Position| {
        let StoredEvent { at, event, .. } =
            stored.iter().find(|stored| stored.id == position.event)?;
        let link = event.feed_links.get(usize::from(position.part))?;
        Some(FeedEvent {
            cursor: epoch.cursor(*position),
            event_type: EventType::of(event.kind)?,
            at: *at,
            author: event.author.clone(),
            owner: event.owner.and_then(|owner| names.get(owner).cloned()),
            address: link.address(),
            clicks: link.clicks(),
            changes: event.changes.clone(),
            link: CurrentLink::default(),
        })
    };
    Ok(positions.iter().map(event_at).collect())
}

/// Of a link that is purged, or no longer in `scope`, it has only the id.
async fn links_now(
    conn: &mut Conn,
    scope: Scope,
    addresses: Vec<&Address>,
) -> StoreResult<HashMap<Address, CurrentLink>> {
    let mut found = HashMap::default();
    for (domain, keys) in keys_by_domain(addresses) {
        let rows: Vec<(String, i64, i64, bool, String, Option<String>)> = link_keys::table
            .inner_join(links::table.on(links::id.eq(link_keys::link_id)))
            .filter(link_keys::domain_id.eq(domain.0))
            .filter(link_keys::key.eq_any(keys))
            .select((
                link_keys::key,
                links::id,
                links::owner_id,
                links::purged,
                links::url,
                links::external_id,
            ))
            .load(conn)
            .await?;
        for (key, id, owner, is_purged, url, external_id) in rows {
            let is_shown = scope.covers(OwnerId(owner)) && !is_purged;
            let link = CurrentLink {
                id: Some(LinkId(id)),
                url: is_shown.then_some(url),
                external_id: external_id.filter(|_| is_shown),
            };
            found.insert(Address::new(domain, &key), link);
        }
    }
    Ok(found)
}
