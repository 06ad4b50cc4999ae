//! The upkeep of what a search reads.

use super::changes;
use super::prelude::*;
use super::stretch::read_stretch;
use crate::model::link::LinkId;
use crate::model::search::Words;
use crate::store::schema::{links, links_without_loose_words};

/// Brings the word index one step further. Says whether there was anything to do.
pub async fn index_words(conn: &mut Conn) -> StoreResult<bool> {
    Ok(dialect::index_words(conn).await?)
}

/// It changes no row, and so needs no transaction.
pub async fn merge_new_words(conn: &mut Conn) -> StoreResult<()> {
    Ok(dialect::merge_new_words(conn).await?)
}

/// The next links whose words an earlier release wrote, and that may need loose ones.
pub async fn links_lacking_loose_words(conn: &mut Conn) -> StoreResult<Vec<LinkId>> {
    let ids: Vec<i64> =
        links_without_loose_words::table.select(links_without_loose_words::id).load(conn).await?;
    Ok(ids.into_iter().map(LinkId).collect())
}

/// Takes as many of `ids` as make a stretch.
pub async fn fill_loose_words(conn: &mut Conn, ids: Vec<LinkId>) -> StoreResult<()> {
    changes::begin_link_edit(conn).await?;
    for link in read_stretch(conn, ids).await?.links {
        let words = links::loose_words.eq(Words::of(&link).loose);
        diesel::update(links::table.find(link.id.0)).set(words).execute(conn).await?;
    }
    Ok(())
}
