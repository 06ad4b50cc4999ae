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
    let row =
        |(number, change)| (changes::number.eq(number), changes::subject.eq(change_text(change)));
    let rows: Vec<_> = (last - count + 1..).zip(changed).map(row).collect();
    for rows in rows.chunks(CHUNK) {
        diesel::insert_into(changes::table).values(rows).execute(conn).await?;
    }
    let forgotten = changes::table.filter(changes::number.le(last - CHANGE_WINDOW));
    diesel::delete(forgotten).execute(conn).await?;
    Ok(())
}

/// What happened after change `known`; with `None`, all that a starting node needs.
pub async fn news(conn: &mut Conn, known: Option<i64>) -> Outcome<News> {
    let state = install::table.select((install::install_id, install::last_change));
    let (install_id, last): (String, i64) = state.get_result(conn).await?;
    let after = known.unwrap_or(0);
    let later = changes::table.filter(changes::number.gt(after)).order(changes::number);
    let rows: Vec<(i64, String)> = if last > after { later.load(conn).await? } else { Vec::new() };
    let rolled_back_to = (last < after).then_some(last);
    let changes: Vec<_> = rows.iter().map(|(number, text)| (*number, parse_change(text))).collect();
    let missed = known.is_none_or(|known| changes.first().is_some_and(|(n, _)| *n > known + 1));
    let names_site = changes.iter().any(|(_, change)| *change == Change::Site);
    let site = if missed || names_site || rolled_back_to.is_some() {
        Some(super::site::load(conn).await?)
    } else {
        None
    };
    Ok(News { changes, site, install_id, rolled_back_to })
}
