//! Undoing an import, a step at a time. It can stop after any step, and go on later.
//!
//! A stretch of its links is purged first, so that nobody can edit one any more. Then their clicks
//! are taken out, which may need more steps. Only then are they marked as undone.

use super::prelude::*;
use super::{changes, erase, events, merge, raw, shares};
use crate::model::event::{Author, Event, EventKind};
use crate::model::import::{ImportId, ImportRecord};
use crate::model::link::address::Address;
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::store::rows::import::ImportRow;
use crate::store::schema::{self, imports, link_history, link_keys, link_tags, links};

const LINKS_A_STEP: i64 = 1000;
/// Each key is an entry of the change log. This is ten times what one link can have.
const KEYS_A_STEP: u16 = 5000;

/// From this commit on, an import that is still running can add no link.
pub async fn begin_undo(conn: &mut Conn, id: ImportId, author: Author) -> StoreResult<()> {
    let begun = diesel::update(imports::table.find(id.0).filter(imports::undone_at.is_null()))
        .set(imports::undone_at.eq(now_millis()))
        .returning((imports::file_name, imports::owner_id));
    match begun.get_result::<(String, i64)>(conn).await.optional()? {
        Some((file_name, owner)) => {
            let event = Event::new(EventKind::ImportUndone, &author, file_name);
            events::record(conn, event.for_owner(OwnerId(owner))).await
        }
        None => Ok(()),
    }
}

/// Returns the record as it is afterwards.
pub async fn undo_step(conn: &mut Conn, id: ImportId, author: Author) -> StoreResult<ImportRecord> {
    changes::begin_link_edit(conn).await?;
    let record = imports::table.find(id.0);
    let (after, last): (i64, i64) =
        record.select((imports::after_link, imports::last_link)).get_result(conn).await?;
    let mut ids: Vec<i64> = links::table
        .filter(links::id.between(after + 1, last))
        .filter(links::import_id.eq(id.0))
        .select(links::id)
        .order(links::id)
        .limit(LINKS_A_STEP)
        .load(conn)
        .await?;

    let mut done_through = last;
    let mut removed = 0;
    if !ids.is_empty() {
        let keys = keys_of_first(conn, &mut ids).await?;
        record_removal(conn, &ids, &author).await?;
        purge(conn, &ids).await?;
        changes::record(conn, &keys).await?;
        merge::merge_links(conn, &ids).await?;
        done_through = after;
        if !erase::take_out(conn, &ids, i64::MAX).await?.has_more {
            let undone = diesel::update(links::table.filter(links::id.eq_any(&ids)));
            removed = undone.set(links::undone.eq(true)).execute(conn).await?;
            done_through = ids[ids.len() - 1];
        }
    }
    let removed = imports::removed + i64::try_from(removed).unwrap_or_default();
    let row: ImportRow = diesel::update(record)
        .set((imports::after_link.eq(done_through), imports::removed.eq(removed)))
        .get_result(conn)
        .await?;
    Ok(row.into())
}

/// Cuts `ids` down to as many links as have few enough keys, and returns those keys.
async fn keys_of_first(conn: &mut Conn, ids: &mut Vec<i64>) -> StoreResult<Vec<Change>> {
    let mut keys: Vec<(i64, i64, String)> = link_keys::table
        .filter(link_keys::link_id.eq_any(&*ids))
        .select((link_keys::link_id, link_keys::domain_id, link_keys::key))
        .order(link_keys::link_id)
        .limit(i64::from(KEYS_A_STEP) + 1)
        .load(conn)
        .await?;
    if let Some(&(one_too_many, ..)) = keys.get(usize::from(KEYS_A_STEP)) {
        ids.retain(|id| *id < one_too_many);
        keys.retain(|(id, ..)| *id < one_too_many);
    }
    let change =
        |(_, domain, key): (i64, i64, String)| Change::Key(Address::new(DomainId(domain), &key));
    Ok(keys.into_iter().map(change).collect())
}

/// Leaves out the links that an earlier step has purged.
async fn record_removal(conn: &mut Conn, ids: &[i64], author: &Author) -> StoreResult<()> {
    let whole = links::table.filter(links::id.eq_any(ids)).filter(links::purged.eq(false));
    let ids: Vec<i64> = whole.select(links::id).load(conn).await?;
    let gone =
        events::feed_links(conn, &ids).await?.into_iter().map(|(_, owner, link)| (owner, link));
    events::record_for_feed(conn, EventKind::LinksUndone, author, gone.collect()).await
}

/// What `Edit::Purge` does, without reading each link. `import_id` and `row_hash` stay.
async fn purge(conn: &mut Conn, ids: &[i64]) -> StoreResult<()> {
    let sql = format!(
        "UPDATE links SET purged = TRUE, deleted_at = coalesce(deleted_at, {}),
             url = '', url_hash = NULL, title = NULL, external_id = NULL, words = '', loose_words = '',
             redirect_status = 301, starts_at = NULL, expires_at = NULL, max_clicks = NULL,
             password_hash = NULL, forward_query = FALSE, disabled = FALSE, options = NULL,
             clicks = 0, bots = 0, imported_clicks = 0, uses = 0, history_until = NULL
         WHERE id IN ({}) AND (NOT purged OR words <> '')",
        now_millis(),
        raw::list(ids)
    );
    diesel::sql_query(sql).execute(conn).await?;
    diesel::delete(link_tags::table.filter(link_tags::link_id.eq_any(ids))).execute(conn).await?;
    let history = link_history::table.filter(link_history::link_id.eq_any(ids));
    diesel::delete(history).execute(conn).await?;
    // An undone link may lose its row, and on SQLite a later link may then get its number.
    let trails = schema::events::table.filter(schema::events::link_id.eq_any(ids));
    diesel::delete(trails).execute(conn).await?;
    shares::end_for_links(conn, ids).await
}
