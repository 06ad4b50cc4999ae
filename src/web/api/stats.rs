//! Click reports as JSON or CSV.

use actix_web::HttpResponse;
use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::links::{KeyPath, which};
use crate::clicks::{Interval, Share, Stats, StatsQuery, parse_zone};
use crate::error::{Error, Result};
use crate::shortener::Caller;
use crate::web::request::Request;
use crate::web::{reply, stats_csv};

/// Ten years of days. Beyond that, the default interval is months.
const MOST_DAYS: i64 = 3660;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Range {
    /// An RFC 3339 time, or a date in `tz`. All time if absent.
    from: String,
    /// Exclusive. Now if absent.
    to: String,
    /// An IANA time zone; UTC if absent.
    #[param(example = "America/New_York")]
    tz: String,
    #[param(inline)]
    interval: Option<Interval>,
    #[param(inline)]
    format: Option<Format>,
    /// For one link: its domain.
    domain: Option<String>,
    /// For the overview: only the links with this tag.
    tag: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Csv,
}

impl Range {
    fn query(&self) -> Result<StatsQuery<'_>> {
        let (zone, interval) = (parse_zone(&self.tz)?, self.interval);
        Ok(StatsQuery { from: &self.from, to: &self.to, zone, interval, most_days: MOST_DAYS })
    }
}

/// `series` and each breakdown add up to `clicks`.
#[derive(Serialize, ToSchema)]
#[schema(as = Stats)]
struct StatsJson {
    /// The range, widened to whole quarter hours.
    #[schema(format = DateTime)]
    from: String,
    #[schema(format = DateTime)]
    to: String,
    interval: Interval,
    /// By people.
    clicks: i64,
    bots: i64,
    /// People's clicks in an equally long range just before. Null without `from`.
    previous_clicks: Option<i64>,
    /// What another shortener counted before an import. They have no time, so no range holds them.
    /// Null in an overview.
    imported_clicks: Option<i64>,
    series: Vec<PointJson>,
    referrers: Vec<Share>,
    countries: Vec<Share>,
    browsers: Vec<Share>,
    systems: Vec<Share>,
    devices: Vec<Share>,
    /// The overview's ten best. Empty for one link.
    top_links: Vec<TopLink>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Point)]
struct PointJson {
    #[schema(format = DateTime)]
    start: String,
    clicks: i64,
}

#[derive(Serialize, ToSchema)]
struct TopLink {
    key: String,
    short_url: String,
    clicks: i64,
}

/// RFC 3339, with the offset of the zone that was asked for.
pub fn local_time(time: &ZonedDateTime) -> String {
    match time.offset().is_zero() {
        true => time.timestamp().to_string(),
        false => time.timestamp().display_with_offset(time.offset()).to_string(),
    }
}

fn answer(
    request: &Request,
    caller: &Caller,
    range: &Range,
    stats: Stats,
    imported: Option<i64>,
) -> Result<HttpResponse> {
    if range.format == Some(Format::Csv) {
        return stats_csv::download(&stats, imported.unwrap_or(0));
    }
    let site = request.app().shortener.site();
    let [referrers, countries, browsers, systems, devices] = stats.breakdowns;
    let series = stats
        .series
        .iter()
        .map(|point| PointJson { start: local_time(&point.start), clicks: point.clicks });
    let top_links = stats.top_links.into_iter().map(|(link, clicks)| TopLink {
        short_url: caller.base.short_url(&site, &link),
        key: link.key,
        clicks,
    });
    reply::json(StatsJson {
        from: local_time(&stats.from),
        to: local_time(&stats.to),
        interval: stats.interval,
        clicks: stats.clicks,
        bots: stats.bots,
        previous_clicks: stats.previous_clicks,
        imported_clicks: imported,
        series: series.collect(),
        referrers,
        countries,
        browsers,
        systems,
        devices,
        top_links: top_links.collect(),
    })
}

/// Report on a link's clicks
#[utoipa::path(get, path = "/api/v1/links/{key}/stats", operation_id = "link_stats", params(KeyPath, Range), responses(
    (status = 200, description = "The report", content((StatsJson = "application/json"), (String = "text/csv"))),
))]
pub async fn of_link(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let range: Range = request.query()?;
    if range.tag.is_some() {
        return Err(Error::invalid("tag", "tag is for the overview at /api/v1/stats."));
    }
    let link = request.app().shortener.link(&caller, which(request, &range.domain)).await?;
    let stats = request.app().clicks.of_link(&link, range.query()?).await?;
    answer(request, &caller, &range, stats, Some(link.totals.imported))
}

/// Report on all your links, or on one tag
#[utoipa::path(get, path = "/api/v1/stats", params(Range), responses(
    (status = 200, description = "The report", content((StatsJson = "application/json"), (String = "text/csv"))),
))]
pub async fn overview(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let range: Range = request.query()?;
    if range.domain.is_some() {
        return Err(Error::invalid("domain", "The overview covers all domains. Leave domain out."));
    }
    let tag = range.tag.as_deref().unwrap_or_default();
    let stats = request.app().clicks.overview(caller.actor, tag, range.query()?).await?;
    answer(request, &caller, &range, stats, None)
}
