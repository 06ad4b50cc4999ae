//! The CSV files that we write: the export, and the table of keys that an import generated.
//!
//! Every cell goes through `text::spreadsheet_cell`, so none becomes a formula.

use jiff::Timestamp;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::model::base::Base;
use crate::model::link::claim::Claim;
use crate::model::link::options::Options;
use crate::model::link::{Link, key};
use crate::model::owner::OwnerNames;
use crate::model::site::Site;
use crate::model::text;

const COLUMNS: [&str; 27] = [
    "key",
    "short_url",
    "url",
    "title",
    "tags",
    "clicks",
    "bots",
    "created_at",
    "domain",
    "aliases",
    "owner",
    "redirect_status",
    "starts_at",
    "expires_at",
    "max_clicks",
    "has_password",
    "forward_query",
    "disabled",
    "former_keys",
    "team",
    "created_by",
    "ban_reason",
    "rules",
    "split",
    "forward_path",
    "fallback_url",
    "external_id",
];

pub const KEY_TABLE_HEADER: &[u8] = b"url,short_url\n";

/// Without a byte order mark, Excel takes UTF-8 for the system's legacy encoding.
pub fn header() -> Vec<u8> {
    format!("\u{feff}{}\n", COLUMNS.join(",")).into_bytes()
}

/// A row for each link.
pub fn rows<'a>(
    links: impl Iterator<Item = &'a Link>,
    names: &OwnerNames,
    base: &Base,
    site: &Site,
) -> Result<Vec<u8>> {
    let time = |time: Option<Timestamp>| time.map(|time| time.to_string()).unwrap_or_default();
    let with_host = |claim: &Claim| {
        format!("{}/{}", site.host(claim.domain).unwrap_or_default(), key::to_path(&claim.key))
    };
    to_csv(links.map(|link| -> [String; COLUMNS.len()] {
        let Options {
            redirect_status,
            starts_at,
            expires_at,
            max_clicks,
            password_hash,
            forward_query,
            disabled,
            rules,
            split,
            forward_path,
            fallback_url,
            ban: _,
            unknown: _,
        } = &link.options;
        [
            link.key.to_string(),
            base.short_url(site, link),
            link.url().into(),
            link.title.clone().unwrap_or_default(),
            link.tags.join(", "),
            link.totals.clicks.to_string(),
            link.totals.bots.to_string(),
            link.created_at.to_string(),
            site.host(link.domain).unwrap_or_default().into(),
            link.aliases().map(|alias| key::to_list(alias)).collect::<Vec<_>>().join(" "),
            names.user(link.owner).unwrap_or_default().into(),
            redirect_status.code().to_string(),
            time(*starts_at),
            time(*expires_at),
            max_clicks.map(|most| most.to_string()).unwrap_or_default(),
            password_hash.is_some().to_string(),
            forward_query.to_string(),
            disabled.to_string(),
            link.former_keys().map(with_host).collect::<Vec<_>>().join(" "),
            names.team(link.owner).unwrap_or_default().into(),
            names.maker(link.maker).unwrap_or_default().into(),
            link.options.ban_reason().unwrap_or_default().into(),
            json_list(rules),
            json_list(split),
            forward_path.to_string(),
            fallback_url.as_ref().map(ToString::to_string).unwrap_or_default(),
            link.external_id.clone().unwrap_or_default(),
        ]
    }))
}

/// As the API writes it, but empty for none.
fn json_list(items: &[impl Serialize]) -> String {
    if items.is_empty() { String::new() } else { serde_json::json!(items).to_string() }
}

pub fn key_table_row(url: &str, short_url: &str) -> Result<Vec<u8>> {
    to_csv([[url, short_url]])
}

fn to_csv<const N: usize>(rows: impl IntoIterator<Item = [impl AsRef<str>; N]>) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(512).from_writer(Vec::new());
    for row in rows {
        let cells = row.each_ref().map(|cell| text::spreadsheet_cell(cell.as_ref()));
        writer.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}
