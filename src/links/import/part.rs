//! Storing one part of an import's batch, with a longer deadline if it has long click histories.

use std::sync::Arc;

use crate::error::Result;
use crate::links::Links;
use crate::model::event::Author;
use crate::model::import::ImportId;
use crate::model::link::draft::NewLink;
use crate::store::records::Inserted;

/// In one link. That is more than the line of an upload can hold.
const MANY_COMBINATIONS: usize = 100_000;

impl Links {
    pub(super) async fn store_part(
        &self,
        id: ImportId,
        part: Arc<[NewLink]>,
        author: Author,
    ) -> Result<Vec<Inserted>> {
        if part.iter().any(|new| combinations_of(new) > MANY_COMBINATIONS) {
            self.store.import_long_histories(id, part, author).await
        } else {
            self.store.import_links(id, part, author).await
        }
    }
}

fn combinations_of(new: &NewLink) -> usize {
    new.past.clicks.iter().map(|(_, quarter)| quarter.combinations.clicks.len()).sum()
}
