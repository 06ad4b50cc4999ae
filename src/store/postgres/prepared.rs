//! Hand-written SQL that a connection prepares once.
//!
//! diesel's `sql_query` is sent, parsed and planned anew each time, which takes a round trip more.

use diesel::QueryResult;
use diesel::expression::{AsExpression, TypedExpressionType};
use diesel::pg::Pg;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::query_dsl::RunQueryDslSupport;
use diesel::sql_types::{SqlType, Untyped};

pub struct Prepared<'a> {
    start: &'static str,
    values: Vec<Box<dyn QueryFragment<Pg> + Send + 'a>>,
    end: &'static str,
}

impl<'a> Prepared<'a> {
    /// The bound values stand between `start` and `end`, with commas between them.
    pub fn new(start: &'static str, end: &'static str) -> Self {
        Self { start, values: Vec::new(), end }
    }

    pub fn bind<Type: SqlType + TypedExpressionType>(
        mut self,
        value: impl AsExpression<Type, Expression: QueryFragment<Pg> + Send + 'a>,
    ) -> Self {
        self.values.push(Box::new(value.as_expression()));
        self
    }
}

impl QueryFragment<Pg> for Prepared<'_> {
    fn walk_ast<'b>(&'b self, mut pass: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        pass.push_sql(self.start);
        for (place, value) in self.values.iter().enumerate() {
            if place > 0 {
                pass.push_sql(", ");
            }
            value.walk_ast(pass.reborrow())?;
        }
        pass.push_sql(self.end);
        Ok(())
    }
}

/// diesel then finds the kept statement by its text.
impl QueryId for Prepared<'_> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl RunQueryDslSupport for Prepared<'_> {}

impl Query for Prepared<'_> {
    type SqlType = Untyped;
}
