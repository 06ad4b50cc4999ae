//! A report as one CSV table: which part of the report, a name, its clicks, and more about a link.

use std::sync::Arc;

use actix_web::HttpResponse;
use actix_web::web::Bytes;
use futures_util::{StreamExt, stream};
use jiff::ZonedDateTime;
use serde::Deserialize;
use strum::VariantArray;
use utoipa::ToSchema;

use super::{reply, streamed};
use crate::app::App;
use crate::clicks::breakdowns::NamedClicks;
use crate::clicks::stats::Stats;
use crate::error::{Error, Result};
use crate::model::base::Base;
use crate::model::clicks::filter::Facet;
use crate::model::clicks::report::ClickedLink;
use crate::model::link::Link;
use crate::model::site::Site;
use crate::model::text::spreadsheet_cell;

const COLUMNS: [&str; 7] = ["section", "name", "clicks", "title", "domain", "url", "state"];
const USUAL_SECTIONS: [Facet; 5] =
    [Facet::Referrer, Facet::Country, Facet::Browser, Facet::System, Facet::Device];

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CsvRows {
    /// No sources, keys or targets, and only the top links.
    #[default]
    Usual,
    All,
}

/// `link` is the one that `stats` is about, if it is about one.
pub fn download(
    app: &App,
    base: &Base,
    stats: &Stats,
    link: Option<&Link>,
    rows: CsvRows,
) -> Result<HttpResponse> {
    let mut table = Table { base: base.clone(), site: app.site.current(), rows: Vec::new() };
    table.rows.push(COLUMNS.map(String::from));
    table.add_totals(stats, link);
    table.add_breakdowns(
        stats,
        if rows == CsvRows::All { Facet::VARIANTS } else { &USUAL_SECTIONS },
    );
    table.add_links(&stats.top_links);
    // Without the byte order mark, Excel reads UTF-8 as the local code page.
    let first = ["\u{feff}".as_bytes(), &table.take_text()?].concat();

    let mut response = reply::download("clicks.csv", "text/csv; charset=utf-8");
    let more = app.clicks.more_links(stats).filter(|_| rows == CsvRows::All);
    let Some(mut more) = more else { return Ok(response.body(first)) };
    let rest = streamed::body(async move || {
        let Some(links) = more.next().await? else { return Ok(None) };
        table.add_links(&links);
        table.take_text().map(Some)
    });
    Ok(response.streaming(stream::iter([Ok(Bytes::from(first))]).chain(rest)))
}

struct Table {
    base: Base,
    site: Arc<Site>,
    rows: Vec<[String; COLUMNS.len()]>,
}

#[derive(Default)]
struct Details<'a> {
    title: &'a str,
    domain: &'a str,
    url: &'a str,
    state: &'a str,
}

impl Table {
    fn add(&mut self, section: &str, name: &str, clicks: i64) {
        self.rows.push(row(section, name, clicks, Details::default()));
    }

    fn add_totals(&mut self, stats: &Stats, link: Option<&Link>) {
        self.add("total", "people", stats.clicks);
        if stats.filter.is_empty() {
            self.add("total", "bots", stats.bots);
        } else {
            self.add("total", "unfilterable", stats.unfilterable_clicks);
        }
        if let Some(clicks) = stats.previous_clicks {
            self.add("total", "people in the period before", clicks);
        }
        if let Some(imported) = link.map(|link| link.totals.imported).filter(|clicks| *clicks > 0) {
            self.add("total", "from before the import", imported);
        }
        for (facet, name) in stats.filter.iter() {
            self.add("filter", &format!("{}: {name}", facet.name()), stats.clicks);
        }
        for point in &stats.series {
            self.add("time", &rfc3339(&point.start), point.clicks);
        }
    }

    fn add_breakdowns(&mut self, stats: &Stats, sections: &[Facet]) {
        for &facet in sections {
            for NamedClicks { name, clicks, url, .. } in stats.breakdowns.get(facet) {
                let details =
                    Details { url: url.as_deref().unwrap_or_default(), ..Details::default() };
                self.rows.push(row(facet.name(), name, *clicks, details));
            }
        }
    }

    fn add_links(&mut self, links: &[ClickedLink]) {
        for link in links {
            let key = link.key.as_deref();
            let url = key.map(|key| self.base.key_url(&self.site, link.domain, key));
            let details = Details {
                title: link.title.as_deref().unwrap_or_default(),
                domain: key.and(self.site.host(link.domain)).unwrap_or_default(),
                url: url.as_deref().unwrap_or_default(),
                state: if link.is_deleted { "deleted" } else { "" },
            };
            self.rows.push(row("link", key.unwrap_or("a private link"), link.clicks, details));
        }
    }

    fn take_text(&mut self) -> Result<Vec<u8>> {
        let mut text = csv::Writer::from_writer(Vec::new());
        for row in self.rows.drain(..) {
            text.write_record(row).map_err(Error::internal)?;
        }
        text.into_inner().map_err(Error::internal)
    }
}

fn row(section: &str, name: &str, clicks: i64, details: Details<'_>) -> [String; COLUMNS.len()] {
    let Details { title, domain, url, state } = details;
    let clicks = clicks.to_string();
    [section, name, &clicks, title, domain, url, state]
        .map(|cell| spreadsheet_cell(cell).into_owned())
}

/// With the offset of the zone that was asked for.
pub fn rfc3339(time: &ZonedDateTime) -> String {
    if time.offset().is_zero() {
        time.timestamp().to_string()
    } else {
        time.timestamp().display_with_offset(time.offset()).to_string()
    }
}
