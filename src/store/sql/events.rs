//! Writing events, and reading the activity trail. An event is written in the transaction that it
//! tells of.

use std::collections::BTreeMap;

use diesel::SelectableHelper;

use super::prelude::*;
use crate::access::Scope;
use crate::model::event::{Author, Event, EventId, EventKind, StoredEvent};
use crate::model::feed::LINKS_AN_EVENT;
use crate::model::link::LinkId;
use crate::model::link::feed_link::FeedLink;
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::model::time;
use crate::store::rows::event::EventRow;
use crate::store::schema::{events, links};

/// One commit makes up to 500 links, and at least two share each such entry.
const NEAREST_SHARED: i64 = 250;

pub async fn record(conn: &mut Conn, event: Event) -> StoreResult<()> {
    let row = EventRow::new(event, time::now())?;
    diesel::insert_into(events::table).values(row).execute(conn).await?;
    Ok(())
}

pub async fn record_all(conn: &mut Conn, new: Vec<Event>) -> StoreResult<()> {
    let now = time::now();
    let rows = new.into_iter().map(|event| EventRow::new(event, now));
    // Compiling a statement takes SQLite kilobytes for each row in it.
    for rows in rows.collect::<Result<Vec<_>, _>>()?.chunks(CHUNK / 5) {
        diesel::insert_into(events::table).values(rows).execute(conn).await?;
    }
    Ok(())
}

/// For a `kind` that is in no trail. The links of one owner share rows.
pub async fn record_for_feed(
    conn: &mut Conn,
    kind: EventKind,
    author: &Author,
    links: Vec<(OwnerId, FeedLink)>,
) -> StoreResult<()> {
    let mut by_owner = BTreeMap::<OwnerId, Vec<FeedLink>>::new();
    for (owner, link) in links {
        by_owner.entry(owner).or_default().push(link);
    }
    let mut new = Vec::new();
    for (owner, links) in by_owner {
        let event = Event::new(kind, author, "").for_owner(owner);
        new.extend(
            links
                .chunks(LINKS_AN_EVENT)
                .map(|links| Event { feed_links: links.into(), ..event.clone() }),
        );
    }
    record_all(conn, new).await
}

/// The id, owner and present address of each of the links `ids` that has a row.
pub async fn feed_links(
    conn: &mut Conn,
    ids: &[i64],
) -> StoreResult<Vec<(i64, OwnerId, FeedLink)>> {
    let rows: Vec<(i64, i64, i64, String)> = links::table
        .filter(links::id.eq_any(ids))
        .select((links::id, links::owner_id, links::domain_id, links::key))
        .order(links::id)
        .load(conn)
        .await?;
    let named = |(id, owner, domain, key): (_, _, _, String)| {
        (id, OwnerId(owner), FeedLink::new(DomainId(domain), &key))
    };
    Ok(rows.into_iter().map(named).collect())
}

/// Who did what to the link stays.
pub async fn erase_values(conn: &mut Conn, link: LinkId) -> StoreResult<()> {
    let with_values = events::table.filter(events::changes.is_not_null());
    diesel::update(with_values.filter(events::link_id.eq(link.0)))
        .set(events::changes.eq(None::<String>))
        .execute(conn)
        .await?;
    Ok(())
}

/// Newest first.
pub async fn list_events(
    conn: &mut Conn,
    trail: Trail,
    before: Option<EventId>,
    limit: u16,
) -> StoreResult<Vec<StoredEvent>> {
    let newest = || {
        events::table
            .filter(events::id.lt(before.map_or(i64::MAX, |before| before.0)))
            .select((events::id, EventRow::as_select()))
            .order(events::id.desc())
            .limit(limit.into())
    };
    let rows: Vec<(i64, EventRow)> = match trail {
        Trail::Link(link) => {
            let own = newest().filter(events::shared_by.is_null());
            own.filter(events::link_id.eq(link.0)).load(conn).await?
        }
        Trail::Links(Scope::Everyone) => {
            newest().filter(events::feed_owner_id.is_null()).load(conn).await?
        }
        // Two queries, so that each can end early in its own index.
        Trail::Links(Scope::Owner(owner)) => {
            let mut rows = newest().filter(events::owner_id.eq(owner.0)).load(conn).await?;
            rows.extend(newest().filter(events::former_owner_id.eq(owner.0)).load(conn).await?);
            rows.sort_by_key(|(id, _): &(i64, EventRow)| std::cmp::Reverse(*id));
            rows.truncate(limit.into());
            rows
        }
    };
    let mut events = known_events(rows)?;
    if let Trail::Link(link) = trail
        && events.len() < usize::from(limit)
        && events.last().is_none_or(|oldest| oldest.event.kind != EventKind::LinkCreated)
    {
        events.extend(shared_creation(conn, link).await?);
    }
    Ok(events)
}

/// The entry that `link` shares with the others of its commit, whose numbers are close to its own.
async fn shared_creation(conn: &mut Conn, link: LinkId) -> StoreResult<Option<StoredEvent>> {
    let nearest = events::table
        .filter(events::shared_by.is_not_null())
        .filter(events::link_id.le(link.0))
        .select((events::id, EventRow::as_select()))
        .order(events::link_id.desc())
        .limit(NEAREST_SHARED);
    let nearest = known_events(nearest.load(conn).await?)?;
    Ok(nearest.into_iter().find(|stored| stored.event.links.contains(&link)))
}

pub(super) fn known_events(rows: Vec<(i64, EventRow)>) -> serde_json::Result<Vec<StoredEvent>> {
    rows.into_iter().filter_map(|(id, row)| row.into_event(id).transpose()).collect()
}
