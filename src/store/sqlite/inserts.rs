//! Inserting links and keys into SQLite, with one kept statement for each row.
//!
//! With no round trip to save, that beats a long statement that has to be compiled every time. It is
//! written by hand because diesel's own insert goes over a row's values five times to bind them.

use diesel::dsl::SqlTypeOf;
use diesel::query_builder::{AstPass, QueryFragment, QueryId};
use diesel::sqlite::Sqlite;
use diesel::{Connection, QueryResult, SqliteConnection};

use crate::store::rows::columns::{with_key_columns, with_link_columns};
use crate::store::rows::link::{KeyRow, LinkRow};
use crate::store::schema::{link_keys, links};

struct Insert<'a, Row>(&'a Row);

/// diesel finds the kept statement by this type.
impl<Row: 'static> QueryId for Insert<'_, Row> {
    type QueryId = Insert<'static, Row>;
}

macro_rules! insert_of {
    (; $row:ident => $table:ident: $first:ident, $($column:ident),*) => {
        impl QueryFragment<Sqlite> for Insert<'_, $row> {
            fn walk_ast<'b>(&'b self, mut pass: AstPass<'_, 'b, Sqlite>) -> QueryResult<()> {
                let $row { $first, $($column),* } = self.0;
                pass.push_sql(concat!("INSERT INTO ", stringify!($table), " ("));
                pass.push_sql(concat!(stringify!($first, $($column),*), ") VALUES ("));
                pass.push_bind_param::<SqlTypeOf<$table::$first>, _>($first)?;
                $(
                    pass.push_sql(", ");
                    pass.push_bind_param::<SqlTypeOf<$table::$column>, _>($column)?;
                )*
                pass.push_sql(") ON CONFLICT DO NOTHING");
                Ok(())
            }
        }
    };
}

with_link_columns!(insert_of!());
with_key_columns!(insert_of!());

/// Returns the ids of the rows that clashed with no other.
pub async fn insert_link_rows(
    conn: &mut SqliteConnection,
    rows: &[LinkRow],
) -> QueryResult<Vec<i64>> {
    let mut stored = Vec::new();
    for row in rows {
        if conn.execute_returning_count(&Insert(row))? == 1 {
            stored.push(row.id);
        }
    }
    Ok(stored)
}

/// Returns the link, domain and key of the rows that clashed with no other.
pub async fn insert_key_rows(
    conn: &mut SqliteConnection,
    rows: &[KeyRow],
) -> QueryResult<Vec<(i64, i64, String)>> {
    let mut won = Vec::new();
    for row in rows {
        if conn.execute_returning_count(&Insert(row))? == 1 {
            won.push((row.link_id, row.domain_id, row.key.clone()));
        }
    }
    Ok(won)
}
