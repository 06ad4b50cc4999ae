//! Times in a form, which are in the zone of the page.

use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Timestamp, civil};

use crate::error::{Error, Result};
use crate::model::time::parse_zone;

/// The zone that a form names in its hidden field `tz`, or else UTC.
pub fn zone(name: &str) -> TimeZone {
    parse_zone(name).unwrap_or(TimeZone::UTC)
}

/// The value of a `datetime-local` control.
pub fn write(time: Option<Timestamp>, zone: &TimeZone) -> String {
    let Some(time) = time else { return String::new() };
    let text = zone.to_datetime(time).strftime("%Y-%m-%dT%H:%M:%S").to_string();
    // Browsers leave zero seconds out, and an untouched field has to come back the same.
    text.strip_suffix(":00").unwrap_or(&text).to_owned()
}

/// `None` for an empty control.
pub fn read(text: &str, zone: &TimeZone, field: &'static str) -> Result<Option<Timestamp>> {
    if text.is_empty() {
        return Ok(None);
    }
    let unreadable = |_| Error::invalid(field, "Enter a date and time like 2027-03-04T10:20.");
    let time = zone.to_ambiguous_timestamp(text.parse::<civil::DateTime>().map_err(unreadable)?);
    if let AmbiguousOffset::Gap { .. } = time.offset() {
        let detail = format!(
            "There is no {} on that day in {}, because the clocks go forward. Pick another time.",
            time.datetime().strftime("%H:%M"),
            zone.iana_name().unwrap_or("UTC")
        );
        return Err(Error::invalid(field, detail));
    }
    Ok(Some(time.earlier().map_err(unreadable)?))
}
