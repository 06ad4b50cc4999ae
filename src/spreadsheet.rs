//! Users' text in CSV cells, which a spreadsheet must never take for a formula.

use std::borrow::Cow;

/// An apostrophe in front makes a cell text. One that was there already gets another, so that
/// removing the first always gives the original back.
pub fn text(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) {
        Cow::Owned(format!("'{cell}"))
    } else {
        Cow::Borrowed(cell)
    }
}
