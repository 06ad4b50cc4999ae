//! Cutting lines into cells.
//!
//! The `csv` crate lets one stray quote swallow the rest of a file, and takes `a, "b,c"` for three
//! cells. Here a stray quote costs one row, and space around a quoted cell is ignored.

use super::cells::unreadable;
use super::text::{Lines, MAX_ROW_BYTES, TextLine};
use crate::error::Result;

/// How far a quoted cell is followed.
const MAX_ROW_LINES: usize = 100;

enum Split {
    Cells(Vec<String>),
    /// A quoted cell has not ended yet.
    Open,
    /// Text follows a closing quote.
    Stray,
}

/// The cells of a row that is one line.
pub fn cells(text: &str, separator: char) -> Option<Vec<String>> {
    match split(text, separator, false) {
        Split::Cells(cells) => Some(cells),
        Split::Open | Split::Stray => None,
    }
}

/// The cells of the row that starts with `first`. The outer error is the file's, the inner one
/// the row's.
pub fn row(first: &TextLine, lines: &mut Lines, separator: char) -> Result<Result<Vec<String>>> {
    if let Some(cells) = cells(&first.text, separator) {
        return Ok(Ok(cells));
    }
    let (mut text, mut taken) = (first.text.clone(), Vec::new());
    while taken.len() < MAX_ROW_LINES && text.len() < MAX_ROW_BYTES {
        let Some(next) = lines.read()? else { break };
        text.extend(["\n", &next.text]);
        taken.push(next);
        match split(&text, separator, true) {
            Split::Cells(cells) => return Ok(Ok(cells)),
            Split::Open => {}
            Split::Stray => break,
        }
    }
    lines.put_back(taken);
    Ok(Err(unreadable("A quote opens in this row and never closes.")))
}

/// Unless `strict`, a cell like `"Big" sale` is taken as it stands.
fn split(text: &str, separator: char, strict: bool) -> Split {
    let space = |c: char| c != separator && c.is_whitespace();
    let mut cells = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(space);
        let mut quoted = None;
        if let Some(inside) = rest.strip_prefix('"') {
            let Some((cell, after)) = unquote(inside) else { return Split::Open };
            let after = after.trim_start_matches(space);
            if after.is_empty() || after.starts_with(separator) {
                quoted = Some((cell, after));
            } else if strict {
                return Split::Stray;
            }
        }
        let (cell, after) = quoted.unwrap_or_else(|| {
            let (cell, after) = rest.split_at(rest.find(separator).unwrap_or(rest.len()));
            (cell.to_owned(), after)
        });
        cells.push(cell);
        match after.strip_prefix(separator) {
            Some(after) => rest = after,
            None => return Split::Cells(cells),
        }
    }
}

/// A quoted cell's text, and what follows its closing quote.
fn unquote(mut rest: &str) -> Option<(String, &str)> {
    let mut cell = String::new();
    loop {
        let (part, after) = rest.split_once('"')?;
        cell.push_str(part);
        let Some(after) = after.strip_prefix('"') else { return Some((cell, after)) };
        cell.push('"');
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quotes_are_read_as_people_type_them() {
        assert_eq!(cells(r#"a, "b,""c""" ,,"#, ',').unwrap(), ["a", "b,\"c\"", "", ""]);
        assert_eq!(cells(r#""Big" sale;5" disk"#, ';').unwrap(), ["\"Big\" sale", "5\" disk"]);
        assert_eq!(cells("\t\"a\"\t", '\t').unwrap(), ["", "a", ""]);
        assert_eq!(cells("a,\"b", ','), None);
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn what_a_csv_writer_wrote_is_read_back(
            row in prop::collection::vec("([a-zé\",;][a-z \",;]{0,6})?", 2..6)
        ) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(&row).unwrap();
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            prop_assert_eq!(cells(text.trim_end_matches('\n'), ',').unwrap(), row);
        }
    }
}
