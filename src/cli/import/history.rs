//! `snowlink imports`: listing past imports, and undoing one.

use clap::Subcommand;

use super::progress;
use crate::access::Actor;
use crate::app::{App, Fatal};
use crate::cli::output::{confirm, print};
use crate::model::import::{ImportId, ImportRecord, ImportState};
use crate::model::text::counted;

/// Records in one read.
const PAGE: u16 = 1000;

#[derive(Subcommand)]
pub enum ImportsCommand {
    /// Print each import's ID, time, user, state, counts and file, newest first
    List,
    /// Remove the links that an import made and nobody has edited since, with their clicks
    Undo {
        id: i64,
        /// Do not ask before removing links whose keys cannot be imported again
        #[arg(long, short)]
        yes: bool,
    },
}

impl ImportsCommand {
    pub async fn run(self, app: &App) -> Result<(), Fatal> {
        match self {
            Self::List => list(app).await,
            Self::Undo { id, yes } => undo(app, ImportId(id), yes).await,
        }
    }
}

async fn list(app: &App) -> Result<(), Fatal> {
    let mut before = None;
    loop {
        let records = app.links.imports(&Actor::OPERATOR, before, PAGE).await?;
        let Some(last) = records.last() else { return Ok(()) };
        before = Some(last.id);
        let users: Vec<_> = records.iter().map(|record| record.user.into()).collect();
        let names = app.teams.names(&Actor::OPERATOR, users).await?;
        for record in &records {
            let ImportRecord { id, state, file_name, .. } = record;
            let time = record.started_at.strftime("%FT%TZ");
            let user = names.user(record.user.into()).unwrap_or("(command line)");
            print(format!("{id}\t{time}\t{user}\t{state}\t{}\t{file_name}", record.counts()))?;
        }
    }
}

async fn undo(app: &App, id: ImportId, yes: bool) -> Result<(), Fatal> {
    let record = app.links.import_record(&Actor::OPERATOR, id).await?;
    if record.state == ImportState::Undone {
        eprintln!("Import {id} is undone already. Nothing was changed.");
        return Ok(());
    }
    if record.has_ownerless_links {
        eprintln!(
            "warning: Import {id} made links without an owner. Once those are removed, nobody can \
             import their keys again."
        );
        if !yes && !confirm("Undo it?")? {
            return Err("Nothing was changed.".into());
        }
    }
    app.tune_for_import().await;
    let bar = progress::bar(record.created.cast_unsigned(), "links")?;
    let mut undo = app.links.begin_undo(&Actor::OPERATOR, id, true).await?;
    while !undo.is_done() {
        let step = undo.step().await;
        step.map_err(|error| format!("{error} The undo stopped part-way. Run it again to go on."))?;
        bar.set_position(undo.record.removed.cast_unsigned());
    }
    bar.finish_and_clear();
    let record = undo.record;
    eprintln!(
        "Import {id} is undone: {} removed, {} kept for having been changed since.",
        counted(record.removed, "link"),
        record.kept()
    );
    Ok(())
}
