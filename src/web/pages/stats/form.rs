//! What the address of a stats page asks for: a range, filters, and how the answer is to look.

use actix_web::HttpRequest;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan, civil};
use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};

use crate::clicks::series::Interval;
use crate::clicks::stats::{MANY_LINKS, StatsQuery, TOP_LINKS};
use crate::error::{Error, Result};
use crate::model::clicks::filter::ClickFilter;
use crate::web::extract::form_state::FormState;

/// More bars than this are too thin to point at.
const MOST_BARS: i64 = 130;

/// A range that ends now. Its name is the value of the field `range`, and its message its label.
#[derive(Clone, Copy, Default, PartialEq, EnumString, EnumMessage, IntoStaticStr, VariantArray)]
pub enum Preset {
    #[strum(serialize = "24h", message = "24 hours")]
    Day,
    #[strum(serialize = "7d", message = "7 days")]
    Week,
    #[default]
    #[strum(serialize = "30d", message = "30 days")]
    Month,
    #[strum(serialize = "90d", message = "90 days")]
    Quarter,
    #[strum(serialize = "12m", message = "12 months")]
    Year,
    #[strum(serialize = "all", message = "All time")]
    AllTime,
}

pub struct StatsForm {
    /// `None` for chosen dates.
    pub preset: Option<Preset>,
    pub from: String,
    /// Unlike in the API, this last day is included.
    pub to: String,
    pub tag: String,
    pub lists_all_links: bool,
    filter: ClickFilter,
    is_csv: bool,
    /// What is wrong with the dates, once `query` has looked at them.
    pub error: Option<Error>,
}

impl StatsForm {
    pub fn of(request: &HttpRequest) -> Result<Self> {
        let sent = FormState::of_query(request)?;
        let has_dates = sent.has("from") || sent.has("to");
        Ok(Self {
            preset: (!has_dates).then(|| sent.get("range").parse().unwrap_or_default()),
            from: sent.get("from").into(),
            to: sent.get("to").into(),
            tag: sent.get("tag").into(),
            lists_all_links: sent.get("links") == "all",
            filter: ClickFilter::parse(|facet| sent.get(facet.name()))?,
            is_csv: sent.get("format") == "csv",
            error: None,
        })
    }

    /// With wrong dates the answer is the page, which can say so.
    pub fn is_download(&self) -> bool {
        self.is_csv && self.error.is_none()
    }

    pub fn is_refused_download(&self) -> bool {
        self.is_csv && self.error.is_some()
    }

    /// Empty for chosen dates.
    pub fn preset_name(&self) -> &'static str {
        self.preset.map_or("", Into::into)
    }

    /// The fields that give the range which is shown.
    pub fn range_fields(&self) -> Vec<(&'static str, &str)> {
        match self.preset {
            _ if self.error.is_some() => Vec::new(),
            None => vec![("from", &self.from), ("to", &self.to)],
            Some(preset) => vec![("range", preset.into())],
        }
    }

    /// With wrong dates, it is for the default preset.
    pub fn query(&mut self, zone: &TimeZone) -> Result<StatsQuery> {
        let range = match self.preset {
            None => ChosenRange::between(&self.from, &self.to, zone),
            Some(preset) => ChosenRange::preset(preset, zone),
        };
        self.error = range.as_ref().err().cloned();
        let ChosenRange { from, to, period, interval } =
            range.or_else(|_| ChosenRange::preset(Preset::default(), zone))?;
        let has_many_links = self.lists_all_links || self.is_download();
        Ok(StatsQuery {
            from,
            to,
            zone: zone.clone(),
            interval,
            most_days: MOST_BARS,
            most_months: MOST_BARS,
            period,
            filter: self.filter.clone(),
            most_links: if has_many_links { MANY_LINKS } else { TOP_LINKS },
        })
    }
}

#[derive(Default)]
struct ChosenRange {
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    /// Its length once it is over.
    period: Option<Span>,
    interval: Option<Interval>,
}

impl ChosenRange {
    fn preset(preset: Preset, zone: &TimeZone) -> Result<Self> {
        let now = Timestamp::now().to_zoned_datetime(zone.clone());
        let since = |start, period, interval| Self {
            from: Some(start),
            to: None,
            period: Some(period),
            interval: Some(interval),
        };
        let last_days = |days: i64| {
            Ok(since(start_of(now.date() - (days - 1).days(), zone)?, days.days(), Interval::Day))
        };
        match preset {
            Preset::Day => {
                let start = now.timestamp() - 23.hours() - i64::from(now.minute()).minutes();
                Ok(since(start, 24.hours(), Interval::Hour))
            }
            Preset::Week => last_days(7),
            Preset::Month => last_days(30),
            Preset::Quarter => last_days(90),
            Preset::Year => {
                let start = start_of(now.date().first_of_month() - 11.months(), zone)?;
                Ok(since(start, 12.months(), Interval::Month))
            }
            Preset::AllTime => Ok(Self::default()),
        }
    }

    fn between(first: &str, last: &str, zone: &TimeZone) -> Result<Self> {
        let today = zone.to_datetime(Timestamp::now()).date();
        let first = parse_day(first, "from")?;
        let mut last = parse_day(last, "to")?.unwrap_or(today);
        if first.is_some_and(|first| last < first) {
            return Err(Error::invalid("to", "The last day is before the first."));
        }
        // Years of empty bars would leave no room for those that have clicks.
        if last > today + 1.year() {
            last = first.map_or(today, |first| first.max(today));
        }
        let is_short = first.is_some_and(|first| last <= first + 1.day());
        Ok(Self {
            from: first.map(|first| start_of(first, zone)).transpose()?,
            to: Some(start_of(last + 1.day(), zone)?),
            period: first.map(|first| last + 1.day() - first),
            interval: is_short.then_some(Interval::Hour),
        })
    }
}

fn start_of(day: civil::Date, zone: &TimeZone) -> Result<Timestamp> {
    zone.to_timestamp(day.into()).map_err(Error::internal)
}

fn parse_day(text: &str, field: &'static str) -> Result<Option<civil::Date>> {
    match text.parse::<civil::Date>() {
        _ if text.is_empty() => Ok(None),
        Ok(day) if (1970..2999).contains(&day.year()) => Ok(Some(day)),
        _ => Err(Error::invalid(field, "Enter a date like 2026-03-21.")),
    }
}
