//! `snowlink import`. The table of generated keys goes to stdout, and the report to stderr.

pub mod history;
mod preview;
mod progress;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use self::progress::Progress;
use super::output::confirm;
use super::with_app::with_app;
use crate::access::Actor;
use crate::app::{App, Fatal};
use crate::caller::Caller;
use crate::config::Settings;
use crate::error::Error;
use crate::links::import::ImportMode;
use crate::model::time::parse_zone;
use crate::store::DatabaseUrl;
use crate::store::records::IfMissing;
use crate::transfer::import::ImportOptions;
use crate::transfer::import::domains::HostDestination;
use crate::transfer::import::report::ImportReport;
use crate::transfer::read::mapping_choices::{ColumnChoice, MappingChoices};
use crate::transfer::read::sources::{self, Source};
use crate::transfer::read::{DateOrder, Input, parse_encoding};

#[derive(Args)]
pub struct ImportCommand {
    /// An export of Snowlink or another shortener, a CSV, xlsx or JSON file with a URL column, a
    /// _redirects file, or a list of URLs; - for stdin
    file: PathBuf,
    /// The user who gets the links that name no owner
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// The team that gets all the links, whichever owners they name
    #[arg(long, value_name = "TEAM", conflicts_with = "owner")]
    team: Option<String>,
    /// Show how the file is read and what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The column that feeds a field, such as key=Slug. Fields have the API's names. May be repeated
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<ColumnChoice>,
    /// A column to leave out. May be repeated
    #[arg(long = "ignore-column", value_name = "NAME")]
    ignored_columns: Vec<String>,
    /// The program that wrote the file, such as yourls, or table for none [default: recognised]
    #[arg(long, value_name = "NAME", value_parser = sources::named)]
    source: Option<&'static Source>,
    /// From a Snowlink export, leave out users, domains, blocks and settings
    #[arg(long)]
    links_only: bool,
    /// Do not ask before adding the admins of a Snowlink export
    #[arg(long, short)]
    yes: bool,
    /// Where a host's keys go: HOST=default, HOST=DOMAIN, or HOST=new to register it. For rows
    /// without a host: default=DOMAIN. May be repeated
    #[arg(long = "domain", value_name = "HOST=WHERE", value_delimiter = ',')]
    destinations: Vec<HostDestination>,
    /// Whether 03/04/2025 starts with the day or the month
    #[arg(long, value_name = "dmy|mdy")]
    date_order: Option<DateOrder>,
    /// The zone of times that have none, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone)]
    time_zone: Option<TimeZone>,
    /// The file's encoding, such as windows-1251 [default: recognised]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
}

impl ImportCommand {
    pub async fn run(self, mut settings: Settings) -> Result<(), Fatal> {
        // The file comes first, so that a mistyped name creates no database.
        let file = open(&self.file);
        let file = file.map_err(|cause| format!("cannot read {}: {cause}", self.file.display()))?;
        // Nor does a dry run: it is made against an empty one that is then thrown away.
        let is_missing =
            matches!(settings.database()?, DatabaseUrl::Sqlite(path) if !path.exists());
        let scratch = (self.dry_run && is_missing).then(tempfile::tempdir).transpose()?;
        if let Some(folder) = &scratch {
            let empty = folder.path().join("empty.db");
            File::create(&empty)?;
            settings.database_url = format!("sqlite:{}", empty.display());
        }
        let input = Input::File(Arc::new(file));
        with_app(settings, IfMissing::Create, async |app| self.import(app, input).await).await
    }

