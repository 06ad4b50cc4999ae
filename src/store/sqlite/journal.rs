//! Checkpoints: copying the journal (the WAL) into the database file while writes go on.
//!
//! Left to itself, SQLite does that inside a commit, and all creates wait for it.

use std::sync::Arc;

use diesel::sql_types::BigInt;
use diesel::{QueryableByName, RunQueryDsl};

use super::pool::Pool;
use crate::store::failure::StoreResult;

/// The longer the journal gets, the more writes share each page that is copied.
const LONG_JOURNAL_PAGES: i64 = 24_000;
/// Each round copies what was written during the one before. SQLite syncs the file only after a
/// round during which nothing was committed, so that takes a few.
const ROUNDS: usize = 12;

/// In pages.
#[derive(QueryableByName)]
struct Journal {
    #[diesel(sql_type = BigInt)]
    log: i64,
    #[diesel(sql_type = BigInt)]
    checkpointed: i64,
}

pub async fn is_long(reader: &Arc<Pool>) -> StoreResult<bool> {
    let journal = checkpoint(reader, "NOOP").await?;
    // Its whole length counts, since a reader can keep a copied journal from starting anew.
    Ok(journal.log >= LONG_JOURNAL_PAGES && journal.checkpointed < journal.log)
}

pub async fn shorten(copier: &Arc<Pool>, writer: &Arc<Pool>) -> StoreResult<()> {
    // A new connection would copy this journal into a file that has replaced the database.
    writer.check_file()?;
    let mut copied = 0;
    for _ in 0..ROUNDS {
        let journal = checkpoint(copier, "PASSIVE").await?;
        if journal.checkpointed <= copied {
            break;
        }
        copied = journal.checkpointed;
    }
    // The journal starts anew only if all of it is copied between two commits.
    checkpoint(writer, "PASSIVE").await.map(drop)
}

/// `NOOP` only measures. `PASSIVE` copies what it can without waiting for anyone.
async fn checkpoint(pool: &Arc<Pool>, mode: &str) -> StoreResult<Journal> {
    let pragma = diesel::sql_query(format!("PRAGMA wal_checkpoint({mode})"));
    pool.run(Box::new(|conn| Ok(pragma.get_result(conn)?))).await
}
