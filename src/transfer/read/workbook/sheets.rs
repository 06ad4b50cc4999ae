//! Opening a workbook's sheets, and what to say if that fails.

use std::fmt::Display;
use std::io::BufReader;

use calamine::{Reader, Xlsx};

use crate::error::{Error, Result, quoted};
use crate::transfer::read::input::{Input, ReadSeek, unreadable};

pub type Sheets = Xlsx<BufReader<Box<dyn ReadSeek>>>;

pub fn open_sheets(input: &Input) -> Result<Sheets> {
    Xlsx::new(BufReader::new(input.bytes()?)).map_err(not_a_workbook)
}

pub fn not_a_workbook(cause: impl Display) -> Error {
    unreadable(format!(
        "This file is a ZIP archive, but cannot be read as an xlsx workbook: {}. Unpack it, or \
         save it as xlsx or CSV.",
        quoted(&cause.to_string())
    ))
}

/// The reader counts rows from 0, and Excel shows them from 1.
pub fn line_of(row: u32) -> u64 {
    u64::from(row) + 1
}
