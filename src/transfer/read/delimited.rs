//! CSV and its relatives, and a list with one URL a line.
//!
//! The `csv` crate is fed one line at a time. So each row's line and text are known, and a quote
//! that never closes cannot swallow the rows below it unnoticed.

use std::io::{self, Cursor, Read};

use super::cell::is_spreadsheet_error;
use super::collector::Collector;
use super::header::{self, FirstRows, HEAD_ROWS};
use super::input::{read_failed, unreadable};
use super::limits::{self, ROW_BYTES};
use super::lines::{Lines, TextLine, row_too_long};
use super::mapping_choices::MappingChoices;
use super::sources;
use super::table::{Header, TableRow};
use super::text::TextFile;
use crate::error::{Error, Result, quoted};
use crate::model::import::Position;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// A control character, so that the URLs of a list keep their commas.
const NO_SEPARATOR: u8 = 0x1f;

pub struct Delimited {
    separator: u8,
    header: Header,
}

impl Delimited {
    pub fn find(file: &TextFile, first: &TextLine, choices: &MappingChoices) -> Result<Self> {
        if choices.source == Some(&sources::LIST) {
            return Ok(Self { separator: NO_SEPARATOR, header: Header::of_list() });
        }
        let mut candidates = Vec::new();
        for separator in SEPARATORS {
            let may_cut_urls = separator != b'\t';
            candidates.push(FirstRows { rows: first_rows(file, separator)?, may_cut_urls });
        }
        if let Some((index, header)) = header::find(&candidates, choices) {
            let separator = if header.names.len() > 1 { SEPARATORS[index] } else { NO_SEPARATOR };
            return Ok(Self { separator, header });
        }
        if let Some(header) = header::of_list(&first_rows(file, NO_SEPARATOR)?) {
            return Ok(Self { separator: NO_SEPARATOR, header });
        }
        if let Some((index, header)) = header::widest_first_row(&candidates) {
            return Ok(Self { separator: SEPARATORS[index], header });
        }
        Err(unreadable(format!(
            "No URL column was found in this file, which starts with {}. Name the column of long \
             URLs “url”, and that of keys “key”.",
            quoted(&first.text)
        )))
    }

    pub fn read(&self, file: &TextFile, collector: &mut Collector<'_>) -> Result<()> {
        collector.set_columns(self.header.names.clone(), self.header.hint)?;
        let mut records = Records::open(file, self.separator)?;
        while let Some((line, cells)) = records.read()? {
            let position = Position::line(line);
            match cells.map(|cells| TableRow { line, cells }) {
                Ok(row) if self.is_comment(&row.cells) => {}
                Ok(row) if !self.header.admits(&row, collector)? => {}
                Ok(row) => collector.row(position, self.check_width(row.cells, collector))?,
                Err(fault) => collector.row(position, Err(fault))?,
            }
        }
        Ok(())
    }

    /// A row with cells out of place may have lost part of its URL.
    fn check_width(&self, cells: Vec<String>, collector: &Collector<'_>) -> Result<Vec<String>> {
        let separator = char::from(self.separator);
        let names = &self.header.names;
        let named = names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |at| at + 1);
        // People leave out empty cells at the end of a row. Programs do not.
        let is_short = cells.len() < named && collector.mapping().source != &sources::TABLE;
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

    fn is_comment(&self, cells: &[String]) -> bool {
        let is_comment =
            |text: &String| text.starts_with('#') && !is_spreadsheet_error(text.trim());
        self.separator == NO_SEPARATOR && cells.first().is_some_and(is_comment)
    }
}

/// With the wrong separator the quotes may not pair up, so a fault only ends the rows early.
fn first_rows(file: &TextFile, separator: u8) -> Result<Vec<TableRow>> {
    let mut records = Records::open(file, separator)?;
    let mut rows = Vec::new();
    while rows.len() < HEAD_ROWS
        && let Ok(Some((line, cells))) = records.read()
    {
        let row = cells.map(|cells| TableRow { line, cells });
        rows.extend(row.ok().filter(|row| !row.is_empty()));
    }
    Ok(rows)
}

struct Records {
    reader: csv::Reader<LineFeed>,
    record: csv::StringRecord,
}

impl Records {
    fn open(file: &TextFile, separator: u8) -> Result<Self> {
        let feed = LineFeed {
            lines: Lines::open(file, ROW_BYTES)?,
            separator: separator.into(),
            unread: Cursor::default(),
            row: None,
        };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Ok(Self { reader: builder.from_reader(feed), record: csv::StringRecord::new() })
    }

    /// A row's line, with its cells or its own fault. The outer error is the whole file's.
    fn read(&mut self) -> Result<Option<(u64, Result<Vec<String>>)>> {
        self.reader.read_record(&mut self.record).map_err(|cause| read_failed(cause.into()))?;
        let Some(row) = self.reader.get_mut().row.take() else { return Ok(None) };
        if row.is_cut {
            return Ok(Some((row.number, Err(row_too_long(ROW_BYTES)))));
        }
        // A cell of several lines is only believed if it stands in the file as a program writes it.
        let is_quoted =
            |cell: &str| row.text.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        if self.record.iter().any(|cell| cell.contains('\n') && !is_quoted(cell)) {
            return Err(unclosed_quote(row.number));
        }
        let mut cells = self.record.iter();
        let mut kept: Vec<_> = cells.by_ref().take(limits::COLUMNS).map(String::from).collect();
        // One cell past the limit is enough to refuse the row.
        kept.extend(cells.find(|cell| !cell.trim().is_empty()).map(String::from));
        Ok(Some((row.number, Ok(kept))))
    }
}

fn unclosed_quote(line: u64) -> Error {
    unreadable(format!(
        "A quote opens in line {line} and is not closed at the end of its cell. Close it, or write \
         a quote inside a cell twice."
    ))
}

/// Gives the parser one line for each read, and keeps the text of the row that it is in.
struct LineFeed {
    lines: Lines,
    separator: char,
    unread: Cursor<String>,
    row: Option<TextLine>,
}

impl LineFeed {
    /// Empty at the end of the file, and once a quoted cell has gone past the limit.
    fn next_line(&mut self) -> Result<String> {
        let Some(row) = &mut self.row else {
            let Some(mut line) = self.lines.read_filled()? else { return Ok(String::new()) };
            line.text = if line.is_cut {
                "cut\n".into()
            } else {
                without_spaces_before_quotes(line.text, self.separator) + "\n"
            };
            return Ok(self.row.insert(line).text.clone());
        };
        let line = self.lines.read()?.filter(|line| row.text.len() + line.text.len() < ROW_BYTES);
        let text = line.map(|line| line.text + "\n").unwrap_or_default();
        row.text.push_str(&text);
        Ok(text)
    }
}

impl Read for LineFeed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = Cursor::new(self.next_line().map_err(io::Error::other)?);
        }
        self.unread.read(buffer)
    }
}

/// People type `a, "b,c"`. With that space, the parser would take the quotes for part of the text.
fn without_spaces_before_quotes(line: String, separator: char) -> String {
    if !line.contains(" \"") {
        return line;
    }
    let mut parts: Vec<_> = line.split('"').collect();
    for (index, outside) in parts.iter_mut().enumerate().step_by(2) {
        let trimmed = outside.trim_end_matches(' ');
        if trimmed.ends_with(separator) || index == 0 && trimmed.is_empty() {
            *outside = trimmed;
        }
    }
    parts.join("\"")
}
