//! Changing rows of `click_counts`: read together, changed in memory, and written together.
//!
//! The caller holds `AdvisoryLock::ClickMerge` from the read to the commit.

use std::collections::BTreeMap;

use diesel::upsert::excluded;

use super::prelude::*;
use super::raw::{self, Binds};
use crate::model::clicks::{Counts, Period, Subject};
use crate::model::owner::OwnerId;
use crate::store::rows::clicks::{period_columns, subject_number};
use crate::store::schema::click_counts;

/// Quarter hours of links that one step takes out or moves. With the rows that sum them, that is a
/// few megabytes.
pub const QUARTERS_A_STEP: u16 = 300;

/// Subject, span and start.
type RowKey = (i64, (i64, i64));

pub struct CountRows(BTreeMap<RowKey, Counts>);

/// The subjects that sum up the clicks of a link of `owner`.
pub fn rollups_of(owner: OwnerId) -> impl Iterator<Item = Subject> {
    owner_rollup(owner).into_iter().chain([Subject::Everyone])
}

pub fn owner_rollup(owner: OwnerId) -> Option<Subject> {
    (owner != OwnerId::NOBODY).then_some(Subject::Owner(owner))
}

impl CountRows {
    /// The row of each subject's quarter hour, and that of its day.
    pub async fn read(conn: &mut Conn, wanted: Vec<(Subject, i64)>) -> StoreResult<Self> {
        #[derive(diesel::QueryableByName)]
        #[diesel(table_name = click_counts)]
        struct Stored {
            subject: i64,
            span: i64,
            start: i64,
            counts: String,
        }
        let mut rows = Self(BTreeMap::new());
        for (subject, quarter) in wanted {
            rows.at(subject, Period::Quarter(quarter));
            rows.at(subject, Period::day_of(quarter));
        }
        let keys: Vec<_> = rows.0.keys().map(sql_row).collect();
        for keys in keys.chunks(CHUNK) {
            let sql = format!("SELECT subject, span, start, counts {}", from_rows(keys));
            for row in Binds::default().load::<Stored>(conn, sql).await? {
                let counts = serde_json::from_str(&row.counts)?;
                rows.0.insert((row.subject, (row.span, row.start)), counts);
            }
        }
        Ok(rows)
    }

    /// Adds to the subject's quarter hour and to its day.
    pub fn add(&mut self, subject: Subject, quarter: i64, mut counts: Counts) {
        self.at(subject, Period::day_of(quarter)).add_to_day(subject, quarter, &mut counts);
        self.at(subject, Period::Quarter(quarter)).add(&counts);
    }

    pub fn subtract(&mut self, subject: Subject, quarter: i64, counts: &Counts) {
        self.at(subject, Period::Quarter(quarter)).subtract(counts);
        self.at(subject, Period::day_of(quarter)).subtract_from_day(quarter, counts);
    }

    fn at(&mut self, subject: Subject, period: Period) -> &mut Counts {
        self.0.entry((subject_number(subject), period_columns(period))).or_default()
    }

    /// A row that counts nothing is deleted, or "all time" would still start with it.
    pub async fn write(self, conn: &mut Conn) -> StoreResult<()> {
        let mut values = Vec::new();
        let mut emptied = Vec::new();
        for (key @ (subject, (span, start)), counts) in self.0 {
            if counts.clicks == 0 && counts.bots == 0 {
                emptied.push(sql_row(&key));
                continue;
            }
            values.push((
                click_counts::subject.eq(subject),
                click_counts::span.eq(span),
                click_counts::start.eq(start),
                click_counts::clicks.eq(counts.clicks),
                click_counts::counts.eq(serde_json::to_string(&counts)?),
            ));
        }
        // Compiling a statement takes SQLite kilobytes for each row in it.
        for values in values.chunks(CHUNK / 5) {
            diesel::insert_into(click_counts::table)
                .values(values)
                .on_conflict((click_counts::subject, click_counts::span, click_counts::start))
                .do_update()
                .set((
                    click_counts::clicks.eq(excluded(click_counts::clicks)),
                    click_counts::counts.eq(excluded(click_counts::counts)),
                ))
                .execute(conn)
                .await?;
        }
        for keys in emptied.chunks(CHUNK) {
            let sql = format!(
                "DELETE FROM click_counts
                 WHERE (subject, span, start) IN (SELECT subject, span, start {})",
                from_rows(keys)
            );
            diesel::sql_query(sql).execute(conn).await?;
        }
        Ok(())
    }
}

fn sql_row((subject, (span, start)): &RowKey) -> String {
    format!("({subject}, {span}, {start})")
}

/// The end of a query for the rows with these keys. A cross join makes SQLite start from the keys.
fn from_rows(keys: &[String]) -> String {
    format!(
        "FROM (VALUES {}) wanted CROSS JOIN click_counts
         WHERE subject = column1 AND span = column2 AND start = column3",
        raw::list(keys)
    )
}
