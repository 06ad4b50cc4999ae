//! Hand-written SQL, for queries whose plan matters. Text is always bound; only numbers are
//! written into the statement.

use std::fmt::Display;

use diesel::QueryableByName;
use diesel::query_builder::{BoxedSqlQuery, SqlQuery};
use diesel::sql_types::Text;

use super::prelude::*;
use crate::store::rows::{Line, Number, Pair};

/// The texts that one statement binds.
#[derive(Default)]
pub struct Binds(Vec<String>);

impl Binds {
    /// The placeholder that the next bound text will get.
    pub fn next_placeholder(&self) -> String {
        format!("{}{}", dialect::BIND, self.0.len() + 1)
    }

    /// Binds `text` and returns its placeholder.
    pub fn text(&mut self, text: impl Into<String>) -> String {
        let placeholder = self.next_placeholder();
        self.0.push(text.into());
        placeholder
    }

    pub async fn load<Row>(self, conn: &mut Conn, sql: String) -> StoreResult<Vec<Row>>
    where
        Row: QueryableByName<dialect::Db> + Send + 'static,
    {
        Ok(self.query(sql).load(conn).await?)
    }

    /// For a query with the one column `n`.
    pub async fn numbers(self, conn: &mut Conn, sql: String) -> StoreResult<Vec<i64>> {
        let rows: Vec<Number> = self.load(conn, sql).await?;
        Ok(rows.into_iter().map(|row| row.n).collect())
    }

    /// For a query that counts into the column `n`. Without a row, or below 0, the count is 0.
    pub async fn count(self, conn: &mut Conn, sql: String) -> StoreResult<usize> {
        let count = self.numbers(conn, sql).await?.pop().unwrap_or(0);
        Ok(usize::try_from(count).unwrap_or(0))
    }

    /// For a query with the columns `id` and `n`.
    pub async fn pairs(self, conn: &mut Conn, sql: String) -> StoreResult<Vec<(i64, i64)>> {
        let rows: Vec<Pair> = self.load(conn, sql).await?;
        Ok(rows.into_iter().map(|row| (row.id, row.n)).collect())
    }

    /// For a query with the one column `text`.
    pub async fn texts(self, conn: &mut Conn, sql: String) -> StoreResult<Vec<String>> {
        let rows: Vec<Line> = self.load(conn, sql).await?;
        Ok(rows.into_iter().map(|row| row.text).collect())
    }

    pub async fn execute(self, conn: &mut Conn, sql: String) -> StoreResult<()> {
        self.query(sql).execute(conn).await?;
        Ok(())
    }

    /// Shows `see` each row as it comes.
    pub async fn each_row<Row>(
        self,
        conn: &mut Conn,
        sql: String,
        see: impl FnMut(Row) -> StoreResult<()>,
    ) -> StoreResult<()>
    where
        Row: QueryableByName<dialect::Db> + Send + 'static,
    {
        dialect::each_row(conn, self.query(sql), see).await
    }

    fn query(self, sql: String) -> BoxedSqlQuery<'static, dialect::Db, SqlQuery> {
        let query = diesel::sql_query(sql).into_boxed();
        self.0.into_iter().fold(query, |query, text| query.bind::<Text, _>(text))
    }
}

/// `Binds::load` for a query that binds nothing.
pub async fn load<Row>(conn: &mut Conn, sql: String) -> StoreResult<Vec<Row>>
where
    Row: QueryableByName<dialect::Db> + Send + 'static,
{
    Binds::default().load(conn, sql).await
}

/// `Binds::numbers` for a query that binds nothing.
pub async fn numbers(conn: &mut Conn, sql: String) -> StoreResult<Vec<i64>> {
    Binds::default().numbers(conn, sql).await
}

/// `Binds::pairs` for a query that binds nothing.
pub async fn pairs(conn: &mut Conn, sql: String) -> StoreResult<Vec<(i64, i64)>> {
    Binds::default().pairs(conn, sql).await
}

/// Whether a query with the one column `n` gives a row.
pub async fn exists(conn: &mut Conn, sql: String) -> StoreResult<bool> {
    Ok(!numbers(conn, sql).await?.is_empty())
}

/// With commas between them.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
