//! Reading and deleting many rows by a primary key of several numbers, which diesel cannot express.

use super::prelude::*;
use super::raw;

pub struct CompositeKey<const N: usize> {
    pub table: &'static str,
    pub columns: [&'static str; N],
}

impl<const N: usize> CompositeKey<N> {
    /// A query for the key and `column` of the rows that have `keys`: at least one, at most `CHUNK`.
    pub fn select(&self, column: &str, keys: &[[i64; N]]) -> String {
        format!("SELECT {}, {column} {}", raw::list(self.columns), self.source(keys))
    }

    pub async fn delete(&self, conn: &mut Conn, keys: &[[i64; N]]) -> StoreResult<()> {
        let columns = raw::list(self.columns);
        for keys in keys.chunks(CHUNK) {
            let sql = format!(
                "DELETE FROM {} WHERE ({columns}) IN (SELECT {columns} {})",
                self.table,
                self.source(keys)
            );
            diesel::sql_query(sql).execute(conn).await?;
        }
        Ok(())
    }

    /// The `FROM` and `WHERE` of a query for `keys`. A cross join makes SQLite start from the keys.
    fn source(&self, keys: &[[i64; N]]) -> String {
        let values = raw::list(keys.iter().map(|key| format!("({})", raw::list(key))));
        // Both stores name the columns of `VALUES` column1, column2 and so on.
        let numbered = self.columns.iter().zip(1..=N);
        let equal: Vec<_> =
            numbered.map(|(name, number)| format!("{name} = column{number}")).collect();
        format!(
            "FROM (VALUES {values}) wanted CROSS JOIN {} WHERE {}",
            self.table,
            equal.join(" AND ")
        )
    }
}
