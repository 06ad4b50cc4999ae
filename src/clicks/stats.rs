//! Reports: a range of clicks as a series in the viewer's time zone, with its breakdowns.
//!
//! The series and every breakdown add up to the total.

use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};

use super::Clicks;
use super::breakdowns::Breakdowns;
use super::series::{self, Interval, Point, bucket_starts, quarter_of, time_of};
use crate::access::{Actor, ReadableLink};
use crate::error::{Error, Result};
use crate::model::clicks::QUARTERS_A_DAY;
use crate::model::clicks::combination::TargetId;
use crate::model::clicks::filter::ClickFilter;
use crate::model::clicks::report::{ClickReport, ClickedLink, TopLinks};
use crate::model::link::{Link, label};
use crate::store::records::{ClickQuery, Selection};

pub const TOP_LINKS: usize = 10;
/// The most that are put in order. `MoreLinks` gives the rest.
pub const MANY_LINKS: usize = 500;
/// The first quarter hour of 2002. Clocks that have lost their time start at 1970, 2000 or 2001, so
/// an earlier click does not stretch "all time". It counts in the first point.
const EARLIEST: i64 = 11_688 * QUARTERS_A_DAY;

pub struct StatsQuery {
    /// `None` for all time.
    pub from: Option<Timestamp>,
    /// Exclusive. `None` for now.
    pub to: Option<Timestamp>,
    pub zone: TimeZone,
    /// If not given, days, or months where days would be more than `most_days`, or years where months
    /// would be more than `most_months`.
    pub interval: Option<Interval>,
    pub most_days: i64,
    pub most_months: i64,
    /// How far back the same range is to be compared with, as far as it is over. `None` compares
    /// with an equally long range just before.
    pub period: Option<Span>,
    pub filter: ClickFilter,
    pub most_links: usize,
}

pub struct Stats {
    /// The range, widened to whole quarter hours.
    pub from: ZonedDateTime,
    pub to: ZonedDateTime,
    pub interval: Interval,
    pub filter: ClickFilter,
    pub clicks: i64,
    pub bots: i64,
    pub unfilterable_clicks: i64,
    pub series: Vec<Point>,
    /// `None` for all time, and for a range that has not begun.
    pub previous_clicks: Option<i64>,
    /// For a query with a `period`: a point for each of `series`.
    pub previous_series: Vec<Point>,
    pub breakdowns: Breakdowns,
    /// Empty for a single link.
    pub top_links: Vec<ClickedLink>,
    pub may_have_more_links: bool,
    /// What was counted, for `MoreLinks`.
    pub(super) counted: ClickQuery,
    pub(super) is_shared: bool,
}

/// What a range is compared with.
enum Previous {
    Nothing,
    Total(i64),
    Report(Span, Box<ClickReport>),
}

impl Clicks {
    pub async fn of_link(&self, link: &ReadableLink, query: StatsQuery) -> Result<Stats> {
        let mut stats = self.stats(Selection::Link(link.id), Some(link), query).await?;
        if stats.breakdowns.lacks_urls() {
            for past in self.store.history(link.id, None).await?.entries {
                stats.breakdowns.set_url(&TargetId::of(&past.target).name(), past.target.as_str());
            }
        }
        Ok(stats)
    }

    /// All the links that `actor` sees, or those of them that carry `tag`.
    pub async fn overview(&self, actor: &Actor, tag: &str, query: StatsQuery) -> Result<Stats> {
        let selection = Selection::Links { scope: actor.scope()?, tag: label::tag(tag, "tag")? };
        self.stats(selection, None, query).await
    }

    /// How many live links `actor` sees, and all their clicks.
    pub async fn totals(&self, actor: &Actor) -> Result<(i64, i64)> {
        self.store.link_totals(actor.scope()?).await
    }

