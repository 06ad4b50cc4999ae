//! The change log, which tells every node what not to trust its caches on.
//!
//! Its numbers follow commit order without gaps, because writers take `Turn::Edit` first.

use super::prelude::*;
use crate::store::rows::{change_text, parse_change};
use crate::store::schema::{changes, install};

/// The first step of every transaction that will call `record`.
pub async fn begin(conn: &mut Conn) -> Outcome<()> {
    Ok(dialect::take_turn(conn, Turn::Edit).await?)
}

pub async fn record(conn: &mut Conn, changed: &[Change]) -> Outcome<()> {
    let count = i64::try_from(changed.len()).unwrap_or_default();
    let last: i64 = diesel::update(install::table)
        .set(install::last_change.eq(install::last_change + count))
        .returning(install::last_change)
        .get_result(conn)
        .await?;
    let nonce = changes::nonce.eq(rand::random::<i64>());
    let row = |(number, change)| {
        (changes::number.eq(number), changes::subject.eq(change_text(change)), nonce)
    };
    let rows: Vec<_> = (last - count + 1..).zip(changed).map(row).collect();
    for rows in rows.chunks(CHUNK) {
        diesel::insert_into(changes::table).values(rows).execute(conn).await?;
    }
    let forgotten = changes::table.filter(changes::number.le(last - CHANGE_WINDOW));
    diesel::delete(forgotten).execute(conn).await?;
    Ok(())
}

/// What happened after `known`; with `None`, all that a starting node needs.
pub async fn news(conn: &mut Conn, known: Option<LogPlace>) -> Outcome<News> {
    let from =
        |number: i64| changes::table.filter(changes::number.ge(number)).order(changes::number);
    let place = |&(number, _, nonce): &(i64, String, i64)| LogPlace { number, nonce };
    let mut start = known.unwrap_or_default();
    let mut rows = from(start.number).load(conn).await?;
    // The log forgets its oldest entries, but never its last.
    let has_lost_commits = start.number > 0
        && rows
            .first()
            .map(place)
            .is_none_or(|first| first.number == start.number && first != start);
    if has_lost_commits {
        (start, rows) = (LogPlace::default(), from(0).load(conn).await?);
    }
    let end = rows.last().map_or(start, place);
    let new = rows.iter().filter(|(number, ..)| *number > start.number);
    let changes: Vec<_> = new.map(|(number, text, _)| (*number, parse_change(text))).collect();

    let is_unbroken = known.is_some()
        && !has_lost_commits
        && changes.first().is_none_or(|(number, _)| *number == start.number + 1);
    let site = match is_unbroken && changes.iter().all(|(_, change)| *change != Change::Site) {
        true => None,
        false => Some(super::site::site(conn).await?),
    };
    let install_id = install::table.select(install::install_id).get_result(conn).await?;
    Ok(News { changes, end, site, install_id, has_lost_commits })
}
