//! The activity trail. Whatever is recorded here is recorded in the transaction that does it.

use diesel::SelectableHelper;

use super::prelude::*;
use crate::access::Scope;
use crate::model::event::{Event, EventId, EventKind, StoredEvent};
use crate::model::link::LinkId;
use crate::model::time;
use crate::store::rows::event::EventRow;
use crate::store::schema::events;

/// One commit makes up to 500 links, and so no more shared entries than this.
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
        Trail::Links(Scope::Everyone) => newest().load(conn).await?,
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

fn known_events(rows: Vec<(i64, EventRow)>) -> serde_json::Result<Vec<StoredEvent>> {
    rows.into_iter().filter_map(|(id, row)| row.into_event(id).transpose()).collect()
}
