//! What the shared queries need to know of PostgreSQL.

use std::pin::pin;

use diesel::query_builder::{BoxedSqlQuery, SqlQuery};
use diesel::sql_types::BigInt;
use diesel::{QueryResult, QueryableByName};
pub use diesel_async::RunQueryDsl;
use diesel_async::SimpleAsyncConnection;
use futures_util::TryStreamExt;

pub use super::arrays::{insert_key_rows, insert_link_rows};
use super::prepared::Prepared;
use crate::model::search::WordMatch;
use crate::store::failure::StoreResult;
use crate::store::rows::{Line, Number};
use crate::store::transaction::AdvisoryLock;

pub type Db = diesel::pg::Pg;
pub type Conn = diesel_async::AsyncPgConnection;

/// Comes before the number of a bound parameter.
pub const BIND: char = '$';
/// Keeps the selected rows from being deleted until the commit.
pub const KEEP_ROWS: &str = "FOR KEY SHARE";
/// Keeps the selected rows from being changed until the commit.
pub const LOCK_ROWS: &str = "FOR NO KEY UPDATE";
/// The same, but passes over the rows that another transaction has locked.
pub const LOCK_FREE_ROWS: &str = "FOR UPDATE SKIP LOCKED";
/// Ends a subquery that has to be planned by itself, and not by walking the sort order.
pub const FENCE: &str = "OFFSET 0";
/// The function that finds a text in another, and gives 0 if it is not there.
pub const POSITION: &str = "strpos";
/// The host and port of a `url` that has them.
pub const AUTHORITY: &str = "split_part(url, '/', 3)";
/// The `url` of each rule and variant of a row of `links`, and its fallback.
pub const OTHER_TARGETS: &str = "
    SELECT value ->> 'url' AS url FROM json_array_elements(links.options::json -> 'rules')
    UNION ALL SELECT value ->> 'url' FROM json_array_elements(links.options::json -> 'split')
    UNION ALL SELECT links.options::json ->> 'fallback_url'";

/// The condition that the expression `bytes` holds the expression `text`.
pub fn holds_text(bytes: &str, text: &str) -> String {
    format!("position(convert_to({text}, 'UTF8') IN {bytes}) > 0")
}

/// What the index `links_by_target` holds of the expression `url`.
pub fn indexed_target(url: &str) -> String {
    format!("hashtextextended({url}, 0)")
}

/// Shows `see` each row as it comes.
pub async fn each_row<Row: QueryableByName<Db> + Send + 'static>(
    conn: &mut Conn,
    query: BoxedSqlQuery<'static, Db, SqlQuery>,
    mut see: impl FnMut(Row) -> StoreResult<()>,
) -> StoreResult<()> {
    let mut rows = pin!(query.load_stream::<Row>(conn).await?);
    while let Some(row) = rows.try_next().await? {
        see(row)?;
    }
    Ok(())
}

/// Waits until no other transaction has this lock, and keeps it until the commit.
pub async fn lock(conn: &mut Conn, lock: AdvisoryLock) -> QueryResult<()> {
    conn.batch_execute(&format!("SELECT pg_advisory_xact_lock({})", lock.number())).await
}

/// Takes this lock only if it is free, so that those who wait for it come first.
pub async fn try_lock(conn: &mut Conn, lock: AdvisoryLock) -> QueryResult<bool> {
    let sql = format!("SELECT pg_try_advisory_xact_lock({})::int::bigint AS n", lock.number());
    Ok(diesel::sql_query(sql).get_result::<Number>(conn).await?.n == 1)
}

/// The transactions that may have drawn the id of an event and not committed it. An insert locks
/// its table before it draws, and until after its commit can be seen.
pub async fn event_writers(conn: &mut Conn) -> QueryResult<Vec<String>> {
    let holders = diesel::sql_query(
        "SELECT virtualtransaction AS text FROM pg_locks
         WHERE relation = 'events'::regclass AND mode = 'RowExclusiveLock'
         AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
    );
    Ok(holders.load::<Line>(conn).await?.into_iter().map(|holder| holder.text).collect())
}

/// For the rest of this transaction, lets the word index take new words in large runs.
pub async fn expect_many_links(conn: &mut Conn) -> QueryResult<()> {
    conn.batch_execute("SET LOCAL gin_pending_list_limit = '8MB'; SET LOCAL work_mem = '32MB'")
        .await
}

pub async fn new_link_ids(conn: &mut Conn, count: usize) -> QueryResult<Vec<i64>> {
    let ids: Vec<Number> =
        Prepared::new("SELECT nextval('links_id_seq') AS n FROM generate_series(1, ", ")")
            .bind::<BigInt>(i64::try_from(count).unwrap_or_default())
            .load(conn)
            .await?;
    Ok(ids.into_iter().map(|id| id.n).collect())
}

/// A source of at least the `links` that have all `words`, and the text to bind as `bind`.
pub fn links_with_words(words: &[String], matching: WordMatch, bind: &str) -> (String, String) {
    let has_all = |column| {
        format!(
            "array_to_tsvector(array_remove(string_to_array({column}, ' '), '')) @@ {bind}::tsquery"
        )
    };
    let source = format!(
        "(SELECT * FROM links WHERE {} OR (loose_words <> '' AND {}) {FENCE}) links",
        has_all("words"),
        has_all("loose_words")
    );
    let rest = if matching == WordMatch::Start { ":*" } else { "" };
    let terms: Vec<_> = words.iter().map(|word| format!("'{word}'{rest}")).collect();
    (source, terms.join(" & "))
}

/// The index here keeps itself current.
pub async fn index_words(_: &mut Conn) -> QueryResult<bool> {
    Ok(false)
}

/// Only the indexes' owner may, and not on a standby.
pub async fn merge_new_words(conn: &mut Conn) -> QueryResult<()> {
    conn.batch_execute(
        "SELECT gin_clean_pending_list(oid) FROM pg_class
         WHERE oid IN ('links_by_word'::regclass, 'links_by_loose_word'::regclass)
         AND pg_has_role(relowner, 'USAGE') AND NOT pg_is_in_recovery()",
    )
    .await
}
