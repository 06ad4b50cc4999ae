//! Links in JSON: an array, an API's answers one after another, JSON Lines, or a map of keys to URLs.

mod item;
mod map;
mod meter;
mod walk;

use std::io::BufRead;

use self::item::Items;
use self::meter::{Meter, Metered};
use super::collector::Collector;
use super::input::unreadable;
use super::lines::{Lines, TextLine, row_too_long};
use super::mapping_choices::MappingChoices;
use super::sources;
use super::text::TextFile;
use crate::error::{Result, reworded};

/// A line may be a whole page of an API's answer.
const LINE_BYTES: usize = 8 << 20;

pub enum JsonLayout {
    /// Each line is JSON by itself, so a broken one costs only that line.
    Lines,
    Stream,
    Map,
}

pub fn opens_json(first_line: &str) -> bool {
    let text = first_line.trim_start();
    let opens_array = |rest: &str| rest.is_empty() || rest.starts_with(['{', '"', ']']);
    text.starts_with('{') || text.strip_prefix('[').map(str::trim_start).is_some_and(opens_array)
}

impl JsonLayout {
    pub fn of(file: &TextFile, first: &TextLine, choices: &MappingChoices) -> Result<Self> {
        let is_map = match choices.source {
            Some(chosen) => chosen == &sources::MAP,
            None => map::looks_like_one(file.text()?),
        };
        Ok(if is_map {
            Self::Map
        } else if !first.is_cut && is_whole_object(&first.text) {
            Self::Lines
        } else {
            Self::Stream
        })
    }

    pub fn read(&self, file: &TextFile, collector: &mut Collector<'_>) -> Result<()> {
        let mut items = Items::new(collector);
        let meter = Meter::from_line(1);
        let read = match self {
            Self::Lines => return read_lines(file, &mut items),
            Self::Stream => read_values(file.text()?, &meter, &mut items, walk::read),
            Self::Map => read_values(file.text()?, &meter, &mut items, map::read),
        };
        match read? {
            Some(fault) => Err(unreadable(format!("Line {} {fault}", meter.line()))),
            None => Ok(()),
        }
    }
}

/// Its brackets pair up, whether or not all between them is valid.
fn is_whole_object(line: &str) -> bool {
    let line = line.trim().trim_end_matches(',');
    let is_open = serde_json::from_str::<serde::de::IgnoredAny>(line).is_err_and(|e| e.is_eof());
    line.starts_with('{') && line.ends_with('}') && !is_open
}

fn read_lines(file: &TextFile, items: &mut Items<'_, '_>) -> Result<()> {
    let mut lines = Lines::open(file, LINE_BYTES)?;
    while let Some(line) = lines.read_filled()? {
        let meter = Meter::from_line(line.number);
        if line.is_cut {
            items.refuse(line.number, row_too_long(LINE_BYTES))?;
        } else if let Some(fault) = read_values(line.text.as_bytes(), &meter, items, walk::read)? {
            items.refuse(line.number, unreadable(format!("This line {fault}")))?;
        }
    }
    Ok(())
}

/// Has `read_one` take each top-level value. Returns what is wrong with the JSON, if anything is,
/// as the end of a sentence about the line that `meter` has reached.
fn read_values<R: BufRead>(
    text: R,
    meter: &Meter,
    items: &mut Items<'_, '_>,
    read_one: fn(&mut Metered<'_, R>, &mut Items<'_, '_>) -> serde_json::Result<()>,
) -> Result<Option<String>> {
    let mut text = Metered::new(text, meter);
    loop {
        let cause = match text.skip_to_value() {
            Ok(false) => return Ok(None),
            Ok(true) => match read_one(&mut text, items) {
                Ok(()) => continue,
                Err(cause) => cause,
            },
            Err(cause) => serde_json::Error::io(cause),
        };
        items.take_failure()?;
        return Ok(Some(if cause.is_eof() {
            "ends with a bracket or quote still open. It may be cut short.".into()
        } else if cause.is_io() {
            format!("cannot be read: {}.", brief_cause(&cause))
        } else {
            format!("is not JSON that lists links: {}.", brief_cause(&cause))
        }));
    }
}

/// The parser's complaint, short and without its position.
pub fn brief_cause(cause: &serde_json::Error) -> String {
    let text = reworded(cause);
    let text = text.split(", expected one of").next().unwrap_or(&text);
    text.chars().filter(|c| !c.is_control()).take(200).collect()
}
