//! The rows of `click_counts`, `click_combinations` and `click_parcels`.

use diesel::QueryableByName;

use crate::model::clicks::parcel::Backlog;
use crate::model::clicks::{Period, QUARTERS_A_DAY, Subject};
use crate::store::schema::{click_combinations, click_counts};

#[derive(QueryableByName)]
#[diesel(table_name = click_counts)]
pub struct CountsRow {
    pub subject: i64,
    pub span: i64,
    pub start: i64,
    pub counts: String,
}

impl CountsRow {
    pub fn period(&self) -> Period {
        if self.span == 1 { Period::Quarter(self.start) } else { Period::Day(self.start) }
    }
}

#[derive(QueryableByName)]
#[diesel(table_name = click_combinations)]
pub struct DayRow {
    pub subject: i64,
    pub start: i64,
    pub combinations: Vec<u8>,
}

/// The column `backlog`. The first release's backlog has a table of its own, so no row holds 0.
pub fn backlog_number(backlog: Backlog) -> i64 {
    match backlog {
        Backlog::FirstRelease => 0,
        Backlog::Owners => 1,
        Backlog::BusiestLinks => 2,
        Backlog::OtherLinks => 3,
    }
}

/// The column `subject`: a link's id, or a negative number for a rollup.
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
