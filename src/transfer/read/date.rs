//! Dates as exports and spreadsheets spell them.
//!
//! Whether 03/04/2025 is in March is never guessed: an option or the file's other dates say so.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};

use super::number::ascii_digit;
use crate::error::{Error, Result, quoted};

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// Words that say nothing of the date.
const FILLERS: [&str; 7] = ["t", "at", "of", "st", "nd", "rd", "th"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl std::str::FromStr for DateOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err(Error::invalid("date_order", "The date order is dmy or mdy.")),
        }
    }
}

/// Reads one file's dates, and remembers what they show of their order.
#[derive(Clone)]
pub struct DateParser {
    order: Option<DateOrder>,
    zone: Option<TimeZone>,
    seen_day_first: bool,
    seen_month_first: bool,
    /// The line and text of the first date that can be read both ways.
    doubtful: Option<(u64, String)>,
    /// Whether a time had no zone, and none was given.
    pub assumed_utc: bool,
}

impl DateParser {
    pub fn new(order: Option<DateOrder>, zone: Option<TimeZone>) -> Self {
        let (seen_day_first, seen_month_first) = (false, false);
        Self { order, zone, seen_day_first, seen_month_first, doubtful: None, assumed_utc: false }
    }

    /// Having seen every date of a file, a calendar that reads them all rightly.
    pub fn settled(self) -> Result<Self> {
        let order = match (&self.doubtful, self.seen_day_first, self.seen_month_first) {
            (None, ..) => self.order,
            (_, true, false) => Some(DateOrder::DayFirst),
            (_, false, true) => Some(DateOrder::MonthFirst),
            (Some((line, text)), mixed, _) => {
                let others = if mixed { "use both orders" } else { "do not settle it" };
                let detail = format!(
                    "The date {} in line {line} is ambiguous: day or month may come first, and the \
                     file's other dates {others}. Give the date order, day first (dmy) or month first (mdy).",
                    quoted(text)
                );
                return Err(Error::invalid("date_order", detail).for_example("dmy"));
            }
        };
        Ok(Self { order, ..self })
    }

    pub fn read(&mut self, text: &str, line: u64) -> Option<Timestamp> {
        if let Ok(exact) = text.parse() {
            return Some(exact);
        }
        let spelt = text.chars().map(ascii_digit).collect::<String>().to_lowercase();
        if let Ok(number) = spelt.parse::<f64>() {
            return self.numbered(&spelt, number);
        }
        let (date, time, offset) = take_time(&spelt)?;
        let date = self.date(&date, || (line, text.to_owned()))?;
        self.place(DateTime::from_parts(date, time), offset)
    }

    fn place(&mut self, time: DateTime, offset: Option<Offset>) -> Option<Timestamp> {
        match (offset, &self.zone) {
            (Some(offset), _) => offset.to_timestamp(time).ok(),
            (None, Some(zone)) => zone.to_timestamp(time).ok(),
            (None, None) => {
                self.assumed_utc = true;
                Offset::UTC.to_timestamp(time).ok()
            }
        }
    }

    /// A spreadsheet's day number, YYYYMMDD, or Unix seconds or milliseconds.
    fn numbered(&mut self, text: &str, number: f64) -> Option<Timestamp> {
        let whole = |number: f64| number.round().to_string().parse::<i64>().ok();
        match whole(number.trunc())? {
            25_569..=99_999 => {
                let time = Timestamp::from_second(whole((number - 25_569.0) * 86_400.0)?).ok()?;
                self.place(Offset::UTC.to_datetime(time), None)
            }
            19_700_101..=29_991_231 => self.place(text.parse().ok()?, None),
            100_000_000..100_000_000_000 => Timestamp::from_millisecond(whole(number * 1e3)?).ok(),
            millis @ 100_000_000_000.. => Timestamp::from_millisecond(millis).ok(),
            _ => None,
        }
    }

    fn date(&mut self, text: &str, source: impl FnOnce() -> (u64, String)) -> Option<Date> {
        let mut named = None;
        for word in text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()) {
            let among = |names: &str| {
                names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word))
            };
            match among(MONTHS) {
                Some(month) => named = Some(i8::try_from(month + 1).ok()?),
                None if among(WEEKDAYS).is_some() || FILLERS.contains(&word) => {}
                None => return None,
            }
        }
        let numbers: Vec<_> =
            text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
        let (year, month, day) = match (named, &numbers[..]) {
            (Some(month), [year, day]) if year.len() == 4 => (year, month, day.parse().ok()?),
            (Some(month), [day, year]) => (year, month, day.parse().ok()?),
            (None, [year, month, day]) if year.len() == 4 => {
                (year, month.parse().ok()?, day.parse().ok()?)
            }
            (None, [first, second, year]) => {
                let (first, second) = (first.parse().ok()?, second.parse().ok()?);
                match self.order_of(first, second, text.contains('.'), source) {
                    DateOrder::DayFirst => (year, second, first),
                    DateOrder::MonthFirst => (year, first, second),
                }
            }
            _ => return None,
        };
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (2, year @ 70..) => 1900 + year,
            (2, year) => 2000 + year,
            (4, year) => year,
            _ => return None,
        };
        Date::new(year, month, day).ok()
    }

    fn order_of(
        &mut self,
        first: i8,
        second: i8,
        dotted: bool,
        source: impl FnOnce() -> (u64, String),
    ) -> DateOrder {
        match self.order {
            Some(order) => return order,
            None if first > 12 => self.seen_day_first |= second <= 12 && first <= 31,
            None if second > 12 => {
                self.seen_month_first |= second <= 31;
                return DateOrder::MonthFirst;
            }
            // Wherever dates are written with dots, the day comes first.
            None if first == second || dotted => {}
            None => drop(self.doubtful.get_or_insert_with(source)),
        }
        DateOrder::DayFirst
    }
}

