//! The rows of `imports`.

use diesel::Queryable;

use crate::model::account::UserId;
use crate::model::import::{ImportId, ImportRecord, ImportState};
use crate::model::owner::OwnerId;
use crate::model::time::from_millis;

#[derive(Queryable)]
pub struct ImportRow {
    id: i64,
    user_id: i64,
    file_name: String,
    started_at: i64,
    finished: bool,
    created: i64,
    present: i64,
    refused: i64,
    has_ownerless: bool,
    has_others: bool,
    after_link: i64,
    last_link: i64,
    undone_at: Option<i64>,
    removed: i64,
    owner_id: i64,
}

impl From<ImportRow> for ImportRecord {
    fn from(row: ImportRow) -> Self {
        let state = match row.undone_at {
            Some(_) if row.after_link < row.last_link => ImportState::PartlyUndone,
            Some(_) => ImportState::Undone,
            None if row.finished => ImportState::Finished,
            None => ImportState::Unfinished,
        };
        Self {
            id: ImportId(row.id),
            user: UserId(row.user_id),
            owner: OwnerId(row.owner_id),
            file_name: row.file_name,
            started_at: from_millis(row.started_at),
            state,
            created: row.created,
            present: row.present,
            refused: row.refused,
            removed: row.removed,
            has_ownerless_links: row.has_ownerless,
            has_links_of_others: row.has_others,
        }
    }
}
