//! Reports: a range of clicks as a series in the viewer's time zone, with its breakdowns.
//!
//! The series and every breakdown add up to the total.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use compact_str::CompactString;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantNames};

use super::Clicks;
use crate::access::{Actor, ReadableLink};
use crate::error::{Error, Result};
use crate::model::clicks::{ByDimension, OTHER, QUARTER_SECONDS};
use crate::model::link::{Link, label};
use crate::model::time::from_millis;
use crate::store::records::Selection;

const MAX_POINTS: usize = 20_000;
/// Names listed in a breakdown. The rest are summed as "other".
const MAX_SHARES: usize = 250;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Display, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Interval {
    Hour,
    Day,
    Month,
}

pub struct StatsQuery {
    /// `None` for all time.
    pub from: Option<Timestamp>,
    /// Exclusive. `None` for now.
    pub to: Option<Timestamp>,
    pub zone: TimeZone,
    /// If not given, days, or months where days would be more than `most_days`.
    pub interval: Option<Interval>,
    pub most_days: i64,
}

pub struct Stats {
    /// The range, widened to whole quarter hours.
    pub from: ZonedDateTime,
    pub to: ZonedDateTime,
    pub interval: Interval,
    pub clicks: i64,
    pub bots: i64,
    /// People's clicks in an equally long range just before; `None` for all time.
    pub previous_clicks: Option<i64>,
    pub series: Vec<Point>,
    pub breakdowns: ByDimension<Vec<Share>>,
    /// Empty for a single link.
    pub top_links: Vec<(Link, i64)>,
}

pub struct Point {
    pub start: ZonedDateTime,
    pub clicks: i64,
}

pub struct Share {
    pub name: String,
    pub clicks: i64,
}

impl Clicks {
    pub async fn of_link(&self, link: &ReadableLink, query: StatsQuery) -> Result<Stats> {
        self.stats(Selection::Link(link.id), link.created_at, query).await
    }

    /// All the links that `actor` sees, or those of them that carry `tag`.
    pub async fn overview(&self, actor: &Actor, tag: &str, query: StatsQuery) -> Result<Stats> {
        let selection = Selection::Links { scope: actor.scope()?, tag: label::tag(tag, "tag")? };
        self.stats(selection, Timestamp::now(), query).await
    }

    /// How many live links `actor` sees, and all their clicks.
    pub async fn totals(&self, actor: &Actor) -> Result<(i64, i64)> {
        self.store.link_totals(actor.scope()?).await
    }

    async fn stats(
        &self,
        selection: Selection,
        created_at: Timestamp,
        query: StatsQuery,
    ) -> Result<Stats> {
        let StatsQuery { from, to, ref zone, interval, most_days } = query;
        if from.zip(to).is_some_and(|(from, to)| to <= from) {
            return Err(Error::invalid("to", "The end of the range has to be after its start."));
        }
        let start = match from {
            Some(from) => quarter_of(from),
            None => {
                let first = self.store.first_quarter(selection.clone()).await?;
                first.unwrap_or(i64::MAX).min(quarter_of(created_at.max(Timestamp::UNIX_EPOCH)))
            }
        };
        let end = quarter_of(to.map_or_else(Timestamp::now, |to| to - 1.nanosecond())) + 1;
        let quarters = match from {
            Some(_) => start..end.max(start + 1),
            None => start.min(end - 1)..end,
        };
        let days = (quarters.end - quarters.start) * QUARTER_SECONDS / 86_400;
        let fitting = if days <= most_days { Interval::Day } else { Interval::Month };
        let interval = interval.unwrap_or(fitting);

        let before = 2 * quarters.start - quarters.end..quarters.start;
        let previous = async {
            match from {
                Some(_) => self.store.click_total(selection.clone(), before).await.map(Some),
                None => Ok(None),
            }
        };
        let (report, previous_clicks, top_links) = tokio::try_join!(
            self.store.report(selection.clone(), quarters.clone()),
            previous,
            self.store.top_links(selection.clone(), quarters.clone()),
        )?;
        // Thousands of these take a while, so only a caller who has had their turn gets this far.
        let starts = bucket_starts(&quarters, interval, zone)?;
        Ok(Stats {
            from: time_of(quarters.start, zone),
            to: time_of(quarters.end, zone),
            interval,
            clicks: report.counts.clicks,
            bots: report.counts.bots,
            previous_clicks,
            series: series(starts, &report.timeline),
            breakdowns: report.counts.breakdowns.map(shares),
            top_links,
        })
    }
}

fn quarter_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(QUARTER_SECONDS)
}

fn time_of(quarter: i64, zone: &TimeZone) -> ZonedDateTime {
    from_millis(quarter * QUARTER_SECONDS * 1000).to_zoned_datetime(zone.clone())
}

