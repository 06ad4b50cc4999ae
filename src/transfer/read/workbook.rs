//! Excel's xlsx workbooks. One sheet is read: the first that has a table of links.
//!
//! A workbook is a ZIP archive, and its cells share their texts. So a small file can stand for a
//! huge table, and both what it unpacks to and the text of its cells are bounded.

use std::fmt::Display;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::header::{self, HEAD_ROWS, Split};
use super::input::{Bytes, Input, read_up_to, unreadable};
use super::limits;
use super::mapping::Choices;
use super::sink::Sink;
use super::table::{Header, Table, TableRow};
use crate::error::{Error, Result, quoted};

/// Sheets that are searched for links, and named in the report.
const SHEETS: usize = 20;
/// The reader scans a number format once for each style that uses it.
const STYLES_BYTES: u64 = 1 << 20;

type Sheets = Xlsx<BufReader<Box<dyn Bytes>>>;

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
    pub fn open(input: Input, choices: &Choices) -> Result<Self> {
        check_unpacked_size(&input)?;
        let mut sheets = open_sheets(&input)?;
        let all = sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let all: Vec<_> = all.take(SHEETS).cloned().collect();
        for sheet in all.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
            let Some(header) = find_header(&mut sheets, &sheet.name, &input, choices)? else {
                continue;
            };
            let others = all.iter().filter(|other| other.name != sheet.name);
            let other_sheets = others.map(|other| quoted(&other.name)).collect();
            return Ok(Self { input, sheet: sheet.name.clone(), other_sheets, header });
        }
        Err(unreadable(
            "No sheet of this workbook has a URL column. Name the column of long URLs “url”, and \
             that of keys “key”.",
        ))
    }

    pub fn read(&self, sink: &mut Sink<'_>) -> Result<()> {
        if !self.other_sheets.is_empty() {
            sink.note(format!(
                "Only the sheet {} was read, and not {}. To import another, save it by itself.",
                quoted(&self.sheet),
                self.other_sheets.join(", ")
            ));
        }
        let table = Table::begin(&self.header, None, sink)?;
        let mut names = self.header.names.clone();
        each_row(&mut open_sheets(&self.input)?, &self.sheet, &self.input, |row| {
            // A column without a name may start anywhere below the header.
            if row.cells.len() > names.len() {
                names.resize(row.cells.len(), String::new());
                sink.set_columns(names.clone(), self.header.origin)?;
            }
            table.row(row, sink).map(ControlFlow::Continue)
        })
    }
}

fn open_sheets(input: &Input) -> Result<Sheets> {
    Xlsx::new(BufReader::new(input.bytes()?)).map_err(not_a_workbook)
}

/// The sizes that an archive states may be false, so each part is unpacked and counted.
fn check_unpacked_size(input: &Input) -> Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(input.bytes()?)).map_err(not_a_workbook)?;
    let mut room = input.limits().workbook_bytes;
    for place in 0..archive.len() {
        let part = archive.by_index(place).map_err(not_a_workbook)?;
        let is_styles = part.name().to_ascii_lowercase().ends_with("styles.xml");
        let size = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(not_a_workbook)?;
        room = room.checked_sub(size).ok_or_else(|| too_large(input))?;
        if is_styles && size > STYLES_BYTES {
            let mib = STYLES_BYTES >> 20;
            return Err(unreadable(format!(
                "This workbook's cell styles unpack to over {mib} MiB. Save its links as CSV."
            )));
        }
    }
    Ok(())
}

fn find_header(
    sheets: &mut Sheets,
    sheet: &str,
    input: &Input,
    choices: &Choices,
) -> Result<Option<Header>> {
    let mut rows = Vec::new();
    each_row(sheets, sheet, input, |row| {
        rows.push(row);
        Ok(if rows.len() < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    // As in a CSV file that was saved from it, every row is as wide as the widest.
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
    let splits = [Split { rows, may_cut_urls: false }];
    let table = header::find(&splits, choices).map(|(_, header)| header);
    Ok(table.or_else(|| header::of_list(&splits[0].rows).filter(|_| width == 1)))
}

/// The rows that hold anything, each as far as its last cell that does.
fn each_row(
    sheets: &mut Sheets,
    sheet: &str,
    input: &Input,
    mut take: impl FnMut(TableRow) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut cells = sheets.worksheet_cells_reader(sheet).map_err(not_a_workbook)?;
    let mut room = input.limits().workbook_bytes;
    let mut open: Option<TableRow> = None;
    while let Some(cell) = cells.next_cell().map_err(not_a_workbook)? {
        let text = text_of(cell.get_value().clone().into());
        if text.is_empty() {
            continue;
        }
        room = room.checked_sub(text.len() as u64).ok_or_else(|| too_large(input))?;
        let (row, column) = cell.get_position();
        let line = u64::from(row) + 1;
        if let Some(whole) = open.take_if(|open| open.line != line)
            && take(whole)?.is_break()
        {
            return Ok(());
        }
        let cells = &mut open.get_or_insert(TableRow { line, cells: Vec::new() }).cells;
        // One cell past the limit is enough to refuse the sheet.
        let column = limits::COLUMNS.min(column as usize);
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
    }
    open.map(take).transpose().map(drop)
}

fn text_of(value: Data) -> String {
    match value {
        Data::String(text) => text,
        // Only here is it known whether the workbook counts its days from 1900 or from 1904.
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        other => other.to_string(),
    }
}

fn not_a_workbook(cause: impl Display) -> Error {
    unreadable(format!(
        "This file is a ZIP archive, but cannot be read as an xlsx workbook: {}. Unpack it, or \
         save it as xlsx or CSV.",
        quoted(&cause.to_string())
    ))
}

fn too_large(input: &Input) -> Error {
    let mib = input.limits().workbook_bytes >> 20;
    unreadable(format!("This workbook unpacks to over {mib} MiB. Save its links as CSV."))
}
