//! The list of values in a rule's condition.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// Follows each value. None that is accepted has it.
const END: char = '\n';

/// One text, so that a short list lies inside its rule. Fetching lists from elsewhere in memory would
/// be most of what rules add to a redirect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Values(CompactString);

impl Values {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator([END])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl<T: AsRef<str>> FromIterator<T> for Values {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut text = CompactString::default();
        for value in values {
            // Such a value stays one, and is refused as unknown.
            text.push_str(&value.as_ref().replace(END, "\\n"));
            text.push(END);
        }
        Self(text)
    }
}

impl From<Vec<String>> for Values {
    fn from(values: Vec<String>) -> Self {
        values.into_iter().collect()
    }
}

impl From<Values> for Vec<String> {
    fn from(values: Values) -> Self {
        values.iter().map(Into::into).collect()
    }
}
