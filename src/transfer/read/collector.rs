//! Where every format's reader sends its rows, to be mapped and turned into records.

use super::columns::{self, Column, Columns};
use super::date::DateParser;
use super::field::{Field, normalized_names};
use super::mapping::Mapping;
use super::mapping_choices::MappingChoices;
use super::row::Row;
use super::sources::{self, Source};
use crate::error::{Error, Result, quoted};
use crate::model::import::Position;
use crate::transfer::archive::Line;
use crate::transfer::note::{Note, Remarks};

/// Notes on the file as a whole.
const MAX_NOTES: usize = 30;

pub struct Entry {
    pub position: Position,
    /// `None` for a row that holds no link. Its remarks say so.
    pub record: Option<Result<Line>>,
    pub remarks: Remarks,
    /// Roughly the text that it holds.
    pub bytes: usize,
}

/// What reading a whole file has shown.
pub struct Findings {
    pub source: &'static Source,
    /// A source of which a plain table has the main columns.
    pub resembles: Option<&'static Source>,
    pub columns: Vec<Column>,
    pub dates: DateParser,
    pub notes: Vec<Note>,
    /// How many links a paged API said there are.
    pub stated_total: Option<u64>,
    pub lacks_last_page: bool,
    /// What the user has to settle about the columns before anything is imported.
    pub question: Option<Error>,
}

impl Findings {
    pub fn has_column_for(&self, field: Field) -> bool {
        self.columns.iter().any(|column| column.field == Some(field))
    }
}

/// What a reader knows of some columns beyond their names.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnHint {
    Table,
    /// A table whose names do not tell, but where only this column holds URLs.
    UrlsIn(usize),
    NoHeader,
    Json,
    /// The format itself has named them.
    Source(&'static Source),
}

pub struct Collector<'a> {
    choices: &'a MappingChoices,
    on_entry: &'a mut dyn FnMut(Entry) -> Result<()>,
    mapping: Mapping,
    columns: Columns,
    hint: Option<ColumnHint>,
    pub findings: Findings,
}

impl<'a> Collector<'a> {
    pub fn new(
        choices: &'a MappingChoices,
        dates: DateParser,
        on_entry: &'a mut dyn FnMut(Entry) -> Result<()>,
    ) -> Self {
        let findings = Findings {
            source: &sources::TABLE,
            resembles: None,
            columns: Vec::new(),
            dates,
            notes: Vec::new(),
            stated_total: None,
            lacks_last_page: false,
            question: None,
        };
        let mapping = Mapping::new(Vec::new(), &sources::TABLE, choices);
        Self { choices, on_entry, mapping, columns: Columns::default(), hint: None, findings }
    }

    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    /// For the rows from here on.
    pub fn set_columns(&mut self, written: Vec<String>, hint: ColumnHint) -> Result<()> {
        let names = columns::distinct_names(&written)?;
        let source = match (hint, self.choices.source) {
            (ColumnHint::Source(source), _) | (_, Some(source)) => source,
            _ => {
                let normalized_names = normalized_names(&written);
                self.findings.resembles = sources::resembled_by(&normalized_names);
                sources::recognise(&normalized_names, hint == ColumnHint::Json)
            }
        };
        if self.findings.source == &sources::TABLE {
            self.findings.source = source;
        }
        self.mapping = Mapping::new(names, source, self.choices);
        if let ColumnHint::UrlsIn(index) = hint {
            self.mapping.assume_urls_in(index, self.choices);
        }
        self.hint = Some(hint);
        self.columns.add(&self.mapping, &written)
    }

    pub fn row(&mut self, position: Position, cells: Result<Vec<String>>) -> Result<()> {
        self.row_with_remarks(position, cells, Remarks::default())
    }

    pub fn row_with_remarks(
        &mut self,
        position: Position,
        cells: Result<Vec<String>>,
        mut remarks: Remarks,
    ) -> Result<()> {
        let bytes = cells.iter().flatten().map(String::len).sum();
        let link = cells.and_then(|cells| {
            self.columns.take_examples(&cells);
            Row { mapping: &self.mapping, cells: &cells, position }
                .link(&mut self.findings.dates, &mut remarks)
        });
        if let Err(error) = &link
            && error.is_at("columns")
        {
            self.findings.question.get_or_insert_with(|| error.clone());
        }
        let record = Some(link.map(|link| Line::Link(Box::new(link))));
        (self.on_entry)(Entry { position, record, remarks, bytes })
    }

    /// A line of our own export.
    pub fn exported(
        &mut self,
        position: Position,
        record: Result<Line>,
        bytes: usize,
    ) -> Result<()> {
        self.findings.source = &sources::SNOWLINK;
        (self.on_entry)(Entry {
            position,
            record: Some(record),
            remarks: Remarks::default(),
            bytes,
        })
    }

    pub fn leave_out(&mut self, position: Position, why: &'static str) -> Result<()> {
        let remarks = Remarks { notes: vec![Note::new(why)], warnings: Vec::new() };
        (self.on_entry)(Entry { position, record: None, remarks, bytes: 0 })
    }

    pub fn note(&mut self, text: String) {
        if self.findings.notes.len() < MAX_NOTES {
            self.findings.notes.push(Note::new(text));
        }
    }

    pub fn finish(self) -> Findings {
        let columns = self.columns.into_shown();
        let question = open_question(&columns, self.choices, self.hint).or(self.findings.question);
        Findings { columns, question, ..self.findings }
    }
}

fn open_question(
    columns: &[Column],
    choices: &MappingChoices,
    hint: Option<ColumnHint>,
) -> Option<Error> {
    let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
    if let Some(stray) = choices.first_missing(&names) {
        let detail = format!("This file has no column {}.", quoted(&stray.column));
        return Some(Error::invalid("columns", detail));
    }
    if let Err(twice) = choices.check() {
        return Some(twice);
    }
    if columns.iter().any(|column| column.field == Some(Field::Url)) {
        return None;
    }
    let detail = match hint? {
        ColumnHint::NoHeader => {
            "This file has no header that says what its columns are. Choose the one with the long \
             URLs, and the one with the keys. If each line is one URL, choose the source “list”."
        }
        _ => "No URL column was recognised. Choose the column that holds the long URLs.",
    };
    let likely = columns.iter().rfind(|column| column.holds_urls()).or(columns.first())?;
    Some(Error::invalid("columns", detail).for_example(format!("url={}", likely.name)))
}
