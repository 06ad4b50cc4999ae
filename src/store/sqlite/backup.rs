//! Copying a live database. It is not migrated first, so a copy made before an upgrade opens with
//! the release that wrote it, whichever binary makes the copy.

use std::path::Path;

use diesel::sql_types::Text;
use diesel::{RunQueryDsl, SqliteConnection};

use super::pool::{Pool, Sharing};

/// Writes a consistent copy to `file`, which appears only once it is whole and on disk.
pub async fn back_up_sqlite(database: &Path, file: &Path) -> Result<(), String> {
    let file = std::path::absolute(file).map_err(|cause| cause.to_string())?;
    let folder = file.parent().filter(|folder| folder.is_dir()).ok_or("there is no such folder")?;
    let draft =
        tempfile::NamedTempFile::new_in(folder).map_err(|cause| cause.kind().to_string())?;
    let draft_path = draft.path().to_string_lossy().into_owned();
    let copy = move |conn: &mut SqliteConnection| {
        Ok(diesel::sql_query("VACUUM INTO ?").bind::<Text, _>(draft_path).execute(conn)?)
    };
    let pool = Pool::new(database, Sharing::WithOtherProcesses, 1, "");
    let copied = pool.run(Box::new(copy)).await;
    pool.close().await;
    copied.map_err(|cause| cause.to_string())?;
    draft.as_file().sync_all().map_err(|cause| cause.to_string())?;
    draft.persist_noclobber(&file).map_err(|cause| cause.error.to_string())?;
    Ok(())
}
