//! `snowlink backup`. It works beside a running server.

use std::path::Path;

use crate::app::Fatal;
use crate::config::Settings;
use crate::store::{self, DatabaseUrl};

pub async fn backup(settings: &Settings, file: &Path) -> Result<(), Fatal> {
    let DatabaseUrl::Sqlite(database) = settings.database()? else {
        return Err("backup is for SQLite. Copy PostgreSQL with pg_dump, or use export.".into());
    };
    let database = std::path::absolute(database)?;
    if !database.exists() {
        return Err(
            format!("--database-url: there is no database at {}", database.display()).into()
        );
    }
    let shown = file.display();
    if file.exists() {
        return Err(
            format!("{shown} exists already, and is left as it is. Pick another name.").into()
        );
    }
    let copied = store::back_up_sqlite(&database, file).await;
    copied.map_err(|cause| format!("cannot write {shown}: {cause}"))?;
    let source = database.display();
    eprintln!("Copied {source} to {shown}. After restoring it, run `snowlink restored`.");
    Ok(())
}
