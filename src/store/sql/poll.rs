//! Reading the change log, as every node does five times a second.

use super::prelude::*;
use crate::store::rows::change::parse_change;
use crate::store::schema::{changes, install};

/// Entries in one read. A starting node takes this many of the latest.
const PAGE: i64 = 5000;

type Row = (i64, String, i64);

/// What happened after `known`; with `None`, all that a starting node needs.
pub async fn changes_since(
    conn: &mut Conn,
    known: Option<LogPosition>,
) -> StoreResult<ChangesSince> {
    let position = |&(number, _, nonce): &Row| LogPosition { number, nonce };
    let mut start = known.unwrap_or_default();
    let mut rows = match known {
        Some(known) => {
            let from_known = changes::table.filter(changes::number.ge(known.number));
            from_known.order(changes::number).limit(PAGE).load(conn).await?
        }
        None => latest(conn).await?,
    };
    // The log forgets its oldest entries, but never its last.
    let has_lost_commits = start.number > 0
        && rows
            .first()
            .map(position)
            .is_none_or(|first| first.number == start.number && first != start);
    if has_lost_commits {
        start = LogPosition::default();
        rows = latest(conn).await?;
    }
    let end = rows.last().map_or(start, position);
    let has_more = i64::try_from(rows.len()) == Ok(PAGE);
    let new = rows.iter().filter(|(number, ..)| *number > start.number);
    let changes: Vec<_> = new.map(|(number, text, _)| (*number, parse_change(text))).collect();

    let is_unbroken = known.is_some()
        && !has_lost_commits
        && changes.first().is_none_or(|(number, _)| *number == start.number + 1);
    let is_known =
        |subject: Change| is_unbroken && changes.iter().all(|(_, change)| *change != subject);
    let site = if is_known(Change::Site) { None } else { Some(super::site::site(conn).await?) };
    let admin_tokens = if is_known(Change::Access) {
        None
    } else {
        Some(super::principals::admin_tokens(conn).await?)
    };
    let install_id = install::table.select(install::install_id).get_result(conn).await?;
    Ok(ChangesSince { changes, end, site, admin_tokens, install_id, has_lost_commits, has_more })
}

async fn latest(conn: &mut Conn) -> StoreResult<Vec<Row>> {
    let mut rows = changes::table.order(changes::number.desc()).limit(PAGE).load(conn).await?;
    rows.reverse();
    Ok(rows)
}
