//! How a file was read, as tables for a terminal.

use crate::model::text::brief;
use crate::transfer::import::sample::{Sample, SampleRow};
use crate::transfer::read::columns::Column;

const URL_CHARS: usize = 100;

pub fn print_columns(columns: &[Column]) {
    let row = |column: &Column| {
        let field = match column.field {
            Some(field) if column.is_partly_left_out => format!("{field} (left out in some rows)"),
            Some(field) => field.to_string(),
            None => "(left out)".into(),
        };
        [column.name.clone(), field, column.example.clone()]
    };
    print_table(["Column", "Field", "First value"], columns.iter().map(row).collect());
}

pub fn print_sample(sample: &Sample) {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let row = |row: &SampleRow| {
        let link = &row.link;
        [
            row.position.to_string(),
            row.short_url.as_deref().map_or("(a new key)".into(), readable),
            brief(link.url(), URL_CHARS),
            link.totals.clicks.to_string(),
            or_dash(link.options.expires_at.map(|end| end.to_string())),
            or_dash(link.options.max_clicks.map(|most| most.to_string())),
            row.state().to_lowercase(),
        ]
    };
    let heads = ["Line", "Short URL", "Target", "Clicks", "Expires", "Cap", "State"];
    print_table(heads, sample.rows.iter().map(row).collect());
}

/// With its letters in place of their escapes, so that a wrong encoding shows.
fn readable(short_url: &str) -> String {
    brief(&percent_encoding::percent_decode_str(short_url).decode_utf8_lossy(), URL_CHARS)
}

fn print_table<const N: usize>(heads: [&str; N], mut rows: Vec<[String; N]>) {
    if rows.is_empty() {
        return;
    }
    rows.insert(0, heads.map(String::from));
    let widths: [usize; N] = std::array::from_fn(|place| {
        rows.iter().map(|row| row[place].chars().count()).max().unwrap_or(0)
    });
    for row in rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        eprintln!("{}", cells.collect::<String>().trim_end());
    }
    eprintln!();
}
