//! A JSON array that is refused as soon as it is longer than any that the API takes.
//!
//! Two bytes of JSON can make an item of 24, so a long one must not be read to its end first.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use crate::links::MAX_BULK;

#[derive(Serialize)]
pub struct ShortList<T>(pub Vec<T>);

impl<T> Default for ShortList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ShortList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ListVisitor(PhantomData))
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
    type Value = ShortList<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == MAX_BULK {
                return Err(de::Error::custom(format!("a list has {MAX_BULK} items at most")));
            }
            items.push(item);
        }
        Ok(ShortList(items))
    }
}
