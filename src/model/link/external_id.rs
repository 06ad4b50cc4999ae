//! What an owner's own program calls a link. No two links of one owner have the same.

use crate::error::{Code, Error, Result, quoted};
use crate::model::text;

pub const FIELD: &str = "external_id";
const MAX_CHARS: usize = 255;

/// `None` for an empty text.
pub fn parse(text: &str) -> Result<Option<String>> {
    text::line(text, FIELD, "An external ID", MAX_CHARS)
}

/// `holder` completes "belongs to". It names no key, since the caller may not be allowed to read.
pub fn taken(id: &str, holder: &str) -> Error {
    let detail = format!("The external ID {} belongs to {holder}.", quoted(id));
    Error::new(Code::ExternalIdTaken, detail).at(FIELD)
}
