//! Reading a file of links, whoever wrote it and however it was saved.
//!
//! A format's reader yields rows of named cells, and a `Mapping` says which column is which field.
//! Each row comes out once, in order and with its line: as a record, or as the reason why not.
//! Only a fault of the whole file is an error.

mod cell;
mod choice_cells;
mod collector;
pub mod columns;
mod date;
mod delimited;
mod export_lines;
pub mod field;
mod format;
mod header;
mod input;
mod json;
mod keys;
mod limits;
mod lines;
mod mapping;
pub mod mapping_choices;
mod number;
mod redirects;
mod row;
mod shlink_rules;
pub mod sources;
mod status;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod workbook;

use encoding_rs::{Encoding, UTF_8};

use self::collector::Collector;
pub use self::collector::{Entry, Findings};
pub use self::date::{DateOrder, DateParser};
use self::format::TextFormat;
pub use self::input::Input;
use self::mapping_choices::MappingChoices;
use self::text::TextFile;
pub use self::text::parse_encoding;
use self::workbook::Workbook;
use crate::error::Result;

/// A file whose format is known. It can be read any number of times.
pub struct Document {
    content: Content,
    choices: MappingChoices,
}

enum Content {
    Text(TextFile, TextFormat),
    Workbook(Workbook),
}

impl Document {
    pub fn open(
        input: Input,
        encoding: Option<&'static Encoding>,
        choices: MappingChoices,
    ) -> Result<Self> {
        let content = if workbook::is_zip(&input)? {
            Content::Workbook(Workbook::open(input, &choices)?)
        } else {
            let file = TextFile::open(input, encoding)?;
            let format = TextFormat::of(&file, &choices)?;
            Content::Text(file, format)
        };
        Ok(Self { content, choices })
    }

    /// Whether it is our own JSON Lines export, or a part of one.
    pub fn is_archive(&self) -> bool {
        matches!(self.content, Content::Text(_, TextFormat::ExportLines))
    }

    /// `None` for UTF-8, and for a workbook.
    pub fn other_encoding(&self) -> Option<&'static Encoding> {
        match &self.content {
            Content::Text(file, _) if file.encoding != UTF_8 => Some(file.encoding),
            _ => None,
        }
    }

    /// Gives `on_entry` each entry, until it fails.
    pub fn read(
        &self,
        dates: DateParser,
        on_entry: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<Findings> {
        let mut collector = Collector::new(&self.choices, dates, on_entry);
        match &self.content {
            Content::Text(file, format) => format.read(file, &mut collector)?,
            Content::Workbook(workbook) => workbook.read(&mut collector)?,
        }
        Ok(collector.finish())
    }
}
