//! A click report as the API writes it.

use serde::Serialize;
use utoipa::ToSchema;

use crate::clicks::breakdowns::NamedClicks;
use crate::clicks::series::{Interval, Point};
use crate::clicks::stats::Stats;
use crate::model::base::Base;
use crate::model::clicks::filter::Facet;
use crate::model::clicks::report::ClickedLink;
use crate::model::link::Link;
use crate::model::site::Site;
use crate::web::stats_csv::rfc3339;

/// `series` and each breakdown add up to `clicks`.
#[derive(Serialize, ToSchema)]
#[schema(as = Stats)]
pub struct StatsJson {
    /// The range, widened to whole quarter hours.
    #[schema(format = DateTime)]
    from: String,
    #[schema(format = DateTime)]
    to: String,
    interval: Interval,
    /// By people.
    clicks: i64,
    /// 0 under a filter, since nothing is kept of a bot.
    bots: i64,
    /// People's clicks in the range that the filters cannot judge. They are not among `clicks`.
    unfilterable_clicks: i64,
    /// People's clicks in an equally long range just before. Null without `from`.
    previous_clicks: Option<i64>,
    /// What another shortener counted before an import. They have no time, so no range holds them.
    /// Null in an overview.
    imported_clicks: Option<i64>,
    series: Vec<PointJson>,
    referrers: Vec<NamedJson>,
    /// The referrers, with the hosts and apps of one big site under its name.
    sources: Vec<NamedJson>,
    countries: Vec<NamedJson>,
    browsers: Vec<NamedJson>,
    systems: Vec<NamedJson>,
    devices: Vec<NamedJson>,
    /// For one link: the key that was visited. Empty in an overview.
    keys: Vec<NamedJson>,
    /// For one link: the target that was chosen. Empty in an overview.
    targets: Vec<TargetJson>,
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
struct NamedJson {
    name: String,
    clicks: i64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = TargetShare)]
struct TargetJson {
    /// An opaque ID, which stays the same while the URL does.
    name: String,
    /// Null for one that the link no longer has.
    url: Option<String>,
    clicks: i64,
}

#[derive(Serialize, ToSchema)]
struct TopLink {
    key: String,
    short_url: String,
    /// Null for the default domain.
    domain: Option<String>,
    title: Option<String>,
    deleted: bool,
    clicks: i64,
}

impl StatsJson {
    /// `link` is the one that `stats` is about, if it is about one.
    pub fn new(stats: &Stats, link: Option<&Link>, base: &Base, site: &Site) -> Self {
        let point =
            |point: &Point| PointJson { start: rfc3339(&point.start), clicks: point.clicks };
        let named = |row: &NamedClicks| NamedJson { name: row.name.clone(), clicks: row.clicks };
        let breakdown = |facet| stats.breakdowns.get(facet).iter().map(named).collect();
        let target = |row: &NamedClicks| TargetJson {
            name: row.name.clone(),
            url: row.url.clone(),
            clicks: row.clicks,
        };
        let top_link = |link: &ClickedLink| {
            let key = link.key.as_ref()?;
            Some(TopLink {
                key: key.to_string(),
                short_url: base.key_url(site, link.domain, key),
                domain: site.host(link.domain).map(Into::into),
                title: link.title.clone(),
                deleted: link.is_deleted,
                clicks: link.clicks,
            })
        };
        Self {
            from: rfc3339(&stats.from),
            to: rfc3339(&stats.to),
            interval: stats.interval,
            clicks: stats.clicks,
            bots: stats.bots,
            unfilterable_clicks: stats.unfilterable_clicks,
            previous_clicks: stats.previous_clicks,
            imported_clicks: link.map(|link| link.totals.imported),
            series: stats.series.iter().map(point).collect(),
            referrers: breakdown(Facet::Referrer),
            sources: breakdown(Facet::Source),
            countries: breakdown(Facet::Country),
            browsers: breakdown(Facet::Browser),
            systems: breakdown(Facet::System),
            devices: breakdown(Facet::Device),
            keys: breakdown(Facet::Key),
            targets: stats.breakdowns.get(Facet::Target).iter().map(target).collect(),
            top_links: stats.top_links.iter().filter_map(top_link).collect(),
        }
    }
}
