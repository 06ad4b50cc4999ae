//! The report on one link, and the overview of many.

use actix_web::HttpResponse;
use askama::Template;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, civil};

use super::chart::{Chart, percent};
use super::links::{self, Shown};
use super::{Frame, with_form};
use crate::clicks::{Interval, Share, Stats, StatsQuery};
use crate::error::{Error, Result};
use crate::link::Link;
use crate::shortener::Caller;
use crate::web::body::Form;
use crate::web::request::Request;
use crate::web::stats_csv;

const RANGES: [(&str, &str); 6] = [
    ("24h", "24 hours"),
    ("7d", "7 days"),
    ("30d", "30 days"),
    ("90d", "90 days"),
    ("12m", "12 months"),
    ("all", "All time"),
];
const HEADINGS: [&str; 5] = ["Referrers", "Countries", "Browsers", "Systems", "Devices"];
/// More bars than this are too thin to point at.
const MOST_DAYS: i64 = 130;

#[derive(Template)]
#[template(path = "stats.html")]
struct StatsPage<'a> {
    frame: Frame<'a>,
    form: Form,
    /// `None` for the overview.
    shown: Option<Shown>,
    tags: Vec<String>,
    chart: Chart,
    top_links: Vec<(Shown, i64)>,
    stats: Stats,
    knows_countries: bool,
}

impl StatsPage<'_> {
    /// The preset in use; empty for chosen dates.
    fn range(&self) -> &str {
        range_name(&self.form)
    }

    fn breakdowns(&self) -> impl Iterator<Item = (&'static str, &Vec<Share>)> {
        HEADINGS.into_iter().zip(&self.stats.breakdowns)
    }

    fn is_range(&self, name: &str) -> bool {
        self.range() == name
    }

    fn share(&self, clicks: &i64) -> f64 {
        percent(*clicks, self.stats.clicks)
    }

    /// The change against the period before, in percent.
    fn trend(&self) -> Option<f64> {
        let before = self.stats.previous_clicks.filter(|&before| before > 0)?;
        Some(percent(self.stats.clicks - before, before))
    }

    fn last_moment(&self) -> Timestamp {
        self.stats.to.timestamp() - 1.second()
    }
}

pub async fn of_link(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let link = request.app().shortener.link(&caller, links::which(request)?).await?;
    render(request, &caller, Some(link)).await
}

pub async fn overview(request: &Request) -> Result<HttpResponse> {
    render(request, &request.page_user().await?, None).await
}

async fn render(request: &Request, caller: &Caller, link: Option<Link>) -> Result<HttpResponse> {
    let app = request.app();
    let frame = Frame::new(request, if link.is_some() { "links" } else { "stats" });
    let mut form = request.query_form()?;
    let (from, to, interval) = match bounds(&form, &frame.zone) {
        Ok(bounds) => bounds,
        Err(error) => {
            form = form.failed(error);
            bounds(&Form::default(), &frame.zone)?
        }
    };
    let query = StatsQuery {
        from: &from,
        to: &to,
        zone: frame.zone.clone(),
        interval,
        most_days: MOST_DAYS,
    };
    let (mut stats, tags) = match &link {
        Some(link) => (app.clicks.of_link(link, query).await?, Vec::new()),
        None => tokio::try_join!(
            app.clicks.overview(caller.actor, form.get("tag"), query),
            app.shortener.tags(caller.actor)
        )?,
    };
    if form.get("format") == "csv" {
        return stats_csv::download(&stats, link.map_or(0, |link| link.totals.imported));
    }
    let site = app.shortener.site();
    let show = |link| Shown::new(link, caller, &site);
    let page = StatsPage {
        frame,
        form,
        shown: link.map(show),
        tags,
        chart: Chart::new(&stats),
        top_links: stats.top_links.drain(..).map(|(link, clicks)| (show(link), clicks)).collect(),
        stats,
        knows_countries: app.geoip.is_some() || app.settings.country_header.is_some(),
    };
    with_form(&page, &page.form)
}

fn range_name(form: &Form) -> &str {
    match form.get("range") {
        _ if form.has("from") || form.has("to") => "",
        range if RANGES.iter().any(|(name, _)| *name == range) => range,
        _ => "30d",
    }
}

/// The form's range as `from`, `to` and an interval. On the page, the last date is included.
fn bounds(form: &Form, zone: &TimeZone) -> Result<(String, String, Option<Interval>)> {
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let today = now.date();
    let since = |date: civil::Date, interval| Ok((date.to_string(), String::new(), Some(interval)));
    match range_name(form) {
        "24h" => {
            let start = now.timestamp() - 23.hours() - i64::from(now.minute()).minutes();
            Ok((start.to_string(), String::new(), Some(Interval::Hour)))
        }
        "7d" => since(today - 6.days(), Interval::Day),
        "30d" => since(today - 29.days(), Interval::Day),
        "90d" => since(today - 89.days(), Interval::Day),
        "12m" => since(today.first_of_month() - 11.months(), Interval::Month),
        "all" => Ok((String::new(), String::new(), None)),
        _ => {
            let date = |name| match form.get(name) {
                "" => Ok(None),
                text => match text.parse::<civil::Date>() {
                    Ok(date) if (1970..2999).contains(&date.year()) => Ok(Some(date)),
                    _ => Err(Error::invalid(name, "Enter a date like 2026-03-21.")),
                },
            };
            let (from, last) = (date("from")?, date("to")?.unwrap_or(today));
            if from.is_some_and(|from| last < from) {
                return Err(Error::invalid("to", "The last day is before the first."));
            }
            let is_short = from.is_some_and(|from| last <= from + 1.day());
            let from = from.map(|from| from.to_string()).unwrap_or_default();
            Ok((from, (last + 1.day()).to_string(), is_short.then_some(Interval::Hour)))
        }
    }
}
