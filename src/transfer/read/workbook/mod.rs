//! Excel's xlsx workbooks. One sheet is read: the first that has a table of links.

mod cells;
mod hyperlinks;
mod sheets;
mod size;

use std::ops::ControlFlow;

use calamine::{Reader, SheetType, SheetVisible};

use self::cells::SheetRow;
use self::hyperlinks::Hyperlinks;
use self::sheets::{Sheets, open_sheets};
use super::collector::{Collector, ColumnHint};
use super::field::Field;
use super::header::{self, FirstRows, HEAD_ROWS};
use super::input::{Input, read_up_to, unreadable};
use super::mapping::Mapping;
use super::mapping_choices::MappingChoices;
use super::sources;
use super::table::Header;
use crate::error::{Result, quoted};
use crate::model::import::Position;
use crate::transfer::note::Remarks;

/// Sheets that are searched for links, and named in the report.
const SHEETS: usize = 20;

pub struct Workbook {
    input: Input,
    sheet: String,
    other_sheets: Vec<String>,
    header: Header,
}

pub fn is_zip(input: &Input) -> Result<bool> {
    Ok(read_up_to(input.bytes()?, 4)? == b"PK\x03\x04")
}

impl Workbook {
    pub fn open(input: Input, choices: &MappingChoices) -> Result<Self> {
        size::check(&input)?;
        let mut sheets = open_sheets(&input)?;
        let all = sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let all: Vec<_> = all.take(SHEETS).cloned().collect();
        let mut tables = Vec::new();
        for sheet in all.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
            let header = find_header(&mut sheets, &sheet.name, &input, choices)?;
            tables.extend(header.map(|header| (sheet.name.clone(), header)));
        }
        // Of equal ones the last would win, so they are reversed.
        let best = tables.into_iter().rev().max_by_key(|(_, header)| rank(header, choices));
        let Some((sheet, header)) = best else {
            return Err(unreadable(
                "No sheet of this workbook has a URL column. Name the column of long URLs “url”, \
                 and that of keys “key”.",
            ));
        };
        let others = all.iter().filter(|other| other.name != sheet);
        let other_sheets = others.map(|other| quoted(&other.name)).collect();
        Ok(Self { input, sheet, other_sheets, header })
    }

    pub fn read(&self, collector: &mut Collector<'_>) -> Result<()> {
        if !self.other_sheets.is_empty() {
            collector.note(format!(
                "Only the sheet {} was read, and not {}. To import another, save it by itself.",
                quoted(&self.sheet),
                self.other_sheets.join(", ")
            ));
        }
        let mut sheets = open_sheets(&self.input)?;
        let hyperlinks = Hyperlinks::read(&mut sheets, &self.sheet)?;
        let mut names = self.header.names.clone();
        collector.set_columns(names.clone(), self.header.hint)?;
        cells::each_row(&mut sheets, &self.sheet, &self.input, |row| {
            // A column without a name may start anywhere below the header.
            if row.shown.cells.len() > names.len() {
                names.resize(row.shown.cells.len(), String::new());
                collector.set_columns(names.clone(), self.header.hint)?;
            }
            if self.header.admits(&row.shown, collector)? {
                let position = Position::line(row.shown.line);
                let mut remarks = Remarks::default();
                let cells = row.values(collector.mapping(), &hyperlinks, &mut remarks);
                collector.row_with_remarks(position, cells, remarks)?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

fn find_header(
    sheets: &mut Sheets,
    sheet: &str,
    input: &Input,
    choices: &MappingChoices,
) -> Result<Option<Header>> {
    let mut rows = Vec::new();
    cells::each_row(sheets, sheet, input, |SheetRow { shown, .. }| {
        rows.push(shown);
        Ok(if rows.len() < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    // As in a CSV file that was saved from it, every row is as wide as the widest.
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
    let candidates = [FirstRows { rows, may_cut_urls: false }];
    let table = header::find(&candidates, choices).map(|(_, header)| header);
    Ok(table.or_else(|| header::of_list(&candidates[0].rows).filter(|_| width == 1)))
}

/// A cover sheet may hold a URL too. So the columns that the user has named count first, and then
/// whether the header names the URL column.
fn rank(header: &Header, choices: &MappingChoices) -> (bool, bool) {
    let mapping = Mapping::new(header.names.clone(), &sources::TABLE, choices);
    let has_chosen_columns = choices.first_missing(&header.names).is_none();
    (has_chosen_columns, header.hint == ColumnHint::Table && mapping.has(Field::Url))
}
