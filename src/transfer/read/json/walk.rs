//! Picking the items out of one JSON value as the parser streams through it.
//!
//! An object with an array such as `data` may be an API's answer around its items, or an item that
//! happens to have such a field. Only its end tells, so the array is held back until then, or until
//! it is longer than an item can be.

use std::fmt;
use std::io::BufRead;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::item::{Items, has_field};
use super::meter::{Meter, Metered};
use crate::error::quoted;
use crate::transfer::read::cell::is_url;
use crate::transfer::read::collector::ColumnHint;
use crate::transfer::read::field::Field;
use crate::transfer::read::limits::ROW_BYTES;

const LIST_NAMES: [&str; 5] = ["data", "links", "urls", "items", "results"];
/// Where the answers of Kutt, Short.io and Shlink say how many links there are in all pages.
const TOTALS: [&str; 3] = ["/total", "/count", "/shortUrls/pagination/totalItems"];

pub fn read<R: BufRead>(
    text: &mut Metered<'_, R>,
    items: &mut Items<'_, '_>,
) -> serde_json::Result<()> {
    let mut walker = Walker { items, meter: text.meter, lists: Lists::default() };
    let mut parser = serde_json::Deserializer::from_reader(text);
    Node { walker: &mut walker, place: Place::Top }.deserialize(&mut parser).map(drop)
}

struct Walker<'w, 'a, 'b> {
    items: &'w mut Items<'a, 'b>,
    meter: &'w Meter,
    lists: Lists,
}

/// What the arrays under `LIST_NAMES` have held so far, in the outermost object.
#[derive(Default)]
struct Lists {
    are_present: bool,
    have_links: bool,
    /// Each element with its line.
    held: Vec<(u64, Value)>,
    bytes: usize,
}

#[derive(Clone, PartialEq)]
enum Place {
    Top,
    InTopArray,
    Field,
    /// A field under one of `LIST_NAMES`. phpMyAdmin says which `table` it holds.
    List {
        table: Option<String>,
    },
}

impl Walker<'_, '_, '_> {
    /// Returns the elements, unless they are too many for the field of an item.
    fn read_list<'de, A: SeqAccess<'de>>(
        &mut self,
        mut elements: A,
        table: Option<String>,
    ) -> Result<Value, A::Error> {
        self.lists.are_present = true;
        let bytes_around = self.meter.item_bytes.replace(0);
        let first = self.lists.held.len();
        let mut is_left_out = false;
        while let Some((line, element)) = elements.next_element_seed(WithLine(self.meter))? {
            self.lists.bytes += self.meter.item_bytes.replace(0);
            self.lists.have_links = self.lists.have_links || has_field(&element, Field::Url);
            // A whole database has tables of options and logs too.
            if table.is_some() && !self.lists.have_links {
                is_left_out = true;
                continue;
            }
            self.lists.held.push((line, element));
            if self.lists.bytes > ROW_BYTES {
                self.release()?;
            }
        }
        self.meter.item_bytes.set(bytes_around);
        if let Some(table) = table.filter(|_| is_left_out) {
            let table = quoted(&table);
            self.items
                .collector
                .note(format!("Rows of the table {table} have no URL, and were left out."));
        }
        Ok(self.lists.held.iter().skip(first).map(|(_, element)| element.clone()).collect())
    }

    fn release<E: de::Error>(&mut self) -> Result<(), E> {
        let mut held = self.lists.held.drain(..);
        held.try_for_each(|(line, item)| self.items.add(line, item, ColumnHint::Json))
    }

    /// Takes a whole value that stands at the top, or in an array there.
    fn finish<E: de::Error>(&mut self, line: u64, value: Value, place: &Place) -> Result<(), E> {
        if self.is_item(&value, place) {
            self.items.add(line, value, ColumnHint::Json)?;
        } else {
            self.release()?;
            self.note_paging(&value);
        }
        self.lists = Lists::default();
        self.meter.item_bytes.set(0);
        Ok(())
    }

    fn is_item(&self, value: &Value, place: &Place) -> bool {
        if !self.lists.are_present {
            return !is_preamble(value);
        }
        let has_key = has_field(value, Field::Key) || has_field(value, Field::ShortUrl);
        // An API's answer may well have a `url` of its own.
        let may_be_answer = *place == Place::Top && self.lists.have_links;
        let has_own_url = has_field(value, Field::Url) && !may_be_answer;
        // With nothing in its lists, its own fields would be lost without a word.
        let is_all_there_is = self.lists.bytes == 0 && holds_url(value);
        has_key || has_own_url || is_all_there_is
    }

    fn note_paging(&mut self, answer: &Value) {
        let findings = &mut self.items.collector.findings;
        let total = TOTALS.iter().find_map(|place| answer.pointer(place)?.as_u64());
        findings.stated_total = findings.stated_total.max(total);
        // Sink gives no total.
        findings.lacks_last_page = answer["list_complete"] == false;
    }
}

fn holds_url(value: &Value) -> bool {
    let fields = value.as_object().into_iter().flat_map(Map::values);
    fields.filter_map(Value::as_str).any(is_url)
}

/// phpMyAdmin puts these before the tables.
fn is_preamble(value: &Value) -> bool {
    matches!(value["type"].as_str(), Some("header" | "database")) && !has_field(value, Field::Url)
}

/// An element of an array. The parser has just looked at its first byte.
struct WithLine<'m>(&'m Meter);

impl<'de> DeserializeSeed<'de> for WithLine<'_> {
    type Value = (u64, Value);

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        Ok((self.0.line(), Value::deserialize(parser)?))
    }
}

/// Builds a `Value` as `serde_json` would, except that arrays of items are handed on.
struct Node<'n, 'w, 'a, 'b> {
    walker: &'n mut Walker<'w, 'a, 'b>,
    place: Place,
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_, '_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        let Self { walker, place } = self;
        let line = walker.meter.line();
        let value = parser.deserialize_any(Node { walker, place: place.clone() })?;
        match place {
            Place::Top | Place::InTopArray => {
                walker.finish(line, value, &place).map(|()| Value::Null)
            }
            Place::Field | Place::List { .. } => Ok(value),
        }
    }
}

impl<'de> Visitor<'de> for Node<'_, '_, '_, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        let Self { walker, place } = self;
        match place {
            Place::Top => {
                while elements
                    .next_element_seed(Node { walker, place: Place::InTopArray })?
                    .is_some()
                {}
                Ok(Value::Null)
            }
            Place::List { table } => walker.read_list(elements, table),
            _ => Value::deserialize(SeqAccessDeserializer::new(elements)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(name) = entries.next_key::<String>()? {
            let place = if LIST_NAMES.contains(&name.as_str()) {
                Place::List { table: table_name(&fields) }
            } else {
                Place::Field
            };
            fields.insert(name, entries.next_value_seed(Node { walker: self.walker, place })?);
        }
        Ok(fields.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
}

fn table_name(fields: &Map<String, Value>) -> Option<String> {
    let name = fields.get("name")?.as_str()?;
    (fields.get("type")? == "table").then(|| name.into())
}
