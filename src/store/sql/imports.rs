//! Storing an import's links, and keeping its record.

use std::sync::Arc;

use super::events;
use super::prelude::*;
use super::reclaim;
use crate::access::Scope;
use crate::error::Error;
use crate::model::account::UserId;
use crate::model::event::{Author, Event, EventKind};
use crate::model::import::{ImportId, ImportRecord};
use crate::model::link::draft::NewLink;
use crate::model::link::feed_link::FeedLink;
use crate::model::owner::OwnerId;
use crate::store::rows::import::ImportRow;
use crate::store::schema::{imports, links};

pub async fn begin_import(
    conn: &mut Conn,
    user: UserId,
    owner: OwnerId,
    file_name: String,
    author: Author,
) -> StoreResult<ImportId> {
    events::record(
        conn,
        Event::new(EventKind::ImportStarted, &author, &file_name).for_owner(owner),
    )
    .await?;
    let newest = super::links::last_link(conn).await?.0;
    let id = diesel::insert_into(imports::table)
        .values((
            imports::user_id.eq(user.0),
            imports::owner_id.eq(owner.0),
            imports::file_name.eq(file_name),
            imports::started_at.eq(now_millis()),
            imports::after_link.eq(newest),
            imports::last_link.eq(newest),
        ))
        .returning(imports::id)
        .get_result(conn)
        .await?;
    Ok(ImportId(id))
}

/// The same as `import_links`, with time for the millions of combinations that a busy link has.
pub async fn import_long_histories(
    conn: &mut Conn,
    id: ImportId,
    new: Arc<[NewLink]>,
    author: Author,
) -> StoreResult<Vec<Inserted>> {
    import_links(conn, id, new, author).await
}

/// The usual insert, with the longer deadline that a link's years of clicks may need. The record
/// counts the links in the same commit, so it is right however the import ends.
pub async fn import_links(
    conn: &mut Conn,
    id: ImportId,
    new: Arc<[NewLink]>,
    author: Author,
) -> StoreResult<Vec<Inserted>> {
    dialect::expect_many_links(conn).await?;
    let released = reclaim::release_keys(conn, &new).await?;
    let inserted = super::insert::insert_links(conn, Arc::clone(&new)).await?;
    reclaim::settle(conn, released).await?;
    count_links(conn, id, &new, &inserted).await?;
    let live = live_links(&new, &inserted);
    events::record_for_feed(conn, EventKind::LinksImported, &author, live).await?;
    Ok(inserted)
}

/// To a program, a link that comes in as deleted is no new link.
fn live_links(new: &[NewLink], inserted: &[Inserted]) -> Vec<(OwnerId, FeedLink)> {
    let mut live = Vec::new();
    for (NewLink { draft, .. }, inserted) in new.iter().zip(inserted) {
        if let (Inserted::Created(_), Some(key), None) = (inserted, &draft.key, draft.deleted_at) {
            live.push((draft.owner, FeedLink::new(draft.domain, key)));
        }
    }
    live
}

async fn count_links(
    conn: &mut Conn,
    id: ImportId,
    new: &[NewLink],
    inserted: &[Inserted],
) -> StoreResult<()> {
    let mut created = 0i64;
    let mut last_link = 0;
    let mut owners = foldhash::HashSet::default();
    for (new, inserted) in new.iter().zip(inserted) {
        if let Inserted::Created(link) = inserted {
            created += 1;
            last_link = last_link.max(link.0);
            owners.insert(new.draft.owner);
        }
    }
    let row = imports::table.find(id.0);
    let counted = diesel::update(row.filter(imports::undone_at.is_null()))
        .set(imports::created.eq(imports::created + created))
        .returning((imports::owner_id, imports::last_link));
    let Some((owner, earlier_last)) = counted.get_result::<(i64, i64)>(conn).await.optional()?
    else {
        return Err(Error::conflict("This import was undone while it ran.").into());
    };
    let has_ownerless = owners.remove(&OwnerId::NOBODY);
    owners.remove(&OwnerId(owner));
    diesel::update(row)
        .set((
            imports::last_link.eq(last_link.max(earlier_last)),
            has_ownerless.then_some(imports::has_ownerless.eq(true)),
            (!owners.is_empty()).then_some(imports::has_others.eq(true)),
        ))
        .execute(conn)
        .await?;
    Ok(())
}

/// Lets the links with these `url_hash`es be known by them after an edit too.
pub async fn keep_row_hashes(conn: &mut Conn, hashes: Arc<[String]>) -> StoreResult<()> {
    diesel::update(links::table.filter(links::url_hash.eq_any(&*hashes)))
        .set(links::row_hash.eq(links::url_hash))
        .execute(conn)
        .await?;
    Ok(())
}

pub async fn finish_import(
    conn: &mut Conn,
    id: ImportId,
    present: i64,
    refused: i64,
    author: Author,
) -> StoreResult<()> {
    let row: ImportRow = diesel::update(imports::table.find(id.0))
        .set((
            imports::finished.eq(true),
            imports::present.eq(present),
            imports::refused.eq(refused),
        ))
        .get_result(conn)
        .await?;
    let record = ImportRecord::from(row);
    let event = Event::new(EventKind::ImportFinished, &author, &record.file_name);
    events::record(conn, event.for_owner(record.owner).setting("Links", record.counts())).await
}

pub async fn import_by_id(conn: &mut Conn, id: ImportId) -> StoreResult<Option<ImportRecord>> {
    let row = imports::table.find(id.0).get_result::<ImportRow>(conn).await.optional()?;
    Ok(row.map(Into::into))
}

/// Newest first. `scope` is that of the owners that they were run for.
pub async fn list_imports(
    conn: &mut Conn,
    scope: Scope,
    before: Option<ImportId>,
    limit: u16,
) -> StoreResult<Vec<ImportRecord>> {
    let mut rows = imports::table.order(imports::id.desc()).limit(limit.into()).into_boxed();
    if let Scope::Owner(owner) = scope {
        rows = rows.filter(imports::owner_id.eq(owner.0));
    }
    if let Some(before) = before {
        rows = rows.filter(imports::id.lt(before.0));
    }
    Ok(rows.load::<ImportRow>(conn).await?.into_iter().map(Into::into).collect())
}
