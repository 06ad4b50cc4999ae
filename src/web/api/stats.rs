//! Click reports as JSON or CSV.

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, delete, get};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::links::{DomainQuery, KeyPath};
use super::stats_json::StatsJson;
use crate::access::Permission;
use crate::app::App;
use crate::caller::Caller;
use crate::clicks::series::Interval;
use crate::clicks::stats::{MANY_LINKS, Stats, StatsQuery, TOP_LINKS};
use crate::error::{Error, Result, quoted};
use crate::model::clicks::filter::{ClickFilter, Facet};
use crate::model::link::Link;
use crate::model::time::parse_zone;
use crate::web::extract::query::QueryString;
use crate::web::extract::token::ApiUser;
use crate::web::reply;
use crate::web::stats_csv::{self, CsvRows};

/// Ten years of days. Beyond that, the default interval is months.
const MOST_DAYS: i64 = 3660;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StatsParams {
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
    /// For CSV: `all` adds sources, keys and targets, and every link that has clicks.
    #[param(inline)]
    rows: Option<CsvRows>,
    /// Only clicks from this host. This and the filters below take a name as the report gives it.
    referrer: String,
    #[param(example = "Instagram")]
    source: String,
    country: String,
    browser: String,
    system: String,
    device: String,
    /// Only clicks that came by this key.
    key: String,
    /// Only clicks that went to the target with this `name`.
    target: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum StatsFormat {
    Json,
    Csv,
}

impl StatsParams {
    fn query(&self) -> Result<StatsQuery> {
        let zone = parse_zone(&self.tz)?;
        let from = parse_bound(&self.from, "from", &zone)?;
        let to = parse_bound(&self.to, "to", &zone)?;
        let lists_all = self.rows == Some(CsvRows::All);
        if lists_all && self.format != Some(StatsFormat::Csv) {
            return Err(Error::invalid("rows", "rows is for CSV. Add format=csv."));
        }
        Ok(StatsQuery {
            from,
            to,
            zone,
            interval: self.interval,
            most_days: MOST_DAYS,
            most_months: i64::MAX,
            period: None,
            filter: ClickFilter::parse(|facet| self.filter_on(facet))?,
            most_links: if lists_all { MANY_LINKS } else { TOP_LINKS },
        })
    }

    fn filter_on(&self, facet: Facet) -> &str {
        match facet {
            Facet::Referrer => &self.referrer,
            Facet::Source => &self.source,
            Facet::Country => &self.country,
            Facet::Browser => &self.browser,
            Facet::System => &self.system,
            Facet::Device => &self.device,
            Facet::Key => &self.key,
            Facet::Target => &self.target,
        }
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

fn answer(
    app: &App,
    caller: &Caller,
    params: &StatsParams,
    stats: &Stats,
    link: Option<&Link>,
) -> Result<HttpResponse> {
    if params.format == Some(StatsFormat::Csv) {
        let rows = params.rows.unwrap_or_default();
        return stats_csv::download(app, &caller.base, stats, link, rows);
    }
    reply::json(StatsJson::new(stats, link, &caller.base, &app.site.current()))
}

/// Report on a link's clicks
#[utoipa::path(tag = "stats", params(KeyPath, StatsParams), responses(
    (status = 200, description = "The report", content((StatsJson = "application/json"), (String = "text/csv"))),
))]
#[get("/links/{key}/stats")]
pub async fn link_stats(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(params): QueryString<StatsParams>,
) -> Result<HttpResponse> {
    let is_given = [
        ("tag", params.tag.is_some()),
        ("team", !params.team.is_empty()),
        ("owner", !params.owner.is_empty()),
    ];
    if let Some((field, _)) = is_given.into_iter().find(|(_, is_given)| *is_given) {
        return Err(Error::invalid(
            field,
            format!("{field} is for the overview at /api/v1/stats."),
        ));
    }
    let link = app.links.get(&caller, path.on(&params.domain)).await?;
    let stats = app.clicks.of_link(&link, params.query()?).await?;
    answer(&app, &caller, &params, &stats, Some(&link))
}

/// Erase a link's clicks
///
/// They leave the overviews too. Clicks that were charged against its cap stay charged.
#[utoipa::path(tag = "stats", params(KeyPath, DomainQuery), responses(
    (status = 204, description = "Erased"),
))]
#[delete("/links/{key}/stats")]
pub async fn erase_clicks(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<DomainQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get_editable(&caller, path.on(&query.domain)).await?;
    app.clicks.erase(caller.actor.as_editor(app.site.current()), &link).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Report on all your links, or on one tag
#[utoipa::path(tag = "stats", params(StatsParams), responses(
    (status = 200, description = "The report", content((StatsJson = "application/json"), (String = "text/csv"))),
))]
#[get("/stats")]
pub async fn overview(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(params): QueryString<StatsParams>,
) -> Result<HttpResponse> {
    if params.domain.is_some() {
        return Err(Error::invalid("domain", "The overview covers all domains. Leave domain out."));
    }
    let caller =
        app.teams.focus_caller(caller, Permission::ReadLinks, &params.team, &params.owner).await?;
    let tag = params.tag.as_deref().unwrap_or_default();
    let stats = app.clicks.overview(&caller.actor, tag, params.query()?).await?;
    answer(&app, &caller, &params, &stats, None)
}
