//! Dates as exports and spreadsheets spell them.
//!
//! Whether 03/04/2025 is in March is never guessed: an option or the file's other dates say so.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};

use super::number::ascii_digit;
use crate::error::{Error, Result, quoted};

/// Words that say nothing of the date.
const FILLERS: [&str; 7] = ["t", "at", "of", "st", "nd", "rd", "th"];
const TIME_FORMATS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
const OFFSET_FORMATS: [&str; 2] = ["%z", "%:::z"];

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
#[derive(Clone, Default)]
pub struct DateParser {
    order: Option<DateOrder>,
    zone: Option<TimeZone>,
    seen_day_first: bool,
    seen_month_first: bool,
    /// The line and text of the first date that can be read both ways.
    first_ambiguous: Option<(u64, String)>,
    /// Whether a time had no zone, and none was given.
    pub assumed_utc: bool,
}

impl DateParser {
    pub fn new(order: Option<DateOrder>, zone: Option<TimeZone>) -> Self {
        Self { order, zone, ..Self::default() }
    }

    /// Having seen every date of a file, a parser that reads them all rightly.
    pub fn settled(self) -> Result<Self> {
        let order = match (&self.first_ambiguous, self.seen_day_first, self.seen_month_first) {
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
        // With dashes, so that 20241123 is left to `read_number`.
        if text.contains('-')
            && let Ok(civil) = text.parse()
        {
            return self.instant_of(civil, None);
        }
        let spelt = text.chars().map(ascii_digit).collect::<String>().to_lowercase();
        if let Ok(number) = spelt.parse::<f64>() {
            return self.read_number(&spelt, number);
        }
        let (date, time, offset) = split_off_time(&spelt)?;
        let date = self.date(&date, || (line, text.to_owned()))?;
        self.instant_of(DateTime::from_parts(date, time), offset)
    }

    fn instant_of(&mut self, time: DateTime, offset: Option<Offset>) -> Option<Timestamp> {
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
    fn read_number(&mut self, text: &str, number: f64) -> Option<Timestamp> {
        let whole = |number: f64| number.round().to_string().parse::<i64>().ok();
        match whole(number.trunc())? {
            25_569..=99_999 => {
                let time = Timestamp::from_second(whole((number - 25_569.0) * 86_400.0)?).ok()?;
                self.instant_of(Offset::UTC.to_datetime(time), None)
            }
            19_700_101..=29_991_231 => self.instant_of(text.parse().ok()?, None),
            100_000_000..100_000_000_000 => Timestamp::from_millisecond(whole(number * 1e3)?).ok(),
            millis @ 100_000_000_000.. => Timestamp::from_millisecond(millis).ok(),
            _ => None,
        }
    }

    /// `source` gives the line and the cell, for a date that can be read both ways.
    fn date(&mut self, text: &str, source: impl FnOnce() -> (u64, String)) -> Option<Date> {
        let words = date_words(text);
        let [first, _, last] = words[..] else { return None };
        let spaced = words.join(" ");
        if first.len() == 4 {
            return ["%Y %m %d", "%Y %b %d"]
                .iter()
                .find_map(|form| Date::strptime(form, &spaced).ok());
        }
        let year = match last.len() {
            2 => "%y",
            4 => "%Y",
            _ => return None,
        };
        let read = |start: &str| Date::strptime(format!("{start} {year}"), &spaced).ok();
        if let Some(named) = read("%d %b").or_else(|| read("%b %d")) {
            return Some(named);
        }
        let day_first = read("%d %m");
        let month_first = read("%m %d");
        match (self.order, day_first, month_first) {
            (Some(DateOrder::DayFirst), ..) => return day_first,
            (Some(DateOrder::MonthFirst), ..) => return month_first,
            (None, Some(_), None) => self.seen_day_first = true,
            (None, None, Some(_)) => self.seen_month_first = true,
            // Wherever dates are written with dots, the day comes first.
            _ if day_first == month_first || text.contains('.') => {}
            _ => {
                self.first_ambiguous.get_or_insert_with(source);
            }
        }
        day_first.or(month_first)
    }
}

/// The numbers of a date and its month's name in three letters, without what stands between them.
fn date_words(text: &str) -> Vec<&str> {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let runs = text.as_bytes().chunk_by(|a, b| kind(a) == kind(b));
    let words = runs.filter(|run| run[0].is_ascii_alphanumeric()).flat_map(str::from_utf8);
    let is_named =
        |forms: [&str; 2], word| forms.iter().any(|form| strtime::parse(form, word).is_ok());
    let significant =
        words.filter(|word| !FILLERS.contains(word) && !is_named(["%A", "%a"], *word));
    significant
        .map(|word| if word == "sept" || is_named(["%B", "%b"], word) { &word[..3] } else { word })
        .collect()
}

/// The text without its time of day, that time, and its offset if it has one.
fn split_off_time(text: &str) -> Option<(String, Time, Option<Offset>)> {
    let Some(colon) = text.find(':') else { return Some((text.into(), Time::MIN, None)) };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    // JavaScript adds the zone's name in brackets, and ICU puts a narrow space before "PM".
    let rest = text[date.len()..].split('(').next()?.replace(char::is_whitespace, " ");
    let rest = rest.replace("a.m.", "am").replace("p.m.", "pm");
    let read_clock = |form| strtime::BrokenDownTime::parse_prefix(form, &rest).ok();
    let (clock, length) = TIME_FORMATS.into_iter().find_map(read_clock)?;

    let mut date = date.to_owned();
    let mut offset = None;
    for word in rest[length..].split_whitespace() {
        let bare = ["utc", "gmt", "z"].iter().find_map(|zone| word.strip_prefix(zone));
        match bare.unwrap_or(word) {
            "" => offset = Some(Offset::UTC),
            signed if signed.starts_with(['+', '-']) => offset = Some(parse_offset(signed)?),
            // `date` writes the year last.
            _ => date.extend([" ", word]),
        }
    }
    Some((date, clock.to_time().ok()?, offset))
}

/// jiff wants two digits for the hours, which `GMT+1` and `+5:30` lack.
fn parse_offset(signed: &str) -> Option<Offset> {
    let (sign, digits) = signed.split_at(1);
    let hours = digits.split(':').next()?;
    let padded = format!("{sign}{}{digits}", if hours.len() % 2 == 1 { "0" } else { "" });
    OFFSET_FORMATS.iter().find_map(|form| strtime::parse(form, &padded).ok()?.offset())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(dates: &mut DateParser, text: &str) -> Option<String> {
        dates.read(text, 7).map(|time| time.to_string())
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
            "Saturday, 23 November 2024 3:04:00\u{202f}PM",
            "11/23/2024, 4:04:00 PM GMT+1",
            "2024-11-23 15:04:00.000",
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
        let mut dates = DateParser::new(None, None);
        read(&mut dates, "03/04/2025");
        let error = dates.clone().settled().err().unwrap();
        assert!(error.detail.contains("line 7") && error.is_at("date_order"));

        read(&mut dates, "03/14/2025");
        let mut settled = dates.clone().settled().unwrap();
        assert_eq!(read(&mut settled, "03/04/2025").unwrap(), "2025-03-04T00:00:00Z");

        read(&mut dates, "14/03/2025");
        assert!(dates.settled().err().unwrap().detail.contains("both orders"));
    }

    #[test]
    fn the_given_zone_is_only_for_times_without_one() {
        let mut dates = DateParser::new(None, TimeZone::get("Europe/Berlin").ok());
        assert_eq!(read(&mut dates, "2025-07-01 12:00").unwrap(), "2025-07-01T10:00:00Z");
        assert_eq!(read(&mut dates, "2025-07-01 12:00Z").unwrap(), "2025-07-01T12:00:00Z");
    }
}