    /// `link` is the selection, if that is one link.
    pub(super) async fn stats(
        &self,
        selection: Selection,
        link: Option<&Link>,
        query: StatsQuery,
    ) -> Result<Stats> {
        let shown = self.shown_range(&selection, link, &query).await?;
        let start = if query.from.is_some() { shown.start } else { shown.start.min(0) };
        let counted =
            ClickQuery { selection, quarters: start..shown.end, filter: query.filter.clone() };
        let top_links = async {
            match link {
                Some(_) => Ok(TopLinks::default()),
                None => self.store.top_links(counted.clone(), query.most_links).await,
            }
        };
        let (report, previous, top_links) = tokio::try_join!(
            self.store.report(counted.clone()),
            self.previous(&counted, &query),
            top_links
        )?;

        // Thousands of points take a while, so they come after the queries, which wait in a lane.
        let interval = query.interval_for(&shown);
        let starts = bucket_starts(&shown, interval, &query.zone)?;
        let (previous_clicks, previous_series) = match previous {
            Previous::Nothing => (None, Vec::new()),
            Previous::Total(clicks) => (Some(clicks), Vec::new()),
            Previous::Report(period, report) => {
                let earlier = starts.iter().map(|start| start.saturating_sub(period)).collect();
                (Some(report.clicks), series::points(earlier, report.timeline()))
            }
        };
        Ok(Stats {
            from: time_of(shown.start, &query.zone),
            to: time_of(shown.end, &query.zone),
            interval,
            filter: query.filter,
            clicks: report.clicks,
            bots: report.bots,
            unfilterable_clicks: report.unfilterable(),
            series: series::points(starts, report.timeline()),
            previous_clicks,
            previous_series,
            breakdowns: Breakdowns::of(&report, link),
            top_links: top_links.links,
            may_have_more_links: top_links.may_be_more,
            counted,
            is_shared: false,
        })
    }

    async fn shown_range(
        &self,
        selection: &Selection,
        link: Option<&Link>,
        query: &StatsQuery,
    ) -> Result<Range<i64>> {
        let StatsQuery { from, to, .. } = *query;
        if from.zip(to).is_some_and(|(from, to)| to <= from) {
            return Err(Error::invalid("to", "The end of the range has to be after its start."));
        }
        let end = quarter_of(to.map_or_else(Timestamp::now, |to| to - 1.nanosecond())) + 1;
        if let Some(start) = from.map(quarter_of) {
            return Ok(start..end.max(start + 1));
        }
        let made = quarter_of(link.map_or_else(Timestamp::now, |link| link.created_at));
        let first_click = self.store.first_quarter(selection.clone(), EARLIEST).await?;
        let starts = first_click.into_iter().chain((made >= EARLIEST).then_some(made));
        Ok(starts.fold(end - 1, i64::min)..end)
    }

    async fn previous(&self, counted: &ClickQuery, query: &StatsQuery) -> Result<Previous> {
        let Range { start, end } = counted.quarters;
        let within = |quarters| ClickQuery { quarters, ..counted.clone() };
        if query.from.is_none() {
            return Ok(Previous::Nothing);
        }
        let Some(period) = query.period else {
            let length = end - start;
            let clicks = self.store.click_total(within(start - length..start)).await?;
            return Ok(Previous::Total(clicks));
        };
        let end = end.min(quarter_of(Timestamp::now()) + 1);
        if end <= start {
            return Ok(Previous::Nothing);
        }
        let earlier =
            |quarter| quarter_of(time_of(quarter, &query.zone).saturating_sub(period).timestamp());
        let report = self.store.report(within(earlier(start)..earlier(end))).await?;
        Ok(Previous::Report(period, Box::new(report)))
    }
}

impl StatsQuery {
    fn interval_for(&self, quarters: &Range<i64>) -> Interval {
        let days = (quarters.end - quarters.start) / QUARTERS_A_DAY;
        match self.interval {
            Some(chosen) => chosen,
            None if days <= self.most_days => Interval::Day,
            None if days / 30 <= self.most_months => Interval::Month,
            None => Interval::Year,
        }
    }
}
