//! One JSON object that maps keys to URLs, or to objects that have one.

use std::fmt;
use std::io::BufRead;

use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::{Value, json};

use super::item::{Items, has_field};
use super::meter::{Meter, Metered};
use crate::transfer::read::cell::is_url;
use crate::transfer::read::collector::ColumnHint;
use crate::transfer::read::field::{self, Field};
use crate::transfer::read::sources;

/// Entries that decide whether an object is a map.
const SAMPLE: usize = 20;

/// A map's keys may be any words, `link` among them. So an object that names a URL column is only a
/// map if most of its entries are URLs under names that are no column's. A short one with a `url`,
/// or the first of several, is an item.
pub fn looks_like_one(text: impl BufRead) -> bool {
    let meter = Meter::from_line(1);
    let mut text = Metered::new(text, &meter);
    let mut sample = Vec::new();
    // Whatever ends the sample, the reader that is chosen reports any fault.
    let _ = text.skip_to_value();
    let is_whole = each_entry(&mut text, |_, name, value| {
        sample.push((field::normalized(&name), value));
        if sample.len() < SAMPLE { Ok(()) } else { Err(de::Error::custom("enough")) }
    })
    .is_ok();
    let is_first_of_many = is_whole && text.skip_to_value().unwrap_or(false);
    if is_first_of_many || (is_whole && sample.iter().any(|(name, _)| name == "url")) {
        return false;
    }
    let is_item = sample.iter().any(|(name, _)| Field::Url.names().contains(&name.as_str()));
    let is_link = |(name, value): &&(String, Value)| {
        let has_url = value.as_str().is_some_and(is_url) || has_field(value, Field::Url);
        has_url && !(is_item && field::is_known(name))
    };
    2 * sample.iter().filter(is_link).count() > sample.len()
}

pub fn read<R: BufRead>(
    text: &mut Metered<'_, R>,
    items: &mut Items<'_, '_>,
) -> serde_json::Result<()> {
    each_entry(text, |line, key, value| {
        let item = match value {
            Value::Object(mut fields) => {
                // A `key` of its own then has to agree with the map's.
                let own = fields.insert("key".into(), key.into());
                fields.extend(own.map(|own| ("key (inner)".into(), own)));
                fields.into()
            }
            url => json!({"key": key, "url": url}),
        };
        items.add(line, item, ColumnHint::Source(&sources::MAP))
    })
}

/// `take` gets each entry's line, name and value.
fn each_entry<R: BufRead>(
    text: &mut Metered<'_, R>,
    take: impl FnMut(u64, String, Value) -> serde_json::Result<()>,
) -> serde_json::Result<()> {
    let entries = Entries { meter: text.meter, take };
    serde_json::Deserializer::from_reader(text).deserialize_map(entries)
}

struct Entries<'m, F> {
    meter: &'m Meter,
    take: F,
}

impl<'de, F: FnMut(u64, String, Value) -> serde_json::Result<()>> Visitor<'de> for Entries<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of keys and URLs")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        while let Some(name) = entries.next_key()? {
            let line = self.meter.line();
            (self.take)(line, name, entries.next_value()?).map_err(de::Error::custom)?;
            self.meter.item_bytes.set(0);
        }
        Ok(())
    }
}
