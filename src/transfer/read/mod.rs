//! Reading a file of links, whoever wrote it and however it was saved.
//!
//! Each row comes out once, in order and with its line: as a record, or as the reason why not.
//! Only a fault of the whole file is an error.

mod cells;
mod columns;
mod date;
mod json;
mod number;
mod row;
mod split;
mod table;
#[cfg(test)]
mod tests;
mod text;

use encoding_rs::Encoding;

use self::cells::{Cells, unreadable};
pub use self::columns::Source;
use self::columns::{Columns, Field};
pub use self::date::{DateOrder, DateParser};
use self::json::Json;
use self::row::Row;
use self::table::Table;
pub use self::text::{Input, parse_encoding};
use self::text::{LEGACY_TEXT, Lines, MAX_ROW_BYTES, TextLine};
use super::archive::{Line, VERSION};
use super::note::Note;
use crate::error::{Error, Result};

/// One link with years of busy click history is one line.
const MAX_ARCHIVE_LINE: usize = 256 << 20;
/// An upload shares a server's memory and its database with everyone else, and a link is stored in
/// one transaction.
const MAX_UPLOADED_LINE: usize = 1 << 20;
const MAX_UPLOADED_QUARTERS: usize = 5000;

pub struct Entry {
    pub line: u64,
    pub record: Result<Line>,
    /// What was changed or assumed to read it.
    pub notes: Vec<Note>,
    /// Roughly the text that it holds.
    pub bytes: usize,
}

pub struct Reader {
    format: FileFormat,
    pub dates: DateParser,
}

enum FileFormat {
    Archive { lines: Lines, is_upload: bool },
    Json(Json),
    Table(Table),
}

impl Reader {
    pub fn open(
        input: &Input,
        encoding: Option<&'static Encoding>,
        dates: DateParser,
    ) -> Result<Self> {
        let lines = |limit| Ok::<_, Error>(Lines::new(input.text(encoding)?, limit));
        let mut head = lines(MAX_ROW_BYTES)?;
        let first = loop {
            match head.read()? {
                Some(line) if line.is_filler() || line.text.starts_with("//") => {}
                line => break line.map(|line| line.text).unwrap_or_default(),
            }
        };
        let first = first.trim_start();
        let opens_array = |rest: &str| rest.is_empty() || rest.starts_with(['{', '"', ']']);
        let format = if let Ok(Line::Snowlink { version, .. }) = serde_json::from_str(first) {
            if version != VERSION {
                return Err(unreadable(format!(
                    "This export is in format {version}, and this Snowlink reads format {VERSION}. \
                     Import it with the release that wrote it, or a later one."
                )));
            }
            let is_upload = matches!(input, Input::Bytes(_));
            FileFormat::Archive { lines: lines(most_line_bytes(is_upload))?, is_upload }
        } else if first.starts_with('{')
            || first.strip_prefix('[').map(str::trim_start).is_some_and(opens_array)
        {
            FileFormat::Json(Json::new(input.text(encoding)?))
        } else {
            FileFormat::Table(Table::open(lines(MAX_ROW_BYTES)?)?)
        };
        Ok(Self { format, dates })
    }

    pub fn read(&mut self) -> Result<Option<Entry>> {
        let (cells, columns) = match &mut self.format {
            FileFormat::Archive { lines, is_upload } => return archived(lines, *is_upload),
            FileFormat::Json(json) => (json.read()?, &json.columns),
            FileFormat::Table(table) => (table.read()?, &table.columns),
        };
        let Some(Cells { line, legacy, cells }) = cells else { return Ok(None) };
        let mut notes = if legacy { vec![LEGACY_TEXT] } else { Vec::new() };
        let bytes = cells.iter().flatten().map(String::len).sum();
        let link = cells.and_then(|cells| {
            if columns.place(Field::Url).is_none() {
                return Err(unreadable("This item has no field for its URL, such as “url”."));
            }
            Row { columns, cells: &cells, line }.link(&mut self.dates, &mut notes)
        });
        Ok(Some(Entry { line, record: link.map(|link| Line::Link(Box::new(link))), notes, bytes }))
    }

    fn columns(&self) -> Option<&Columns> {
        match &self.format {
            FileFormat::Archive { .. } => None,
            FileFormat::Json(json) => Some(&json.columns),
            FileFormat::Table(table) => Some(&table.columns),
        }
    }

    /// In JSON, this is known once an item has been read.
    pub fn source(&self) -> Source {
        self.columns().map_or(Source::Snowlink, |columns| columns.source)
    }

    pub fn is_archive(&self) -> bool {
        self.columns().is_none()
    }

    /// Columns that are left out of a table from no known source: one may have been the keys.
    pub fn unused_columns(&self) -> Vec<String> {
        let unknown = self.columns().filter(|columns| columns.source == Source::Table);
        unknown.map(Columns::unused).unwrap_or_default()
    }

    /// How many links a paged API said there are.
    pub fn stated_total(&self) -> Option<u64> {
        if let FileFormat::Json(json) = &self.format { json.total } else { None }
    }
}

fn most_line_bytes(is_upload: bool) -> usize {
    if is_upload { MAX_UPLOADED_LINE } else { MAX_ARCHIVE_LINE }
}

fn archived(lines: &mut Lines, is_upload: bool) -> Result<Option<Entry>> {
    while let Some(line) = lines.read()? {
        if line.is_filler() {
            continue;
        }
        let record = archived_line(&line, is_upload);
        let notes = if line.legacy { vec![LEGACY_TEXT] } else { Vec::new() };
        return Ok(Some(Entry { line: line.number, record, notes, bytes: line.text.len() }));
    }
    Ok(None)
}

fn archived_line(line: &TextLine, is_upload: bool) -> Result<Line> {
    const USE_COMMAND: &str = "Import this link with “snowlink import”.";
    if line.cut {
        let mib = most_line_bytes(is_upload) >> 20;
        let advice = if is_upload { USE_COMMAND } else { "" };
        return Err(unreadable(
            format!("This line is over {mib} MiB long. {advice}").trim().to_owned(),
        ));
    }
    match serde_json::from_str(&line.text) {
        Ok(Line::Link(link)) if is_upload && link.click_history.len() > MAX_UPLOADED_QUARTERS => {
            Err(unreadable(format!(
                "In an upload a link has {MAX_UPLOADED_QUARTERS} entries of click history at most. \
                 {USE_COMMAND}"
            )))
        }
        Ok(record) => Ok(record),
        Err(cause) => {
            Err(unreadable(format!("This line cannot be read: {}.", json::problem(&cause))))
        }
    }
}
