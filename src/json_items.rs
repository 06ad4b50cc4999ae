//! A JSON array that is written a few items at a time.

use serde::Serialize;

use crate::error::{Error, Result};

/// Writes what stands between the brackets.
#[derive(Default)]
pub struct JsonItems {
    has_items: bool,
}

impl JsonItems {
    pub fn append(
        &mut self,
        text: &mut Vec<u8>,
        items: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<()> {
        for item in items {
            if self.has_items {
                text.push(b',');
            }
            serde_json::to_writer(&mut *text, &item).map_err(Error::internal)?;
            self.has_items = true;
        }
        Ok(())
    }
}
