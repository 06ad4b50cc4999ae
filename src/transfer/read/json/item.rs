//! From an item of JSON to a row of named cells.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::model::import::Position;
use crate::transfer::read::collector::{Collector, ColumnHint};
use crate::transfer::read::field::{self, Field};
use crate::transfer::read::input::unreadable;

/// Objects whose fields are columns of their own, as `meta.maxVisits`. These are Shlink's.
const FLATTENED: [&str; 2] = ["meta", "visitsSummary"];
/// Lists of objects of which all is needed: our own, Shlink's and Dub's.
const KEPT_AS_JSON: [&str; 4] = ["rules", "split", "redirectRules", "testVariants"];
/// What stands for an object in a cell: a tag's name, a domain's, or a link's address.
const LABELS: [&str; 3] = ["name", "fullName", "url"];

pub struct Items<'a, 'b> {
    pub collector: &'a mut Collector<'b>,
    /// Those of the last item. Most files have the same in all.
    names: Option<Vec<String>>,
    last: Position,
    failure: Option<Error>,
}

impl<'a, 'b> Items<'a, 'b> {
    pub fn new(collector: &'a mut Collector<'b>) -> Self {
        Self { collector, names: None, last: Position::line(0), failure: None }
    }

    /// For use inside the parser, which passes on only errors of its own. `take_failure` has ours.
    pub fn add<E: serde::de::Error>(
        &mut self,
        line: u64,
        item: Value,
        hint: ColumnHint,
    ) -> Result<(), E> {
        self.add_item(line, item, hint).map_err(|failure| {
            self.failure = Some(failure);
            E::custom("stopped")
        })
    }

    pub fn take_failure(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn refuse(&mut self, line: u64, fault: Error) -> Result<()> {
        let position = self.next_position(line);
        self.collector.row(position, Err(fault))
    }

    fn next_position(&mut self, line: u64) -> Position {
        let item = if line == self.last.line { self.last.item + 1 } else { 1 };
        self.last = Position { line, item };
        self.last
    }

    fn add_item(&mut self, line: u64, item: Value, hint: ColumnHint) -> Result<()> {
        let (names, cells) = match item {
            Value::Null => return Ok(()),
            Value::String(url) => (vec!["url".into()], vec![url]),
            Value::Object(fields) if fields.get("type").is_some_and(|kind| kind == "snowlink") => {
                return Err(unreadable(
                    "This is a Snowlink export that was formatted anew. It needs one object a line, \
                     as “jq -c” writes them.",
                ));
            }
            Value::Object(fields) => named_cells(fields),
            _ => {
                let fault = unreadable("This item is neither a URL nor an object with one.");
                return self.refuse(line, fault);
            }
        };
        if self.names.as_ref() != Some(&names) {
            self.collector.set_columns(names.clone(), hint)?;
            self.names = Some(names);
        }
        let position = self.next_position(line);
        self.collector.row(position, Ok(cells))
    }
}

fn named_cells(fields: Map<String, Value>) -> (Vec<String>, Vec<String>) {
    let mut named = Vec::with_capacity(fields.len());
    for (name, value) in fields {
        match value {
            Value::Object(inner) if FLATTENED.contains(&name.as_str()) => {
                let dotted = |(part, value)| (format!("{name}.{part}"), cell(value));
                named.extend(inner.into_iter().map(dotted));
            }
            value if KEPT_AS_JSON.contains(&name.as_str()) && !value.is_string() => {
                named.push((name, value.to_string()));
            }
            value => named.push((name, cell(value))),
        }
    }
    named.into_iter().unzip()
}

/// A value as a table would hold it.
fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(values) => values.into_iter().map(cell).collect::<Vec<_>>().join(", "),
        Value::Object(fields) if fields.values().all(Value::is_null) => String::new(),
        Value::Object(mut fields) => match LABELS.iter().find_map(|label| fields.remove(*label)) {
            Some(label) => cell(label),
            None => Value::Object(fields).to_string(),
        },
        other => other.to_string(),
    }
}

/// Whether `value` is an object with a text under one of the usual names of `field`.
pub fn has_field(value: &Value, field: Field) -> bool {
    let mut fields = value.as_object().into_iter().flatten();
    fields.any(|(name, value)| {
        value.is_string() && field.names().contains(&&*field::normalized(name))
    })
}
