//! Click reports as JSON or CSV.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, delete, get};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::links::{KeyPath, OnDomain};
use crate::access::Permission;
use crate::app::App;
use crate::caller::Caller;
use crate::clicks::stats::{Interval, Share, Stats, StatsQuery};
use crate::error::{Error, Result, quoted};
use crate::model::clicks::Dimension;
use crate::model::time::parse_zone;
use crate::web::extract::query::QueryString;
use crate::web::extract::token::ApiUser;
use crate::web::reply;
use crate::web::stats_csv::{self, local_time};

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
    /// If absent, `day`, or `month` for a range of more than ten years (3,660 days).
    #[param(inline)]
    interval: Option<Interval>,
    #[param(inline)]
    format: Option<StatsFormat>,
    /// For one link: its domain.
    domain: Option<String>,
    /// For the overview: only the links with this tag.
    tag: Option<String>,
    /// For the overview: a team's links, in place of your own.
    team: String,
    /// For an admin's overview: one user's own links, in place of everyone's.
    owner: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum StatsFormat {
    Json,
    Csv,
}

impl Range {
    fn query(&self) -> Result<StatsQuery> {
        let zone = parse_zone(&self.tz)?;
        let from = parse_bound(&self.from, "from", &zone)?;
        let to = parse_bound(&self.to, "to", &zone)?;
        Ok(StatsQuery { from, to, zone, interval: self.interval, most_days: MOST_DAYS })
    }
}

fn parse_bound(text: &str, field: &'static str, zone: &TimeZone) -> Result<Option<Timestamp>> {
    const YEAR_3000: i64 = 32_503_680_000;
    if text.is_empty() {
        return Ok(None);
    }
    // The "+" of an offset arrives as a space unless the caller escaped it.
    let restored = if text.contains('T') { text.replace(' ', "+") } else { text.to_owned() };
    let time =
        restored.parse().or_else(|_| zone.to_timestamp(restored.parse::<civil::DateTime>()?));
    let time =
        time.ok().filter(|time: &Timestamp| (-86_400..YEAR_3000).contains(&time.as_second()));
    time.map(Some).ok_or_else(|| {
        let forms = "a date like 2026-03-21 or a time like 2026-03-21T02:00:00Z, from 1970 to 2999";
        Error::invalid(field, format!("{field} needs {forms}, not {}.", quoted(text)))
    })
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
    referrers: Vec<ShareJson>,
    countries: Vec<ShareJson>,
    browsers: Vec<ShareJson>,
    systems: Vec<ShareJson>,
    devices: Vec<ShareJson>,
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
#[schema(as = Share)]
struct ShareJson {
    name: String,
    clicks: i64,
}

#[derive(Serialize, ToSchema)]
struct TopLink {
    key: String,
    short_url: String,
    clicks: i64,
}

fn answer(
    app: &App,
    caller: &Caller,
    range: &Range,
    stats: Stats,
    imported: Option<i64>,
) -> Result<HttpResponse> {
    if range.format == Some(StatsFormat::Csv) {
        return stats_csv::download(&stats, imported.unwrap_or(0));
    }
    let site = app.site.current();
    let share = |Share { name, clicks }| ShareJson { name, clicks };
    let mut shares = stats.breakdowns.map(|shares| shares.into_iter().map(share).collect());
    let series = stats
        .series
        .iter()
        .map(|point| PointJson { start: local_time(&point.start), clicks: point.clicks });
    let top_links = stats.top_links.into_iter().map(|(link, clicks)| TopLink {
        short_url: caller.base.short_url(&site, &link),
        key: link.key.to_string(),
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
        referrers: shares.take(Dimension::Referrer),
        countries: shares.take(Dimension::Country),
        browsers: shares.take(Dimension::Browser),
        systems: shares.take(Dimension::System),
        devices: shares.take(Dimension::Device),
        top_links: top_links.collect(),
    })
}

/// Report on a link's clicks
#[utoipa::path(tag = "stats", params(KeyPath, Range), responses(
    (status = 200, description = "The report", content((StatsJson = "application/json"), (String = "text/csv"))),
))]
#[get("/links/{key}/stats")]
pub async fn link_stats(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(range): QueryString<Range>,
) -> Result<HttpResponse> {
    let is_given = [
        ("tag", range.tag.is_some()),
        ("team", !range.team.is_empty()),
        ("owner", !range.owner.is_empty()),
    ];
    if let Some((field, _)) = is_given.into_iter().find(|(_, is_given)| *is_given) {
        return Err(Error::invalid(
            field,
            format!("{field} is for the overview at /api/v1/stats."),
        ));
    }
    let link = app.links.get(&caller, path.on(&range.domain)).await?;
    let stats = app.clicks.of_link(&link, range.query()?).await?;
    answer(&app, &caller, &range, stats, Some(link.totals.imported))
}

/// Erase a link's clicks
///
/// They leave the overviews too. Clicks that were charged against its cap stay charged.
#[utoipa::path(tag = "stats", params(KeyPath, OnDomain), responses(
    (status = 204, description = "Erased"),
))]
#[delete("/links/{key}/stats")]
pub async fn erase_clicks(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<OnDomain>,
) -> Result<HttpResponse> {
    let link = app.links.get_editable(&caller, path.on(&query.domain)).await?;
    app.clicks.erase(caller.actor.as_editor(app.site.current()), &link).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Report on all your links, or on one tag
#[utoipa::path(tag = "stats", params(Range), responses(
    (status = 200, description = "The report", content((StatsJson = "application/json"), (String = "text/csv"))),
))]
#[get("/stats")]
pub async fn overview(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(range): QueryString<Range>,
) -> Result<HttpResponse> {
    if range.domain.is_some() {
        return Err(Error::invalid("domain", "The overview covers all domains. Leave domain out."));
    }
    let caller =
        app.teams.focus_caller(caller, Permission::ReadLinks, &range.team, &range.owner).await?;
    let tag = range.tag.as_deref().unwrap_or_default();
    let stats = app.clicks.overview(&caller.actor, tag, range.query()?).await?;
    answer(&app, &caller, &range, stats, None)
}
