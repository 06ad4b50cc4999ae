//! Changing `click_counts` and `click_combinations` together, a few days at a time.

use std::collections::{BTreeMap, BTreeSet};

use diesel::upsert::excluded;

use super::combinations::{self, DayKey, DayRows};
use super::prelude::*;
use super::raw::{self, Binds};
use crate::model::clicks::combination::{KEY, QuarterClicks, is_within};
use crate::model::clicks::counts::Counts;
use crate::model::clicks::day::DayCombinations;
use crate::model::clicks::{Period, Subject, day_start};
use crate::model::owner::OwnerId;
use crate::store::rows::clicks::{CountsRow, period_columns, subject_number};
use crate::store::schema::click_counts;

/// Days of subjects that are held at once. Compiling a statement takes SQLite kilobytes for each row
/// in it, and a busy day takes tens of kilobytes.
const DAYS_AT_ONCE: usize = 100;

/// Subject, span and start.
type RowKey = (i64, (i64, i64));

#[derive(Default)]
pub struct CountChanges<'a> {
    days: BTreeMap<(Subject, i64), Vec<CountChange<'a>>>,
    /// The owners from whom clicks are taken.
    pub debited: BTreeSet<OwnerId>,
}

struct CountChange<'a> {
    quarter: i64,
    clicks: &'a QuarterClicks,
    is_removal: bool,
}

impl<'a> CountChanges<'a> {
    pub fn add(&mut self, subject: Subject, quarter: i64, clicks: &'a QuarterClicks) {
        self.push(subject, CountChange { quarter, clicks, is_removal: false });
    }

    pub fn subtract(&mut self, subject: Subject, quarter: i64, clicks: &'a QuarterClicks) {
        self.push(subject, CountChange { quarter, clicks, is_removal: true });
    }

    /// Moves clicks between owners. With `None` at either end they enter or leave the server's counts.
    pub fn credit(
        &mut self,
        from: Option<OwnerId>,
        to: Option<OwnerId>,
        quarter: i64,
        clicks: &'a QuarterClicks,
    ) {
        self.debited.extend(from.filter(|_| from != to));
        for subject in rollups_of(from).filter(|old| !rollups_of(to).any(|new| new == *old)) {
            self.subtract(subject, quarter, clicks);
        }
        for subject in rollups_of(to).filter(|new| !rollups_of(from).any(|old| old == *new)) {
            self.add(subject, quarter, clicks);
        }
    }

    fn push(&mut self, subject: Subject, change: CountChange<'a>) {
        self.days.entry((subject, day_start(change.quarter))).or_default().push(change);
    }

    /// The caller holds `AdvisoryLock::ClickMerge`. Changes that debit anyone go through `merge::write`.
    pub async fn write(self, conn: &mut Conn) -> StoreResult<()> {
        let days: Vec<_> = self.days.into_iter().collect();
        for days in days.chunks(DAYS_AT_ONCE) {
            let mut counts = CountRows::default();
            let mut combined = Vec::new();
            for ((subject, start), changes) in days {
                counts.want(*subject, changes);
                combined.extend(has_combinations(changes).then(|| day_key(*subject, *start)));
            }
            counts.read(conn).await?;
            let mut stored = combinations::read(conn, &combined).await?;

            let mut changed = DayRows::default();
            for &((subject, start), ref changes) in days {
                changes.iter().for_each(|change| counts.apply(subject, change));
                if has_combinations(changes) {
                    let mut day = stored.take(day_key(subject, start))?;
                    apply(&mut day, subject, changes, counts.at(subject, Period::Day(start)));
                    changed.put(day_key(subject, start), &day)?;
                }
            }
            counts.write(conn).await?;
            changed.write(conn).await?;
        }
        Ok(())
    }
}

/// The subjects that sum up the clicks of a link of `owner`.
fn rollups_of(owner: Option<OwnerId>) -> impl Iterator<Item = Subject> {
    let own = owner.filter(|owner| *owner != OwnerId::NOBODY).map(Subject::Owner);
    own.into_iter().chain(owner.map(|_| Subject::Everyone))
}

fn day_key(subject: Subject, start: i64) -> DayKey {
    (subject_number(subject), start)
}

fn has_combinations(changes: &[CountChange<'_>]) -> bool {
    changes.iter().any(|change| !change.clicks.combinations.clicks.is_empty())
}

/// `counts` are the day's, with the changes made.
fn apply(
    day: &mut DayCombinations,
    subject: Subject,
    changes: &[CountChange<'_>],
    counts: &Counts,
) {
    // Keys and targets are kept for a link alone.
    let has_place = |place| place < KEY || matches!(subject, Subject::Link(_));
    for &CountChange { quarter, clicks, is_removal } in changes {
        if is_removal {
            let all = clicks.combinations.iter();
            day.subtract(quarter, all.map(|(names, count)| (names.keeping(has_place), count)));
        } else {
            let is_kept =
                |place, name: &str| has_place(place) && is_within(&counts.breakdowns, place, name);
            day.add_all(subject, quarter, &clicks.combinations, is_kept);
        }
    }
    if day.is_crowded() || changes.iter().any(|change| change.is_removal) {
        day.compact();
    }
}

/// Rows of `click_counts`: read together, changed in memory, and written together.
#[derive(Default)]
struct CountRows(BTreeMap<RowKey, Counts>);

impl CountRows {
    fn want(&mut self, subject: Subject, changes: &[CountChange<'_>]) {
        for change in changes {
            self.at(subject, Period::Quarter(change.quarter));
            self.at(subject, Period::day_of(change.quarter));
        }
    }

    async fn read(&mut self, conn: &mut Conn) -> StoreResult<()> {
        let keys: Vec<_> = self.0.keys().map(sql_row).collect();
        for keys in keys.chunks(CHUNK) {
            let sql = format!("SELECT subject, span, start, counts {}", from_rows(keys));
            for row in Binds::default().load::<CountsRow>(conn, sql).await? {
                let counts = serde_json::from_str(&row.counts)?;
                self.0.insert((row.subject, (row.span, row.start)), counts);
            }
        }
        Ok(())
    }

    /// To the subject's quarter hour and to its day.
    fn apply(&mut self, subject: Subject, change: &CountChange<'_>) {
        let CountChange { quarter, clicks: QuarterClicks { counts, .. }, is_removal } = *change;
        if is_removal {
            self.at(subject, Period::Quarter(quarter)).subtract(counts);
            self.at(subject, Period::day_of(quarter)).subtract_from_day(quarter, counts);
        } else {
            let mut counts = counts.clone();
            self.at(subject, Period::day_of(quarter)).add_to_day(subject, quarter, &mut counts);
            self.at(subject, Period::Quarter(quarter)).add(&counts);
        }
    }

    fn at(&mut self, subject: Subject, period: Period) -> &mut Counts {
        self.0.entry((subject_number(subject), period_columns(period))).or_default()
    }

    /// A row that counts nothing is deleted, or "all time" would still start with it.
    async fn write(self, conn: &mut Conn) -> StoreResult<()> {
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
        for values in values.chunks(2 * DAYS_AT_ONCE) {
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
