//! The report on one link, and the overview of many.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get};
use askama::Template;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, civil};
use serde::Deserialize;

use super::chart::{Chart, percent};
use super::frame::Frame;
use super::link_view::LinkView;
use crate::access::ReadableLink;
use crate::app::App;
use crate::clicks::stats::{Interval, Share, Stats, StatsQuery};
use crate::error::{Error, Result};
use crate::links::read::LinkRef;
use crate::model::clicks::Dimension;
use crate::model::link::LinkId;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::{reply, stats_csv};

const RANGES: [(&str, &str); 6] = [
    ("24h", "24 hours"),
    ("7d", "7 days"),
    ("30d", "30 days"),
    ("90d", "90 days"),
    ("12m", "12 months"),
    ("all", "All time"),
];
/// More bars than this are too thin to point at.
const MOST_DAYS: i64 = 130;

#[derive(Template)]
#[template(path = "stats.html")]
struct StatsPage {
    frame: Frame,
    form: RangeForm,
    error: Option<Error>,
    /// `None` for the overview.
    view: Option<LinkView>,
    tags: Vec<String>,
    chart: Chart,
    top_links: Vec<(LinkView, i64)>,
    stats: Stats,
    knows_countries: bool,
}

impl StatsPage {
    fn breakdowns(&self) -> impl Iterator<Item = (&'static str, &Vec<Share>)> {
        let heading = |dimension| match dimension {
            Dimension::Referrer => "Referrers",
            Dimension::Country => "Countries",
            Dimension::Browser => "Browsers",
            Dimension::System => "Systems",
            Dimension::Device => "Devices",
        };
        self.stats.breakdowns.iter().map(move |(dimension, shares)| (heading(dimension), shares))
    }

    /// The query of this page for another range.
    fn with_range(&self, name: &str) -> String {
        let tag = Some(("tag", self.form.tag.as_str())).filter(|(_, tag)| !tag.is_empty());
        let focus = self.frame.focus_field().filter(|_| self.view.is_none());
        let pairs: Vec<_> = [Some(("range", name)), tag, focus].into_iter().flatten().collect();
        serde_html_form::to_string(pairs).unwrap_or_default()
    }

    fn is_preset(&self, name: &str) -> bool {
        self.form.preset() == name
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

#[get("/links/{id}/stats")]
pub async fn link_stats(
    user: PageUser,
    app: Data<App>,
    id: Path<LinkId>,
    QueryString(form): QueryString<RangeForm>,
) -> Result<HttpResponse> {
    let link = app.links.get(&user.caller, LinkRef::Id(*id)).await?;
    render(&app, &user, form, Some(&link)).await
}

#[get("/stats")]
pub async fn overview(
    user: PageUser,
    app: Data<App>,
    QueryString(form): QueryString<RangeForm>,
) -> Result<HttpResponse> {
    render(&app, &user, form, None).await
}

async fn render(
    app: &App,
    user: &PageUser,
    form: RangeForm,
    link: Option<&ReadableLink>,
) -> Result<HttpResponse> {
    let frame = match link {
        Some(link) => Frame::new(&user.about(link), "links"),
        None => Frame::new(user, "stats"),
    };
    let (query, error) = match form.query(&frame.zone) {
        Ok(query) => (query, None),
        Err(error) => (RangeForm::default().query(&frame.zone)?, Some(error)),
    };
    let (mut stats, tags) = match link {
        Some(link) => (app.clicks.of_link(link, query).await?, Vec::new()),
        None => tokio::try_join!(
            app.clicks.overview(user.actor(), &form.tag, query),
            app.links.tags(user.actor())
        )?,
    };
    if form.format == "csv" {
        return stats_csv::download(&stats, link.map_or(0, |link| link.totals.imported));
    }
    let site = app.site.current();
    let view = |link| LinkView::new(link, &user.caller, &site);
    let heading = match link {
        Some(link) => Some(LinkView::for_heading(app, link, &user.caller).await?),
        None => None,
    };
    let page = StatsPage {
        frame,
        form,
        error,
        view: heading,
        tags,
        chart: Chart::new(&stats),
        top_links: stats.top_links.drain(..).map(|(link, clicks)| (view(link), clicks)).collect(),
        stats,
        knows_countries: app.geoip.is_some() || app.settings.country_header.is_some(),
    };
    reply::form_page(&page, page.error.as_ref())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RangeForm {
    range: String,
    from: String,
    /// Unlike in the API, this last day is included.
    to: String,
    tag: String,
    format: String,
}

impl RangeForm {
    /// The preset in use; empty for chosen dates.
    fn preset(&self) -> &str {
        match self.range.as_str() {
            _ if !self.from.is_empty() || !self.to.is_empty() => "",
            range if RANGES.iter().any(|(name, _)| *name == range) => range,
            _ => "30d",
        }
    }

    fn query(&self, zone: &TimeZone) -> Result<StatsQuery> {
        let now = Timestamp::now().to_zoned_datetime(zone.clone());
        let today = now.date();
        let start_of = |day: civil::Date| zone.to_timestamp(day.into()).map_err(Error::internal);
        let query = |from, to, interval| StatsQuery {
            from,
            to,
            zone: zone.clone(),
            interval,
            most_days: MOST_DAYS,
        };
        let since = |start, interval| query(Some(start), None, Some(interval));
        Ok(match self.preset() {
            "24h" => {
                let start = now.timestamp() - 23.hours() - i64::from(now.minute()).minutes();
                since(start, Interval::Hour)
            }
            "7d" => since(start_of(today - 6.days())?, Interval::Day),
            "30d" => since(start_of(today - 29.days())?, Interval::Day),
            "90d" => since(start_of(today - 89.days())?, Interval::Day),
            "12m" => since(start_of(today.first_of_month() - 11.months())?, Interval::Month),
            "all" => query(None, None, None),
            _ => {
                let first = parse_day(&self.from, "from")?;
                let last = parse_day(&self.to, "to")?.unwrap_or(today);
                if first.is_some_and(|first| last < first) {
                    return Err(Error::invalid("to", "The last day is before the first."));
                }
                let is_short = first.is_some_and(|first| last <= first + 1.day());
                let from = first.map(start_of).transpose()?;
                query(from, Some(start_of(last + 1.day())?), is_short.then_some(Interval::Hour))
            }
        })
    }
}

fn parse_day(text: &str, field: &'static str) -> Result<Option<civil::Date>> {
    match text.parse::<civil::Date>() {
        _ if text.is_empty() => Ok(None),
        Ok(day) if (1970..2999).contains(&day.year()) => Ok(Some(day)),
        _ => Err(Error::invalid(field, "Enter a date like 2026-03-21.")),
    }
}
