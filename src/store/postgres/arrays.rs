//! Inserting links and keys into PostgreSQL as one array a column.
//!
//! With a parameter for each value, the server takes a third longer over a large batch.

use diesel::QueryResult;
use diesel::dsl::SqlTypeOf;
use diesel::sql_types::Array;
use diesel_async::{AsyncPgConnection, RunQueryDsl};

use super::prepared::Prepared;
use crate::store::rows::Number;
use crate::store::rows::columns::{with_key_columns, with_link_columns};
use crate::store::rows::link::{KeyRow, LinkRow};
use crate::store::schema::{link_keys, links};

macro_rules! insert_by_column {
    ($rows:ident, $returning:literal; $row:ident => $table:ident: $($column:ident),*) => {{
        // A field that is not listed fails to compile here.
        let _ = |$row { $($column: _),* }| ();
        Prepared::new(
            concat!(
                "INSERT INTO ", stringify!($table), " (", stringify!($($column),*), ") ",
                "SELECT * FROM unnest("
            ),
            concat!(") ON CONFLICT DO NOTHING RETURNING ", $returning),
        )
        $(.bind::<Array<SqlTypeOf<$table::$column>>>($rows.iter().map(|row| &row.$column).collect::<Vec<_>>()))*
    }};
}

/// Stores `rows` in their order, and returns the ids of those that clashed with no other.
pub async fn insert_link_rows(
    conn: &mut AsyncPgConnection,
    rows: &[LinkRow],
) -> QueryResult<Vec<i64>> {
    let insert = with_link_columns!(insert_by_column!(rows, "id AS n"));
    Ok(insert.load::<Number>(conn).await?.into_iter().map(|id| id.n).collect())
}

/// Likewise, and returns the link, domain and key of each.
pub async fn insert_key_rows(
    conn: &mut AsyncPgConnection,
    rows: &[KeyRow],
) -> QueryResult<Vec<(i64, i64, String)>> {
    #[derive(diesel::QueryableByName)]
    #[diesel(table_name = link_keys)]
    struct Won {
        link_id: i64,
        domain_id: i64,
        key: String,
    }
    let insert = with_key_columns!(insert_by_column!(rows, "link_id, domain_id, key"));
    let won = insert.load::<Won>(conn).await?.into_iter();
    Ok(won.map(|won| (won.link_id, won.domain_id, won.key)).collect())
}
