//! The rows of `click_counts`.

use diesel::QueryableByName;

use crate::model::clicks::{Period, QUARTERS_A_DAY, Subject};
use crate::store::schema::click_counts;

#[derive(QueryableByName)]
#[diesel(table_name = click_counts)]
pub struct CountsRow {
    pub span: i64,
    pub start: i64,
    pub counts: String,
}

pub fn subject_number(subject: Subject) -> i64 {
    match subject {
        Subject::Link(link) => link.0,
        Subject::Everyone => -1,
        Subject::Owner(owner) => -2 - owner.0,
    }
}

/// The `span` and `start` columns.
pub fn period_columns(period: Period) -> (i64, i64) {
    match period {
        Period::Quarter(start) => (1, start),
        Period::Day(start) => (QUARTERS_A_DAY, start),
    }
}
