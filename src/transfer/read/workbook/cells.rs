//! A sheet's rows. A cell may hold something other than what it shows, which text alone would hide.

use std::ops::ControlFlow;

use calamine::{Data, XlsxFormulaMetadata};

use super::hyperlinks::{Hyperlinks, is_label_of};
use super::sheets::{Sheets, line_of, not_a_workbook};
use super::size::too_large;
use crate::error::Result;
use crate::transfer::note::{Note, Remarks, Warning};
use crate::transfer::read::cell::{Cell, is_url};
use crate::transfer::read::field::Field;
use crate::transfer::read::input::Input;
use crate::transfer::read::limits;
use crate::transfer::read::mapping::Mapping;
use crate::transfer::read::table::TableRow;

const NUMBER_AS_KEY: Warning = Warning::new(
    "These keys are numbers in the workbook, and were read without their cell's format",
    "If one is shown as 007 or 20%, save the sheet as CSV and import that.",
);
const LINK_AS_TARGET: &str = "The cell's hyperlink was taken as the target, in place of its text.";

pub struct SheetRow {
    pub shown: TableRow,
    /// The cells that are more than text, by column.
    kinds: Vec<(usize, Kind)>,
}

enum Kind {
    Number,
    Date,
    /// A program that writes formulas may leave it to Excel to work them out.
    FormulaWithoutValue,
    /// The formula `HYPERLINK`, with its address if that is written out.
    LinkFormula(Option<String>),
}

impl SheetRow {
    /// Its cells as the fields of `mapping` need them.
    pub fn values(
        self,
        mapping: &Mapping,
        links: &Hyperlinks,
        remarks: &mut Remarks,
    ) -> Result<Vec<String>> {
        let TableRow { line, mut cells } = self.shown;
        let cell = |column: usize| Cell { column: &mapping.names[column], text: &cells[column] };
        let url_column = mapping.indexes(Field::Url).first().copied();
        let url_column =
            url_column.filter(|at| cells.get(*at).is_some_and(|text| !text.is_empty()));
        let mut address = url_column.and_then(|column| links.at(column, line));
        for (column, kind) in &self.kinds {
            let cell = cell(*column);
            match (kind, mapping.field_of(*column)) {
                (Kind::FormulaWithoutValue, Some(_)) => {
                    return Err(cell.refuse(
                        "is a formula without a saved value. Open the workbook and save it again.",
                    ));
                }
                (Kind::Date, Some(Field::Key | Field::ShortUrl | Field::Aliases)) => {
                    return Err(cell.refuse("is a date in the workbook. Write the key as text."));
                }
                (Kind::Number, Some(Field::Key | Field::ShortUrl | Field::Aliases)) => {
                    remarks.warnings.push(NUMBER_AS_KEY);
                }
                (Kind::LinkFormula(Some(written)), Some(Field::Url)) => address = Some(written),
                (Kind::LinkFormula(None), Some(Field::Url)) if !is_url(cell.text) => {
                    return Err(cell.refuse("is only the label of a link that a formula makes."));
                }
                _ => {}
            }
        }
        if let (Some(column), Some(address)) = (url_column, address)
            && is_label_of(cell(column), address)?
        {
            cells[column] = address.into();
            remarks.notes.push(Note::new(LINK_AS_TARGET));
        }
        Ok(cells)
    }
}

/// The rows that hold anything, each as far as its last cell that does.
pub fn each_row(
    sheets: &mut Sheets,
    sheet: &str,
    input: &Input,
    mut take: impl FnMut(SheetRow) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut cells = sheets.worksheet_cells_reader(sheet).map_err(not_a_workbook)?;
    // Cells share their texts, so those can add up to far more than the file.
    let mut room = input.limits().workbook_bytes;
    let mut open: Option<SheetRow> = None;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(not_a_workbook)? {
        let (text, kind) = content(cell.value.into(), cell.formula);
        if text.is_empty() {
            continue;
        }
        room = room.checked_sub(text.len() as u64).ok_or_else(|| too_large(input))?;
        let (row, column) = cell.pos;
        let line = line_of(row);
        if let Some(whole) = open.take_if(|open| open.shown.line != line)
            && take(whole)?.is_break()
        {
            return Ok(());
        }
        let shown = TableRow { line, cells: Vec::new() };
        let SheetRow { shown, kinds } = open.get_or_insert(SheetRow { shown, kinds: Vec::new() });
        // One cell past the limit is enough to refuse the sheet.
        let column = limits::COLUMNS.min(column as usize);
        shown.cells.resize(shown.cells.len().max(column + 1), String::new());
        shown.cells[column] = text;
        kinds.extend(kind.map(|kind| (column, kind)));
    }
    open.map(take).transpose().map(drop)
}

fn content(value: Data, formula: Option<XlsxFormulaMetadata>) -> (String, Option<Kind>) {
    let formula = formula.map(|formula| match formula {
        XlsxFormulaMetadata::Normal { formula } | XlsxFormulaMetadata::Shared { formula, .. } => {
            formula
        }
        _ => "…".into(),
    });
    if let Some(arguments) = formula.as_deref().and_then(|text| text.strip_prefix("HYPERLINK(")) {
        let written = first_text(arguments);
        let label = Some(value.to_string()).filter(|label| !label.is_empty());
        if let Some(label) = label.or_else(|| written.clone()) {
            return (label, Some(Kind::LinkFormula(written)));
        }
    }
    match (value, formula) {
        (Data::Empty, Some(formula)) => (format!("={formula}"), Some(Kind::FormulaWithoutValue)),
        (Data::String(text), _) => (text, None),
        // Only here is it known whether the workbook counts its days from 1900 or from 1904.
        (Data::DateTime(time), _) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!(" {hour:02}:{minute:02}:{second:02}.{milli:03}");
            let clock = clock.trim_end_matches(".000").trim_end_matches(" 00:00:00");
            (date + clock, Some(Kind::Date))
        }
        (number @ (Data::Float(_) | Data::Int(_) | Data::DateTime(_)), _) => {
            (number.to_string(), Some(Kind::Number))
        }
        (other, _) => (other.to_string(), None),
    }
}

/// A formula's first argument, if that is a text and nothing more.
fn first_text(arguments: &str) -> Option<String> {
    let (text, rest) = arguments.strip_prefix('"')?.split_once('"')?;
    rest.trim_start().starts_with([',', ')']).then(|| text.into())
}
