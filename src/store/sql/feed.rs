//! Reading the feed: which events follow a place in it, and how far it goes.

use diesel::sql_types::{BigInt, Text};
use strum::VariantArray;

use super::feed_events;
use super::prelude::*;
use super::raw;
use crate::access::Scope;
use crate::model::event::EventId;
use crate::model::feed::EventType;
use crate::model::feed::cursor::{Bounds, Position, Start};
use crate::store::schema::{events, feed};

/// A page ends with the event that takes it past this.
const PAGE_BYTES: usize = 1 << 20;

/// `through` is the last event before which no other can still be committed.
pub async fn read_feed(
    conn: &mut Conn,
    scope: Scope,
    start: Start,
    through: EventId,
    limit: u16,
) -> StoreResult<FeedPage> {
    let bounds = bounds(conn, through).await?;
    let after = bounds.position(start)?;
    let Scan { found, mut next } =
        scan(conn, scope, EventType::VARIANTS, after, bounds.settled, limit.into()).await?;
    let events = feed_events::at(conn, scope, &found, PAGE_BYTES).await?;
    if events.len() < found.len() {
        next = found[events.len() - 1];
    }
    Ok(FeedPage { events: events.into_iter().flatten().collect(), next: bounds.epoch.cursor(next) })
}

async fn bounds(conn: &mut Conn, through: EventId) -> StoreResult<Bounds> {
    let forgotten_through =
        EventId(feed::table.select(feed::forgotten_through).get_result(conn).await?);
    let last = last_event(conn).await?.max(forgotten_through);
    Ok(Bounds {
        epoch: feed_events::epoch(conn).await?,
        forgotten_through,
        settled: through.min(last),
        last,
    })
}

pub async fn last_event(conn: &mut Conn) -> StoreResult<EventId> {
    let last = events::table.select(diesel::dsl::max(events::id));
    Ok(EventId(last.get_result::<Option<i64>>(conn).await?.unwrap_or(0)))
}

/// The order matters: whoever drew a lower id than `last` is among the writers, or has finished.
pub async fn feed_mark(conn: &mut Conn) -> StoreResult<FeedMark> {
    let last = last_event(conn).await?;
    Ok(FeedMark { last, writers: dialect::event_writers(conn).await? })
}

pub async fn forget_through(conn: &mut Conn, last: EventId) -> StoreResult<()> {
    diesel::update(feed::table.filter(feed::forgotten_through.lt(last.0)))
        .set(feed::forgotten_through.eq(last.0))
        .execute(conn)
        .await?;
    Ok(())
}

pub struct Scan {
    pub found: Vec<Position>,
    /// As far as the scan has looked.
    pub next: Position,
}

#[derive(diesel::QueryableByName)]
struct EventOutline {
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = Text)]
    kind: String,
    #[diesel(sql_type = BigInt)]
    feed_count: i64,
}

/// Up to `limit` places after `after`, with events of `types`.
pub async fn scan(
    conn: &mut Conn,
    scope: Scope,
    types: &[EventType],
    after: Position,
    through: EventId,
    limit: usize,
) -> StoreResult<Scan> {
    // One more, since `after` may already be the last place in the first row.
    let most_rows = limit + 1;
    let rows = outlines(conn, scope, after.first_unread(), through, most_rows).await?;
    let mut found = Vec::new();
    for row in &rows {
        let event_type = row.kind.parse().ok().and_then(EventType::of);
        if !event_type.is_some_and(|event_type| types.contains(&event_type)) {
            continue;
        }
        let parts = 0..u16::try_from(row.feed_count).unwrap_or(Position::END);
        let positions = parts.map(|part| Position { event: EventId(row.id), part });
        for position in positions.filter(|position| *position > after) {
            found.push(position);
            if found.len() == limit {
                return Ok(Scan { found, next: position });
            }
        }
    }
    let looked_through = rows.get(most_rows - 1).map_or(through, |row| EventId(row.id));
    Ok(Scan { found, next: after.max(Position::end_of(looked_through)) })
}

async fn outlines(
    conn: &mut Conn,
    scope: Scope,
    first: i64,
    through: EventId,
    most: usize,
) -> StoreResult<Vec<EventOutline>> {
    let wanted = format!("id BETWEEN {first} AND {} AND feed_count IS NOT NULL", through.0);
    let sources = match scope {
        Scope::Everyone => vec![format!("FROM events WHERE {wanted} ORDER BY id")],
        Scope::Owner(owner) => of_owner(&owner.0.to_string(), &wanted).into(),
    };
    let part = |events: &String| {
        format!("SELECT * FROM (SELECT id, kind, feed_count {events} LIMIT {most}) part")
    };
    let parts: Vec<_> = sources.iter().map(part).collect();
    let sql = format!("{} ORDER BY id LIMIT {most}", parts.join(" UNION ALL "));
    raw::load(conn, sql).await
}

/// Three queries, from their `FROM` on, that together give those of `owner`'s events that are `wanted`.
/// Each is in the order of their ids, and can end early in an index of its own.
pub fn of_owner(owner: &str, wanted: &str) -> [String; 3] {
    // With `=`, PostgreSQL may read everyone's events by id. With a list, only the index has the order.
    ["owner_id", "former_owner_id", "feed_owner_id"].map(|column| {
        format!(
            "FROM events WHERE {column} IN ({owner}, {owner}) AND {wanted} ORDER BY {column}, id"
        )
    })
}
