//! `snowlink export` and `snowlink backup`. Both work beside a running server.

use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::app::{App, Fatal};
use crate::shortener::Caller;
use crate::transfer::{Export, Format};

pub async fn export(app: &App, format: Format) -> Result<(), Fatal> {
    let caller = Caller::operator(app.settings.base());
    let mut export = Export::begin(&app.shortener, &caller, format).await?;
    let unfinished = |cause: &dyn std::fmt::Display| format!("the export is not complete: {cause}");
    while let Some(part) = export.read().await.map_err(|error| unfinished(&error))? {
        match std::io::stdout().write_all(&part) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => return Ok(()),
            written => written.map_err(|cause| unfinished(&cause))?,
        }
    }
    if format == Format::Jsonl {
        eprintln!("This export holds password hashes and the key secret. Keep it private.");
    }
    Ok(())
}

pub async fn backup(app: &App, file: &Path) -> Result<(), Fatal> {
    let sqlite = app.store.sqlite();
    let sqlite =
        sqlite.ok_or("backup is for SQLite. Copy PostgreSQL with pg_dump, or use export.")?;
    let shown = file.display();
    if file.exists() {
        return Err(
            format!("{shown} exists already, and is left as it is. Pick another name.").into()
        );
    }
    sqlite.backup(file).await.map_err(|cause| format!("cannot write {shown}: {cause}"))?;
    eprintln!("Copied the database to {shown}. After restoring it, run `snowlink restored`.");
    Ok(())
}
