//! Opening the app for the length of one command.

use crate::app::{App, Fatal};
use crate::config::Settings;
use crate::store::records::IfMissing;

/// Closes the app even if `command` fails.
pub async fn with_app(
    settings: Settings,
    if_missing: IfMissing,
    command: impl AsyncFnOnce(&App) -> Result<(), Fatal>,
) -> Result<(), Fatal> {
    let app = App::open(settings, if_missing).await?;
    let outcome = command(&app).await;
    app.close().await;
    outcome
}
