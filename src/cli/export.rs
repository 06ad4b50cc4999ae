//! `snowlink export`. It works beside a running server.

use std::io::{ErrorKind, Write};

use crate::app::{App, Fatal};
use crate::caller::Caller;
use crate::transfer::export::ExportFormat;

pub async fn export(app: &App, format: ExportFormat) -> Result<(), Fatal> {
    let caller = Caller::operator(app.settings.base());
    let mut export = app.transfer.export(&caller, format).await?;
    let unfinished = |cause: &dyn std::fmt::Display| format!("the export is not complete: {cause}");
    while let Some(part) = export.read().await.map_err(|error| unfinished(&error))? {
        match std::io::stdout().write_all(&part) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => return Ok(()),
            written => written.map_err(|cause| unfinished(&cause))?,
        }
    }
    if format == ExportFormat::Jsonl {
        eprintln!("This export holds password hashes and the key secret. Keep it private.");
    }
    Ok(())
}