/// The text without its time of day, that time, and its offset if it has one.
fn take_time(text: &str) -> Option<(String, Time, Option<Offset>)> {
    let Some(colon) = text.find(':') else { return Some((text.into(), Time::MIN, None)) };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let rest = &text[date.len()..];
    let end = rest.find(|c: char| !c.is_ascii_digit() && !":.".contains(c));
    let (clock, rest) = rest.split_at(end.unwrap_or(rest.len()));
    let time: Time =
        format!("{}{clock}", if clock.find(':')? == 1 { "0" } else { "" }).parse().ok()?;

    // JavaScript adds the zone's name in brackets.
    let rest = rest.split('(').next()?.replace('.', "");
    let rest = rest.trim();
    let (hour, rest) = match (rest.strip_prefix("am"), rest.strip_prefix("pm")) {
        (Some(rest), _) => (time.hour() % 12, rest),
        (_, Some(rest)) => (time.hour() % 12 + 12, rest),
        _ => (time.hour(), rest),
    };
    let (mut date, mut offset) = (date.to_owned(), None);
    for word in rest.split_whitespace() {
        let bare = ["utc", "gmt", "z"].iter().find_map(|zone| word.strip_prefix(zone));
        match bare.unwrap_or(word) {
            "" => offset = Some(Offset::UTC),
            signed if signed.starts_with(['+', '-']) => offset = Some(parse_offset(signed)?),
            _ => date.extend([" ", word]),
        }
    }
    Some((date, time.with().hour(hour).build().ok()?, offset))
}

fn parse_offset(signed: &str) -> Option<Offset> {
    let digits = signed[1..].replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
    Offset::from_seconds(if signed.starts_with('-') { -60 } else { 60 } * minutes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(calendar: &mut DateParser, text: &str) -> Option<String> {
        calendar.read(text, 7).map(|time| time.to_string())
    }

    #[test]
    fn every_spelling_of_a_time_is_the_same_instant() {
        let spellings = [
            "2024-11-23T15:04:00.000Z",
            "2024-11-23T20:34:00+0530",
            "2024-11-23 10:04:00-05",
            "2024-11-23 15:04:00",
            "2024-11-23 15:04:00 UTC",
            "2024/11/23 15:04",
            "23.11.2024 15:04",
            "23/11/24 15:04",
            "11/23/2024 3:04 PM",
            "November 23rd, 2024 at 3:04 p.m.",
            "23-Nov-2024 15:04",
            "Sat, 23 Nov 2024 16:04:00 +0100",
            "Sat Nov 23 2024 16:04:00 GMT+0100 (Central European Time)",
            "Sat Nov 23 15:04:00 UTC 2024",
            "2024年11月23日 15:04",
            "1732374240",
            "1732374240000",
            "45619.627778",
        ];
        for text in spellings {
            let read = read(&mut DateParser::new(None, None), text);
            assert_eq!(read.as_deref(), Some("2024-11-23T15:04:00Z"), "{text}");
        }
        for text in ["soon", "31/02/2024", "2024-11-23 25:00", "2024-11-23 10:00 XST", "12", "1:"] {
            assert_eq!(read(&mut DateParser::new(None, None), text), None, "{text}");
        }
    }

    #[test]
    fn one_clear_date_settles_the_order_of_the_rest() {
        let mut calendar = DateParser::new(None, None);
        read(&mut calendar, "03/04/2025");
        let error = calendar.clone().settled().err().unwrap();
        assert!(error.detail.contains("line 7") && error.is_at("date_order"));

        read(&mut calendar, "03/14/2025");
        let mut settled = calendar.clone().settled().unwrap();
        assert_eq!(read(&mut settled, "03/04/2025").unwrap(), "2025-03-04T00:00:00Z");

        read(&mut calendar, "14/03/2025");
        assert!(calendar.settled().err().unwrap().detail.contains("both orders"));
    }

    #[test]
    fn the_given_zone_is_only_for_times_without_one() {
        let mut calendar = DateParser::new(None, TimeZone::get("Europe/Berlin").ok());
        assert_eq!(read(&mut calendar, "2025-07-01 12:00").unwrap(), "2025-07-01T10:00:00Z");
        assert_eq!(read(&mut calendar, "2025-07-01 12:00Z").unwrap(), "2025-07-01T12:00:00Z");
    }
}
