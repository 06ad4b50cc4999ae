//! Text: how it is normalised, compared, cut, escaped and worded in messages.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

use crate::error::{Error, Result, quoted};

/// Every character that RFC 3986 does not call unreserved.
pub const ESCAPED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Without the space around it.
pub fn unless_blank(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// The form in which texts that differ only by case are equal. Going through upper case joins
/// what lower case alone leaves apart, such as σ and ς.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = text.chars().flat_map(char::to_lowercase);
    let folded: String = lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect();
    nfc(&folded).into_owned()
}

/// One trimmed line of at most `most` characters; `None` if nothing is left.
pub fn line(text: &str, field: &'static str, what: &str, most: usize) -> Result<Option<String>> {
    let text = text.trim();
    if text.chars().count() > most {
        let detail = format!("{what} has {most} characters at most; {} has more.", quoted(text));
        return Err(Error::invalid(field, detail));
    }
    if text.contains(char::is_control) {
        let detail = format!("{what} cannot hold a line break or control character.");
        return Err(Error::invalid(field, detail));
    }
    Ok((!text.is_empty()).then(|| text.to_owned()))
}

pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// The start of `text` in one line, to be shown. An ellipsis marks a cut.
pub fn brief(text: &str, most: usize) -> String {
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(most).collect();
    format!("{}{}", start.trim(), if chars.next().is_some() { "…" } else { "" })
}

/// 1234567 as 1,234,567.
pub fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// "1 link", "2 links".
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// "1 link", "2,000 links".
pub fn links(count: usize) -> String {
    counted(grouped(count), "link")
}

/// "a", "a or b", "a, b or c".
pub fn alternatives(names: Vec<&str>) -> String {
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// A CSV cell that a spreadsheet will not take for a formula. An apostrophe in front makes it
/// text. One that was there already gets another, so that removing the first gives the original.
pub fn spreadsheet_cell(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!(
            [0, 999, 1000, 123_456, 1_234_567].map(grouped),
            ["0", "999", "1,000", "123,456", "1,234,567"]
        );
    }

    #[test]
    fn folding_knows_more_than_ascii() {
        let pairs = [("BÜRO", "büro"), ("ΟΔΟΣ", "οδοσ"), ("οδος", "οδοσ"), ("STRAẞE", "straße")];
        for (a, b) in pairs {
            assert_eq!(fold(a), fold(b));
        }
    }
}
