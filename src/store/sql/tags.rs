//! The tags in use.

use diesel::sql_types::{BigInt, Text};

use super::filter::owned_by;
use super::prelude::*;
use super::raw;
use crate::access::Scope;
use crate::model::link::label::{MAX_COUNTED_LINKS, MAX_LISTED_TAGS};

/// In alphabetical order. Each is one jump in an index, however many links have it.
pub async fn tags(conn: &mut Conn, scope: Scope) -> StoreResult<Vec<String>> {
    let tags = select(conn, scope, "0").await?;
    Ok(tags.into_iter().map(|(tag, _)| tag).collect())
}

/// The same, each with its number of links, deleted ones included.
pub async fn counted_tags(conn: &mut Conn, scope: Scope) -> StoreResult<Vec<(String, i64)>> {
    let owned = owned_by(scope);
    let count = format!(
        "(SELECT count(*) FROM (
              SELECT 1 FROM link_tags WHERE {owned} AND tag = name LIMIT {MAX_COUNTED_LINKS} + 1
          ) counted)"
    );
    select(conn, scope, &count).await
}

async fn select(conn: &mut Conn, scope: Scope, count: &str) -> StoreResult<Vec<(String, i64)>> {
    #[derive(diesel::QueryableByName)]
    struct Tag {
        #[diesel(sql_type = Text)]
        tag: String,
        #[diesel(sql_type = BigInt)]
        n: i64,
    }
    let owned = owned_by(scope);
    let sql = format!(
        "WITH RECURSIVE used (name) AS (
             SELECT min(tag) FROM link_tags WHERE {owned} UNION ALL
             SELECT (SELECT min(tag) FROM link_tags WHERE {owned} AND tag > name)
             FROM used WHERE name IS NOT NULL)
         SELECT name AS tag, CAST({count} AS BIGINT) AS n FROM used
         WHERE name IS NOT NULL LIMIT {MAX_LISTED_TAGS}"
    );
    let tags: Vec<Tag> = raw::load(conn, sql).await?;
    Ok(tags.into_iter().map(|row| (row.tag, row.n)).collect())
}
