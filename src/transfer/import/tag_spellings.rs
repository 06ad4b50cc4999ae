//! Finding the tags of a file that differ from another only by case.

use foldhash::HashSet;

use crate::model::text::fold;

/// A file may have a tag for each row, so no more than these are remembered.
const MOST_KEPT: usize = 10_000;

pub struct TagSpellings {
    exact: HashSet<String>,
    folded: HashSet<String>,
}

impl TagSpellings {
    pub fn new(in_use: Vec<String>) -> Self {
        let folded = in_use.iter().map(|tag| fold(tag)).collect();
        Self { exact: in_use.into_iter().collect(), folded }
    }

    /// Remembers `tag`, and tells whether it is a new spelling of a known one.
    pub fn add(&mut self, tag: &str) -> bool {
        if self.exact.len() >= MOST_KEPT || self.exact.contains(tag) {
            return false;
        }
        self.exact.insert(tag.into());
        !self.folded.insert(fold(tag))
    }
}
