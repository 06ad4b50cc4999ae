//! Netlify's `_redirects`: a rule a line, as `from to [status]`.
//!
//! A rule that is more than a short link is refused, since importing a part of it would send some
//! visitors to the wrong place.

use super::cell::is_url;
use super::collector::{Collector, ColumnHint};
use super::input::unreadable;
use super::lines::{Lines, TextLine, row_too_long};
use super::text::TextFile;
use super::{limits, sources};
use crate::error::{Result, quoted};
use crate::model::import::Position;

pub fn has_rules(head: &[TextLine]) -> bool {
    let mut rules = head.iter().map(|line| words(&line.text)).filter(|words| !words.is_empty());
    let is_place = |word: &str| word.starts_with('/') || is_url(word);
    let starts_with_place = rules.clone().next().is_some_and(|words| is_place(words[0]));
    // Two URLs alone may as well be a list that has two in a line.
    let is_rule = |words: Vec<&str>| match words[..] {
        [from, to, ..] if from.starts_with('/') => is_place(to),
        [from, to, status, ..] => is_url(from) && is_place(to) && status_code(status).is_some(),
        _ => false,
    };
    starts_with_place && rules.any(is_rule)
}

pub fn read(file: &TextFile, collector: &mut Collector<'_>) -> Result<()> {
    let names = ["from", "to", "status"].map(String::from).into();
    collector.set_columns(names, ColumnHint::Source(&sources::NETLIFY))?;
    let mut lines = Lines::open(file, limits::ROW_BYTES)?;
    while let Some(line) = lines.read_filled()? {
        let words = words(&line.text);
        if !words.is_empty() {
            let cells =
                if line.is_cut { Err(row_too_long(limits::ROW_BYTES)) } else { cells(&words) };
            collector.row(Position::line(line.number), cells)?;
        }
    }
    Ok(())
}

/// Without the comment at the end.
fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().take_while(|word| !word.starts_with('#')).collect()
}

/// A `!` after it only matters beside files, which a shortener does not serve.
fn status_code(word: &str) -> Option<u16> {
    word.trim_end_matches('!').parse().ok()
}

/// Such as `id=:id` or `id=7`. A target may hold `=` too.
fn is_query(word: &str) -> bool {
    let is_plain_pair = word.contains('=') && !word.contains([':', '/']);
    is_plain_pair || word.contains("=:")
}

fn cells(words: &[&str]) -> Result<Vec<String>> {
    let refuse = |word: &str, fault: &str| Err(unreadable(format!("{} {fault}", quoted(word))));
    let (from, to, status) = match *words {
        [from, ..] if from.contains('*') || from.contains("/:") => {
            return refuse(
                from,
                "has a wildcard or placeholder, and a short link has one fixed key.",
            );
        }
        [_, query, ..] if is_query(query) => {
            return refuse(query, "matches a query, which a short link cannot.");
        }
        [_, _, _, condition, ..] => {
            return refuse(condition, "is a condition, which a short link cannot have.");
        }
        [from, to, status] => (from, to, status),
        [from, to] => (from, to, "301"),
        _ => return refuse(&words.concat(), "has no target after it."),
    };
    match status_code(status) {
        Some(300..400) if to.starts_with('/') => {
            refuse(to, "is a path on the old site. Write the whole URL.")
        }
        Some(code @ 300..400) => {
            // Netlify ignores a slash at the end, and a visit here is forgiven one.
            let from = from.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(from);
            Ok(vec![from.into(), to.into(), code.to_string()])
        }
        Some(_) => {
            refuse(status, "serves a page in place of a redirect, which a short link cannot.")
        }
        None => refuse(status, "is not a status such as 301."),
    }
}
