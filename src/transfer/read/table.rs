//! The rows of a table, from a text file or a workbook: its header, and which hold links.

use super::collector::{Collector, ColumnHint};
use super::field::Field;
use super::sources;
use crate::error::Result;
use crate::model::import::Position;

pub struct TableRow {
    pub line: u64,
    pub cells: Vec<String>,
}

impl TableRow {
    /// The cells that hold anything.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// A list that was a table once may have rows of nothing but separators.
    pub fn is_empty(&self) -> bool {
        self.filled().all(|cell| cell.chars().all(|c| ",;\t|".contains(c)))
    }
}

pub struct Header {
    /// 0 if the file has none.
    pub line: u64,
    pub names: Vec<String>,
    pub hint: ColumnHint,
}

impl Header {
    /// For a file of nothing but URLs.
    pub fn of_list() -> Self {
        Self { line: 0, names: vec!["url".into()], hint: ColumnHint::Source(&sources::LIST) }
    }

    pub fn of(row: &TableRow, hint: ColumnHint) -> Self {
        Self { line: row.line, names: row.cells.clone(), hint }
    }

    /// Whether `row` stands for a link. One that is left out for another reason than layout is noted.
    pub fn admits(&self, row: &TableRow, collector: &mut Collector<'_>) -> Result<bool> {
        let is_above = row.line < self.line;
        // The header comes again where two files were joined, and Excel may put `sep=;` above it.
        let is_header = row.line == self.line || row.cells == self.names;
        if row.is_empty() || is_header || (is_above && row.cells[0].starts_with("sep=")) {
            return Ok(false);
        }
        let note = if is_above {
            "What stands above the header was left out."
        } else if is_total(row, collector) {
            "A row of totals was left out."
        } else {
            return Ok(true);
        };
        collector.leave_out(Position::line(row.line), note).map(|()| false)
    }
}

fn is_total(row: &TableRow, collector: &Collector<'_>) -> bool {
    let first = row.filled().next().unwrap_or_default();
    let url =
        collector.mapping().indexes(Field::Url).first().and_then(|index| row.cells.get(*index));
    ["total", "totals", "sum"].iter().any(|sum| first.eq_ignore_ascii_case(sum))
        && url.is_none_or(|url| !url.contains([':', '.']))
}
