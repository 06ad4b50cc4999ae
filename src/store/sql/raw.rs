//! Hand-written SQL, for queries whose plan matters. Text is always bound; only numbers are
//! written into the statement.

use std::fmt::Display;

use diesel::QueryableByName;
use diesel::query_builder::{BoxedSqlQuery, SqlQuery};
use diesel::sql_types::Text;

use super::prelude::*;

#[derive(Default, Clone)]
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

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