    async fn import(self, app: &App, input: Input) -> Result<(), Fatal> {
        let options = self.options(app).await?;
        app.tune_for_import().await;
        let mut caller = Caller::operator(app.settings.base());
        if let Some(team) = &self.team {
            caller.actor = caller.actor.focused_on(app.teams.named(&caller.actor, team).await?)?;
        }
        let file = app.transfer.survey(&caller, input, options).await.map_err(with_advice)?;
        preview::print_columns(file.columns());
        let import = file.prepare().await.map_err(with_advice)?;
        if let Some(admins) = import.new_admins() {
            eprintln!("warning: {admins} To import only its links, use --links-only.");
            if !self.dry_run && !self.yes && !confirm("Add them?")? {
                return Err("Nothing was imported.".into());
            }
        }

        let mut progress = Progress::new(import.rows())?;
        let report = import.run(|event| progress.show(event)).await;
        let table_failure = progress.finish();
        let report = report.map_err(|error| {
            format!("{error} The import stopped part-way. Run it again: no link is added twice.")
        })?;
        print_report(&report);
        if let Some(cause) = table_failure {
            let advice = "Run the import again to get it.";
            return Err(
                format!("cannot write the table of generated keys: {cause}. {advice}").into()
            );
        }
        if report.refused > 0 {
            let advice = "Mend the lines above, and import the file again.";
            return Err(format!("Not every row was accepted. {advice}").into());
        }
        Ok(())
    }

    async fn options(&self, app: &App) -> Result<ImportOptions, Fatal> {
        let owner = match &self.owner {
            Some(name) => Some(app.accounts.user(&Actor::OPERATOR, name).await?.id.into()),
            None => None,
        };
        let ignored = |name: &String| ColumnChoice::new(name, None);
        let mut columns = self.columns.clone();
        columns.extend(self.ignored_columns.iter().map(ignored));
        let file_name = self.file.file_name().unwrap_or_default().to_string_lossy();
        Ok(ImportOptions {
            file_name: if file_name == "-" { "(standard input)".into() } else { file_name.into() },
            owner,
            mode: ImportMode { dry_run: self.dry_run, is_command: true },
            links_only: self.links_only,
            choices: MappingChoices { source: self.source, columns },
            destinations: self.destinations.clone(),
            date_order: self.date_order,
            zone: self.time_zone.clone(),
            encoding: self.encoding,
            slot: None,
        })
    }
}

fn print_report(report: &ImportReport) {
    if report.id.is_none() {
        preview::print_sample(&report.sample);
    }
    eprintln!("{}", report.summary());
    for note in report.details() {
        match note.option.and_then(flag_for) {
            Some(flag) => eprintln!("{} Use {flag}.", note.text),
            None => eprintln!("{}", note.text),
        }
    }
    report.warnings.texts().iter().for_each(|warning| eprintln!("warning: {warning}"));
    if report.has_ownerless_links && report.created > 0 {
        eprintln!(
            "After an undo, the keys of links without an owner are gone for good. Use --owner."
        );
    }
    match report.id {
        None => eprintln!("This was a dry run: nothing was written."),
        Some(id) if report.created > 0 => {
            eprintln!("To undo this import: snowlink imports undo {id}")
        }
        Some(_) => {}
    }
}

/// The flag for an option that an error or a note names.
fn flag_for(option: &str) -> Option<&'static str> {
    match option {
        "columns" => Some("--column"),
        "source" => Some("--source"),
        "domains" => Some("--domain"),
        "date_order" => Some("--date-order"),
        "time_zone" => Some("--time-zone"),
        "encoding" => Some("--encoding"),
        _ => None,
    }
}

fn with_advice(error: Error) -> String {
    match (error.field.as_deref().and_then(flag_for), &error.example) {
        (Some(flag), Some(example)) => {
            format!("{error} For example: {flag} {}", for_shell(example))
        }
        _ => error.to_string(),
    }
}

/// A column's name may hold anything, and an example gets pasted into a shell.
fn for_shell(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "=-_.:".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A file is read twice, so what comes through a pipe is kept in a temporary one.
fn open(path: &Path) -> io::Result<File> {
    let mut pipe: Box<dyn io::Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ if path.metadata()?.is_file() => return File::open(path),
        _ => Box::new(File::open(path)?),
    };
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut pipe, &mut copy).map(|_| copy)
}
