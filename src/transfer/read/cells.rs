//! What every format's reader yields: a row's cells, or why there are none.

use std::borrow::Cow;

use crate::error::{Error, Result};

/// One row of a table, or one item of JSON laid out like one.
pub struct Cells {
    pub line: u64,
    pub legacy: bool,
    pub cells: Result<Vec<String>>,
}

pub fn unreadable(detail: impl Into<Cow<'static, str>>) -> Error {
    Error::invalid("file", detail)
}
