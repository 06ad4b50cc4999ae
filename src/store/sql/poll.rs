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
    let has_lost_commits = is_lost(start, rows.first().map(position));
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
    let is_unchanged =
        |subject: Change| is_unbroken && changes.iter().all(|(_, change)| *change != subject);
    let site = if is_unchanged(Change::Site) { None } else { Some(super::site::site(conn).await?) };
    let admin_tokens = if is_unchanged(Change::Access) {
        None
    } else {
        Some(super::principals::admin_tokens(conn).await?)
    };
    let install_id = install_id(conn).await?;
    Ok(ChangesSince { changes, end, site, admin_tokens, install_id, has_lost_commits, has_more })
}

pub async fn install_id(conn: &mut Conn) -> StoreResult<String> {
    Ok(install::table.select(install::install_id).get_result(conn).await?)
}

/// Whether the database has lost the commit of the entry `known`. `first` is the first entry that the
/// log has from that number on.
fn is_lost(known: LogPosition, first: Option<LogPosition>) -> bool {
    match first {
        _ if known.number == 0 => false,
        // The log drops its oldest entries, but never its last.
        None => true,
        Some(first) => first.number == known.number && first.nonce != known.nonce,
    }
}

async fn latest(conn: &mut Conn) -> StoreResult<Vec<Row>> {
    let mut rows = changes::table.order(changes::number.desc()).limit(PAGE).load(conn).await?;
    rows.reverse();
    Ok(rows)
}
