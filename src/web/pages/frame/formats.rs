//! How pages write times, numbers and short URLs.

use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use super::Frame;
use crate::model::event::FieldChange;
use crate::model::text::{counted, grouped};
use crate::model::time::parse_zone;

impl Frame {
    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// The zone of the times that a form holds, which stays the same when the form is shown again.
    pub fn form_zone<'a>(&'a self, sent: &'a str) -> &'a str {
        if !sent.is_empty() && parse_zone(sent).is_ok() { sent } else { self.zone_name() }
    }

    pub fn date(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y").to_string()
    }

    pub fn time(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y, %H:%M").to_string()
    }

    pub fn exact_time(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y, %H:%M:%S").to_string()
    }

    /// The old or the new value of a change in the activity trail. A time has its seconds, since
    /// they may be all that changed.
    pub fn changed_value(&self, change: &FieldChange, value: &str) -> String {
        let Some(time) = change.as_time(value) else { return value.into() };
        time.to_zoned_datetime(self.zone.clone()).strftime("%-d %b %Y, %H:%M:%S %Z").to_string()
    }

    pub fn number(&self, number: impl ToString) -> String {
        grouped(number)
    }

    /// "1 click", "2,000 clicks".
    pub fn counted(&self, count: impl ToString, noun: &str) -> String {
        counted(grouped(count), noun)
    }

    /// A short URL as people read it: no scheme and no escapes.
    pub fn readable(&self, short_url: &str) -> String {
        let rest = short_url.split_once("://").map_or(short_url, |(_, rest)| rest);
        percent_decode_str(rest).decode_utf8_lossy().into_owned()
    }
}
