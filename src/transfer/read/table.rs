//! The rows of a table, from a text file or a workbook: which hold links, and which fit the header.

use super::field::Field;
use super::input::unreadable;
use super::sink::{Origin, Sink};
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
    pub origin: Origin,
}

impl Header {
    pub fn of(row: &TableRow, origin: Origin) -> Self {
        Self { line: row.line, names: row.cells.clone(), origin }
    }
}

pub struct Table<'a> {
    header: &'a Header,
    /// `None` in a workbook, where no cell can be out of place.
    separator: Option<char>,
}

impl<'a> Table<'a> {
    pub fn begin(header: &'a Header, separator: Option<char>, sink: &mut Sink<'_>) -> Result<Self> {
        sink.set_columns(header.names.clone(), header.origin)?;
        Ok(Self { header, separator })
    }

    pub fn row(&self, row: TableRow, sink: &mut Sink<'_>) -> Result<()> {
        let position = Position::line(row.line);
        // The header comes again where two files were joined, and Excel may put `sep=;` above it.
        let is_layout = row.line == self.header.line
            || row.cells == self.header.names
            || row.line < self.header.line && row.cells[0].starts_with("sep=");
        if row.is_empty() || is_layout {
            Ok(())
        } else if row.line < self.header.line {
            sink.leave_out(position, "What stands above the header was left out.")
        } else if is_total(&row, sink) {
            sink.leave_out(position, "A row of totals was left out.")
        } else {
            let cells = self.fitted(row.cells, sink);
            sink.row(position, cells)
        }
    }

    /// A row with cells out of place may have lost part of its URL.
    fn fitted(&self, cells: Vec<String>, sink: &Sink<'_>) -> Result<Vec<String>> {
        let Some(separator) = self.separator else { return Ok(cells) };
        let names = &self.header.names;
        let named = names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |at| at + 1);
        // People leave out empty cells at the end of a row. Programs do not.
        let is_short = cells.len() < named && sink.mapping().source != &sources::TABLE;
        let is_long = cells.iter().skip(names.len()).any(|cell| !cell.trim().is_empty());
        let (wanted, cause) = if is_long {
            (names.len(), format!("Put quotes around a cell that holds {separator:?}."))
        } else if is_short {
            (named, "It may be cut short.".into())
        } else {
            return Ok(cells);
        };
        let found = cells.len();
        Err(unreadable(format!(
            "This row has {found} cells where the header has {wanted}. {cause}"
        )))
    }
}

fn is_total(row: &TableRow, sink: &Sink<'_>) -> bool {
    let first = row.filled().next().unwrap_or_default();
    let url = sink.mapping().places(Field::Url).first().and_then(|place| row.cells.get(*place));
    ["total", "totals", "sum"].iter().any(|sum| first.eq_ignore_ascii_case(sum))
        && url.is_none_or(|url| !url.contains([':', '.']))
}
