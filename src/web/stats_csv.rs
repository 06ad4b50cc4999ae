//! A report as one CSV table: which part of the report, a name, and its clicks.

use actix_web::HttpResponse;
use jiff::ZonedDateTime;

use super::reply;
use crate::clicks::stats::Stats;
use crate::error::{Error, Result};
use crate::model::text;

pub fn download(stats: &Stats, imported: i64) -> Result<HttpResponse> {
    let file = table(stats, imported).map_err(Error::internal)?;
    Ok(reply::download("clicks.csv", "text/csv; charset=utf-8").body(file))
}

fn table(stats: &Stats, imported: i64) -> csv::Result<Vec<u8>> {
    // Without the byte order mark, Excel reads UTF-8 as the local code page.
    let mut table = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    table.write_record(["section", "name", "clicks"])?;
    let mut row = |section: &str, name: &str, clicks: i64| {
        table.write_record([section, &text::spreadsheet_cell(name), &clicks.to_string()])
    };
    row("total", "people", stats.clicks)?;
    row("total", "bots", stats.bots)?;
    if let Some(clicks) = stats.previous_clicks {
        row("total", "people in the period before", clicks)?;
    }
    if imported > 0 {
        row("total", "from before the import", imported)?;
    }
    for point in &stats.series {
        row("time", &local_time(&point.start), point.clicks)?;
    }
    for (dimension, shares) in stats.breakdowns.iter() {
        shares.iter().try_for_each(|share| row(dimension.into(), &share.name, share.clicks))?;
    }
    for (link, clicks) in &stats.top_links {
        row("link", &link.key, *clicks)?;
    }
    table.into_inner().map_err(|error| error.into_error().into())
}

/// RFC 3339, with the offset of the zone that was asked for.
pub fn local_time(time: &ZonedDateTime) -> String {
    if time.offset().is_zero() {
        time.timestamp().to_string()
    } else {
        time.timestamp().display_with_offset(time.offset()).to_string()
    }
}
