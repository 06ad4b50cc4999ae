//! Times, which are stored as milliseconds since 1970, and time zones.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::error::{Error, Result, quoted};

pub const fn days(count: u64) -> Duration {
    Duration::from_hours(24 * count)
}

pub fn from_millis(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX)
}

/// The present, to the millisecond that is stored.
pub fn now() -> Timestamp {
    from_millis(Timestamp::now().as_millisecond())
}

/// A time as the API takes it.
pub fn parse(text: &str, field: &'static str) -> Result<Timestamp> {
    let time = text.parse::<Timestamp>().ok().filter(|time| time.as_second() >= 0);
    time.ok_or_else(|| {
        let wanted = "a time from 1970 on with its zone, like 2027-03-04T10:20:30Z";
        Error::invalid(field, format!("{field} needs {wanted}, not {}.", quoted(text)))
    })
}

/// `time` to the millisecond that is stored.
pub fn storable(time: Option<Timestamp>, field: &'static str) -> Result<Option<Timestamp>> {
    match time {
        Some(time) if time < Timestamp::UNIX_EPOCH => {
            Err(Error::invalid(field, format!("The time {time} is before 1970.")))
        }
        time => Ok(time.map(|time| from_millis(time.as_millisecond()))),
    }
}

/// An IANA zone. An empty name means UTC.
pub fn parse_zone(name: &str) -> Result<TimeZone> {
    if name.is_empty() {
        return Ok(TimeZone::UTC);
    }
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        Error::invalid("tz", format!("{} is not a time zone like Europe/Berlin.", quoted(name)))
    })
}
