//! The rows of `click_counts`: read together, changed in memory, and written together.

use std::collections::BTreeMap;

use diesel::upsert::excluded;

use super::composite_key::CompositeKey;
use super::prelude::*;
use super::raw;
use crate::model::clicks::counts::Counts;
use crate::model::clicks::{Period, Subject};
use crate::store::rows::clicks::{CountsRow, period_columns, subject_number};
use crate::store::schema::click_counts;

/// Compiling a statement takes SQLite kilobytes for each row in it.
const ROWS_AN_INSERT: usize = 200;

const PRIMARY_KEY: CompositeKey<3> =
    CompositeKey { table: "click_counts", columns: ["subject", "span", "start"] };

#[derive(Default)]
pub struct CountRows(BTreeMap<[i64; 3], Counts>);

impl CountRows {
    /// Has `read` fetch the rows of this quarter hour and of its day.
    pub fn include(&mut self, subject: Subject, quarter: i64) {
        self.at(subject, Period::Quarter(quarter));
        self.at(subject, Period::day_of(quarter));
    }

    pub async fn read(&mut self, conn: &mut Conn) -> StoreResult<()> {
        let keys: Vec<_> = self.0.keys().copied().collect();
        for keys in keys.chunks(CHUNK) {
            for row in raw::load::<CountsRow>(conn, PRIMARY_KEY.select("counts", keys)).await? {
                let counts = serde_json::from_str(&row.counts)?;
                self.0.insert([row.subject, row.span, row.start], counts);
            }
        }
        Ok(())
    }

    /// To the subject's quarter hour and to its day.
    pub fn add(&mut self, subject: Subject, quarter: i64, counts: &Counts) {
        let mut counts = counts.clone();
        self.at(subject, Period::day_of(quarter)).add_to_day(subject, quarter, &mut counts);
        self.at(subject, Period::Quarter(quarter)).add(&counts);
    }

    /// From the subject's quarter hour and from its day.
    pub fn subtract(&mut self, subject: Subject, quarter: i64, counts: &Counts) {
        self.at(subject, Period::Quarter(quarter)).subtract(counts);
        self.at(subject, Period::day_of(quarter)).subtract_from_day(quarter, counts);
    }

    pub fn at(&mut self, subject: Subject, period: Period) -> &mut Counts {
        let (span, start) = period_columns(period);
        self.0.entry([subject_number(subject), span, start]).or_default()
    }

    /// A row that counts nothing is deleted, or "all time" would still start with it.
    pub async fn write(self, conn: &mut Conn) -> StoreResult<()> {
        let mut values = Vec::new();
        let mut emptied = Vec::new();
        for (key @ [subject, span, start], counts) in self.0 {
            if counts.clicks == 0 && counts.bots == 0 {
                emptied.push(key);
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
        for values in values.chunks(ROWS_AN_INSERT) {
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
        PRIMARY_KEY.delete(conn, &emptied).await
    }
}
