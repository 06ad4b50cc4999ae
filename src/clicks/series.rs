//! Clicks over time, in the hours, days, months or years of a time zone.

use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantNames};

use crate::error::{Error, Result};
use crate::model::clicks::QUARTER_SECONDS;
use crate::model::time::from_millis;

const MAX_POINTS: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Display, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Interval {
    Hour,
    Day,
    Month,
    Year,
}

impl Interval {
    /// The start of the hour, day, month or year that holds `time`.
    fn start_of(self, time: &ZonedDateTime) -> Result<ZonedDateTime, jiff::Error> {
        match self {
            Self::Hour => time.checked_sub(i64::from(time.minute()).minutes()),
            Self::Day => time.start_of_day(),
            Self::Month => time.first_of_month()?.start_of_day(),
            Self::Year => time.first_of_year()?.start_of_day(),
        }
    }

    /// The start of the one after that which begins at `start`.
    fn start_after(
        self,
        start: &ZonedDateTime,
        zone: &TimeZone,
    ) -> Result<ZonedDateTime, jiff::Error> {
        let last_day = match self {
            Self::Hour => {
                // Where clocks move by half an hour, an hour on is not on the hour.
                let later = start.checked_add(1.hour())?;
                let hour = self.start_of(&later)?;
                return Ok(if hour > *start { hour } else { later });
            }
            Self::Day => start.date(),
            Self::Month => start.date().last_of_month(),
            Self::Year => start.date().last_of_year(),
        };
        last_day.tomorrow()?.to_zoned_datetime(zone.clone())
    }
}

pub struct Point {
    pub start: ZonedDateTime,
    pub clicks: i64,
}

pub(super) fn quarter_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(QUARTER_SECONDS)
}

pub(super) fn time_of(quarter: i64, zone: &TimeZone) -> ZonedDateTime {
    from_millis(quarter * QUARTER_SECONDS * 1000).to_zoned_datetime(zone.clone())
}

/// The local hours, days, months or years that `quarters` touches. A day may have 23 or 25 hours, and
/// need not begin at midnight.
pub(super) fn bucket_starts(
    quarters: &Range<i64>,
    interval: Interval,
    zone: &TimeZone,
) -> Result<Vec<ZonedDateTime>> {
    let end = time_of(quarters.end, zone);
    let mut starts = Vec::new();
    let mut start = interval.start_of(&time_of(quarters.start, zone)).map_err(Error::internal)?;
    while start < end {
        if starts.len() == MAX_POINTS {
            let detail = format!(
                "That is over {MAX_POINTS} points. Pick a longer interval or a shorter range."
            );
            return Err(Error::invalid("interval", detail));
        }
        let following = interval.start_after(&start, zone).map_err(Error::internal)?;
        starts.push(std::mem::replace(&mut start, following));
    }
    Ok(starts)
}

/// The first point also takes what is before it. `timeline` is by quarter hour, in order.
pub(super) fn points(
    starts: Vec<ZonedDateTime>,
    timeline: impl Iterator<Item = (i64, i64)>,
) -> Vec<Point> {
    let mut timeline = timeline.peekable();
    let mut ends: Vec<_> = starts.iter().skip(1).map(|next| quarter_of(next.timestamp())).collect();
    ends.push(i64::MAX);
    let point = |(start, end)| {
        let own = std::iter::from_fn(|| timeline.next_if(|(quarter, _)| *quarter < end));
        Point { start, clicks: own.map(|(_, clicks)| clicks).sum() }
    };
    starts.into_iter().zip(ends).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length in quarter hours of each bucket from `from` to `to`.
    fn lengths(zone: &str, from: &str, to: &str, interval: Interval) -> Vec<i64> {
        let zone = TimeZone::get(zone).unwrap();
        let bound = |date: &str| quarter_of(zone.to_timestamp(date.parse().unwrap()).unwrap());
        let quarters = bound(from)..bound(to);
        let timeline = quarters.clone().map(|quarter| (quarter, 1));
        let starts = bucket_starts(&quarters, interval, &zone).unwrap();
        points(starts, timeline).iter().map(|point| point.clicks).collect()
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
