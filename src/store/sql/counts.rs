//! Changing `click_counts` and `click_combinations` together, a few days at a time.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::combinations::{self, DayKey, DayRows};
use super::count_rows::CountRows;
use super::parcels::{self, Shards};
use super::prelude::*;
use crate::model::clicks::combination::{KEY, KeyAndTarget, QuarterClicks, is_within};
use crate::model::clicks::counts::Counts;
use crate::model::clicks::day::DayCombinations;
use crate::model::clicks::parcel::{Backlog, OwnerCell, Parcel};
use crate::model::clicks::{Period, Subject, day_start};
use crate::model::owner::OwnerId;
use crate::store::rows::clicks::subject_number;

/// Days of subjects that are held at once. Compiling a statement takes SQLite kilobytes for each row
/// in it, and a busy day takes tens of kilobytes.
const DAYS_AT_ONCE: usize = 100;

#[derive(Default)]
pub struct CountChanges<'a> {
    days: BTreeMap<(Subject, i64), Vec<CountChange<'a>>>,
    /// The owners from whom clicks are taken.
    debited: BTreeSet<OwnerId>,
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

    /// The caller holds `AdvisoryLock::ClickMerge`.
    pub async fn write(self, conn: &mut Conn) -> StoreResult<()> {
        // Clicks that are taken from an owner may still wait in the owners' backlog.
        if !self.debited.is_empty() {
            let shards = Shards::of_owners(self.debited.iter().copied());
            merge_backlog_of_owners(conn, shards).await?;
        }
        self.write_rows(conn).await
    }

    async fn write_rows(self, conn: &mut Conn) -> StoreResult<()> {
        let days: Vec<_> = self.days.into_iter().collect();
        for days in days.chunks(DAYS_AT_ONCE) {
            let mut counts = CountRows::default();
            let mut day_keys = Vec::new();
            for ((subject, start), changes) in days {
                for change in changes {
                    counts.include(*subject, change.quarter);
                }
                if has_combinations(changes) {
                    day_keys.push(day_key(*subject, *start));
                }
            }
            counts.read(conn).await?;
            let mut stored = combinations::read(conn, &day_keys).await?;

            let mut changed = DayRows::default();
            for &((subject, start), ref changes) in days {
                apply_to_counts(&mut counts, subject, changes);
                if has_combinations(changes) {
                    let mut day = stored.take(day_key(subject, start))?;
                    let day_counts = counts.at(subject, Period::Day(start));
                    apply_to_combinations(&mut day, subject, changes, day_counts);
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
    [subject_number(subject), start]
}

fn has_combinations(changes: &[CountChange<'_>]) -> bool {
    changes.iter().any(|change| !change.clicks.combinations.clicks.is_empty())
}

fn apply_to_counts(rows: &mut CountRows, subject: Subject, changes: &[CountChange<'_>]) {
    for &CountChange { quarter, clicks, is_removal } in changes {
        if is_removal {
            rows.subtract(subject, quarter, &clicks.counts);
        } else {
            rows.add(subject, quarter, &clicks.counts);
        }
    }
}

/// `counts` are the day's, with the changes made.
fn apply_to_combinations(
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

/// New clicks by owner and quarter hour.
#[derive(Default)]
pub struct OwnerAdditions(HashMap<(OwnerId, i64), QuarterClicks>);

impl OwnerAdditions {
    pub fn record(&mut self, parcel: &Parcel<OwnerCell>) {
        for (cell, visitor) in parcel.iter() {
            let clicks = self.0.entry((cell.owner, cell.quarter)).or_default();
            clicks.record(visitor, Some(&KeyAndTarget::FOLDED), cell.count);
        }
    }

    /// How many quarter hours of owners it holds.
    pub fn rows(&self) -> usize {
        self.0.len()
    }

    pub async fn store(self, conn: &mut Conn) -> StoreResult<()> {
        let mut changes = CountChanges::default();
        for (&(owner, quarter), clicks) in &self.0 {
            changes.credit(None, Some(owner), quarter, clicks);
        }
        changes.write_rows(conn).await
    }
}

async fn merge_backlog_of_owners(conn: &mut Conn, shards: Shards) -> StoreResult<()> {
    for group in parcels::groups(conn, Backlog::Owners, shards).await? {
        let mut additions = OwnerAdditions::default();
        for stored in parcels::load(conn, Backlog::Owners, &group).await? {
            additions.record(&serde_json::from_str(&stored.parcel)?);
        }
        additions.store(conn).await?;
        parcels::remove(conn, Backlog::Owners, &group).await?;
    }
    Ok(())
}
