//! What the shared queries need to know of SQLite.

use std::future::{Ready, ready};

use diesel::connection::DefaultLoadingMode;
use diesel::query_builder::{BoxedSqlQuery, SqlQuery};
use diesel::query_dsl::methods::{ExecuteDsl, LoadQuery};
use diesel::{QueryResult, QueryableByName};

pub use super::inserts::{insert_key_rows, insert_link_rows};
use crate::model::search::WordMatch;
use crate::store::failure::StoreResult;
use crate::store::schema::links;
use crate::store::transaction::AdvisoryLock;

pub type Db = diesel::sqlite::Sqlite;
pub type Conn = diesel::SqliteConnection;

/// The methods of diesel-async, over plain diesel.
pub trait RunQueryDsl: diesel::RunQueryDsl<Conn> {
    fn execute(self, conn: &mut Conn) -> Ready<QueryResult<usize>>
    where
        Self: ExecuteDsl<Conn>,
    {
        ready(diesel::RunQueryDsl::execute(self, conn))
    }

    fn load<'q, U>(self, conn: &mut Conn) -> Ready<QueryResult<Vec<U>>>
    where
        Self: LoadQuery<'q, Conn, U>,
    {
        ready(diesel::RunQueryDsl::load(self, conn))
    }

    fn get_result<'q, U>(self, conn: &mut Conn) -> Ready<QueryResult<U>>
    where
        Self: LoadQuery<'q, Conn, U>,
    {
        ready(diesel::RunQueryDsl::get_result(self, conn))
    }
}

impl<T: diesel::RunQueryDsl<Conn>> RunQueryDsl for T {}

/// Comes before the number of a bound parameter.
pub const BIND: char = '?';
/// The one writer needs nothing to keep selected rows from being deleted.
pub const KEEP_ROWS: &str = "";
/// Nor from being changed.
pub const LOCK_ROWS: &str = "";
pub const LOCK_FREE_ROWS: &str = "";
/// Ends a subquery that has to be planned by itself. Here a cross join sees to that.
pub const FENCE: &str = "";
/// The function that finds a text in another, and gives 0 if it is not there.
pub const POSITION: &str = "instr";
/// The host and port of a `url` that has them.
pub const AUTHORITY: &str = "substr(url, instr(url, ':') + 3,
    instr(substr(url, instr(url, ':') + 3, 300) || '/', '/') - 1)";
/// The `url` of each rule and variant of a row of `links`, and its fallback.
pub const OTHER_TARGETS: &str = "
    SELECT value ->> 'url' AS url FROM json_each(links.options, '$.rules')
    UNION ALL SELECT value ->> 'url' FROM json_each(links.options, '$.split')
    UNION ALL SELECT links.options ->> 'fallback_url'";

/// The condition that the expression `bytes` holds the expression `text`.
pub fn holds_text(bytes: &str, text: &str) -> String {
    format!("instr({bytes}, CAST({text} AS BLOB)) > 0")
}

/// What the index `links_by_target` holds of the expression `url`.
pub fn indexed_target(url: &str) -> String {
    format!("substr({url}, 1, 500)")
}

/// Shows `see` each row as it comes.
pub async fn each_row<Row: QueryableByName<Db> + 'static>(
    conn: &mut Conn,
    query: BoxedSqlQuery<'static, Db, SqlQuery>,
    mut see: impl FnMut(Row) -> StoreResult<()>,
) -> StoreResult<()> {
    let rows = diesel::RunQueryDsl::load_iter::<Row, DefaultLoadingMode>(query, conn);
    rows?.try_for_each(|row| see(row?))
}

/// SQLite has one writer at a time anyway.
pub async fn lock(_: &mut Conn, _: AdvisoryLock) -> QueryResult<()> {
    Ok(())
}

pub async fn try_lock(_: &mut Conn, _: AdvisoryLock) -> QueryResult<bool> {
    Ok(true)
}

/// With one writer, ids follow commit order, so no reader has to wait for any.
pub async fn event_writers(_: &mut Conn) -> QueryResult<Vec<String>> {
    Ok(Vec::new())
}

/// The word index here is filled in bulk anyway.
pub async fn expect_many_links(_: &mut Conn) -> QueryResult<()> {
    Ok(())
}

pub async fn new_link_ids(conn: &mut Conn, count: usize) -> QueryResult<Vec<i64>> {
    use diesel::QueryDsl;

    let last = links::table.select(diesel::dsl::max(links::id));
    let last: Option<i64> = RunQueryDsl::get_result(last, conn).await?;
    Ok((last.unwrap_or(0) + 1..).take(count).collect())
}

/// A source of at least the `links` that have all `words`, and the text to bind as `bind`.
pub fn links_with_words(words: &[String], matching: WordMatch, bind: &str) -> (String, String) {
    // A link with loose words is in both indexes, and must come from one.
    let source = format!(
        "(SELECT rowid AS hit, FALSE AS loose FROM link_words WHERE link_words MATCH {bind}
          UNION ALL SELECT rowid, TRUE FROM link_loose_words WHERE link_loose_words MATCH {bind}
          UNION ALL SELECT id, NULL FROM links WHERE id > (SELECT through FROM link_words_progress))
         CROSS JOIN links
         ON links.id = hit AND (loose IS NULL OR loose = (coalesce(loose_words, '') <> ''))"
    );
    let rest = if matching == WordMatch::Start { "*" } else { "" };
    let terms: Vec<_> = words.iter().map(|word| format!("\"{word}\"{rest}")).collect();
    (source, terms.join(" "))
}

/// Indexes the next stretch of links, if a whole one is waiting. Says whether one was.
pub async fn index_words(conn: &mut Conn) -> QueryResult<bool> {
    const STRETCH: i64 = 4000;
    let advance = diesel::sql_query(format!(
        "UPDATE link_words_progress SET through = through + {STRETCH}
         WHERE through + {STRETCH} <= (SELECT max(id) FROM links)"
    ));
    if RunQueryDsl::execute(advance, conn).await? == 0 {
        return Ok(false);
    }
    let index = diesel::sql_query(format!(
        "INSERT INTO link_words (rowid, words)
         SELECT id, words FROM link_words_progress CROSS JOIN links
         WHERE id > through - {STRETCH} AND id <= through"
    ));
    RunQueryDsl::execute(index, conn).await.map(|_| true)
}

/// The index here keeps no list of new words.
pub async fn merge_new_words(_: &mut Conn) -> QueryResult<()> {
    Ok(())
}