/// The local hours, days or months that `quarters` touches. A day may have 23 or 25 hours, and
/// need not begin at midnight.
fn bucket_starts(
    quarters: &Range<i64>,
    interval: Interval,
    zone: &TimeZone,
) -> Result<Vec<ZonedDateTime>> {
    let floor = |time: ZonedDateTime| match interval {
        Interval::Hour => time.checked_sub(i64::from(time.minute()).minutes()),
        Interval::Day => time.start_of_day(),
        Interval::Month => time.first_of_month()?.start_of_day(),
    };
    let next = |start: &ZonedDateTime| match interval {
        // Where clocks move by half an hour, an hour on is not on the hour.
        Interval::Hour => {
            let later = start.checked_add(1.hour())?;
            floor(later.clone()).map(|hour| if hour > *start { hour } else { later })
        }
        Interval::Day => start.date().tomorrow()?.to_zoned_datetime(zone.clone()),
        Interval::Month => start.date().last_of_month().tomorrow()?.to_zoned_datetime(zone.clone()),
    };
    let end = time_of(quarters.end, zone);
    let mut starts = Vec::new();
    let mut start = floor(time_of(quarters.start, zone)).map_err(Error::internal)?;
    while start < end {
        if starts.len() == MAX_POINTS {
            let detail = format!(
                "That is over {MAX_POINTS} points. Pick a longer interval or a shorter range."
            );
            return Err(Error::invalid("interval", detail));
        }
        let following = next(&start).map_err(Error::internal)?;
        starts.push(std::mem::replace(&mut start, following));
    }
    Ok(starts)
}

fn series(starts: Vec<ZonedDateTime>, timeline: &BTreeMap<i64, i64>) -> Vec<Point> {
    let mut series: Vec<_> = starts.into_iter().map(|start| Point { start, clicks: 0 }).collect();
    for (quarter, clicks) in timeline {
        let after = series.partition_point(|point| quarter_of(point.start.timestamp()) <= *quarter);
        if let Some(point) = series.get_mut(after.saturating_sub(1)) {
            point.clicks += clicks;
        }
    }
    series
}

/// Largest first, with "other" last.
fn shares(mut breakdown: BTreeMap<CompactString, i64>) -> Vec<Share> {
    let mut other = breakdown.remove(OTHER).unwrap_or(0);
    let share = |(name, clicks): (CompactString, i64)| Share { name: name.into(), clicks };
    let mut shares: Vec<_> = breakdown.into_iter().map(share).collect();
    shares.sort_by_key(|share| Reverse(share.clicks));
    other += shares.drain(MAX_SHARES.min(shares.len())..).map(|share| share.clicks).sum::<i64>();
    shares.extend((other > 0).then(|| Share { name: OTHER.into(), clicks: other }));
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length in quarter hours of each bucket from `from` to `to`.
    fn lengths(zone: &str, from: &str, to: &str, interval: Interval) -> Vec<i64> {
        let zone = TimeZone::get(zone).unwrap();
        let bound = |date: &str| quarter_of(zone.to_timestamp(date.parse().unwrap()).unwrap());
        let quarters = bound(from)..bound(to);
        let timeline = quarters.clone().map(|quarter| (quarter, 1)).collect();
        let starts = bucket_starts(&quarters, interval, &zone).unwrap();
        series(starts, &timeline).iter().map(|point| point.clicks).collect()
    }

    #[test]
    fn days_follow_the_clock_changes_of_their_zone() {
        let days = |zone, from, to| lengths(zone, from, to, Interval::Day);
        assert_eq!(days("America/New_York", "2026-03-07", "2026-03-10"), [96, 92, 96]);
        assert_eq!(days("America/New_York", "2026-10-31", "2026-11-03"), [96, 100, 96]);
        assert_eq!(days("America/Santiago", "2026-09-05", "2026-09-08"), [96, 92, 96]);
        assert_eq!(days("Australia/Lord_Howe", "2026-04-04", "2026-04-07"), [96, 98, 96]);
    }

    #[test]
    fn hours_and_months_cover_their_range_once() {
        assert_eq!(
            lengths("America/New_York", "2026-11-01", "2026-11-02", Interval::Hour),
            [4; 25]
        );
        for (from, to, quarters) in
            [("2026-04-05", "2026-04-06", 98), ("2026-10-04", "2026-10-05", 94)]
        {
            let hours = lengths("Australia/Lord_Howe", from, to, Interval::Hour);
            assert_eq!(hours.iter().sum::<i64>(), quarters);
            assert!(hours.iter().all(|quarters| (2..=4).contains(quarters)), "{hours:?}");
        }
        assert_eq!(lengths("UTC", "2026-01-31", "2026-03-02", Interval::Month), [96, 28 * 96, 96]);
    }
}
