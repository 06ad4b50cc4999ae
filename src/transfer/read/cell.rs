//! One cell's text, read as what its field needs.

use super::input::unreadable;
use super::number;
use crate::error::{Error, Result, quoted};

/// What databases and people write for "no value".
const NOTHING: [&str; 7] = ["null", "\\n", "n/a", "na", "none", "never", "-"];
/// Those that do not end in `!` or `?`, with the German, Dutch and Romance words for `#N/A`.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#NV", "#N/B", "#N/D", "#Н/Д", "#GETTING_DATA"];

/// The default is a column that the file does not have.
#[derive(Clone, Copy, Default)]
pub struct Cell<'a> {
    pub column: &'a str,
    pub text: &'a str,
}

impl<'a> Cell<'a> {
    /// For a cell that holds no words of a user's, so that "n/a" can only mean "empty".
    pub fn value(self) -> &'a str {
        let is_nothing = NOTHING.iter().any(|nothing| nothing.eq_ignore_ascii_case(self.text));
        if is_nothing { "" } else { self.text }
    }

    pub fn count(self) -> Result<Option<i64>> {
        match self.value() {
            "" => Ok(None),
            text => number::count(text).map(Some).ok_or_else(|| self.is_not("a whole number")),
        }
    }

    /// `None` if it is empty.
    pub fn flag(self) -> Result<Option<bool>> {
        match &*self.value().to_lowercase() {
            "" => Ok(None),
            "false" | "f" | "no" | "n" | "0" | "0.0" => Ok(Some(false)),
            "true" | "t" | "yes" | "y" | "1" | "1.0" => Ok(Some(true)),
            _ => Err(self.is_not("true or false")),
        }
    }

    /// Whether it holds anything but "no".
    pub fn is_set(self) -> bool {
        !matches!(self.flag(), Ok(None | Some(false)))
    }

    pub fn is_not(self, wanted: &str) -> Error {
        self.refuse(&format!("is not {wanted}."))
    }

    pub fn refuse(self, fault: &str) -> Error {
        unreadable(format!("{} under {} {fault}", quoted(self.text), quoted(self.column)))
    }
}

pub fn is_url(text: &str) -> bool {
    let text = text.trim().trim_start_matches('<');
    let starts_with =
        |start: &str| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    ["http://", "https://", "www."].into_iter().any(starts_with)
}

/// Such as `#REF!` in any language, or the `#####` of a column that was too narrow.
pub fn is_spreadsheet_error(text: &str) -> bool {
    let Some(name) = text.strip_prefix('#') else { return false };
    let is_shouted = name.len() > 3 && !name.contains(|c: char| c.is_lowercase() || c == ' ');
    is_shouted && (name.ends_with(['!', '?']) || name.chars().all(|c| c == '#'))
        || SPREADSHEET_ERRORS.contains(&text)
}
