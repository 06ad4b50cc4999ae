//! `snowlink import`. The table of generated keys goes to stdout, and the report to stderr.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::tz::TimeZone;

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
use crate::transfer::import::places::Destination;
use crate::transfer::import::report::ImportEvent;
use crate::transfer::read::{DateOrder, Input, parse_encoding};
use crate::transfer::sheet::{KEY_TABLE_HEADER, key_table_row};

const BAR: &str = "{wide_bar} {human_pos}/{human_len} rows, {eta} left";

#[derive(Args)]
pub struct ImportCommand {
    /// An export of Shlink, YOURLS, Kutt, Chhoto, Dub, Bitly or Snowlink, a CSV file with a URL
    /// column, or a list of URLs; - for stdin
    file: PathBuf,
    /// The user who gets the links that name no owner
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Report what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Where a host's keys go: HOST=default, HOST=DOMAIN, or HOST=new to register it. For rows
    /// without a host: default=DOMAIN. May be repeated
    #[arg(long = "domain", value_name = "HOST=WHERE", value_delimiter = ',')]
    destinations: Vec<Destination>,
    /// Whether 03/04/2025 starts with the day or the month
    #[arg(long, value_name = "dmy|mdy")]
    date_order: Option<DateOrder>,
    /// The zone of times that have none, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone)]
    time_zone: Option<TimeZone>,
    /// For a file in neither UTF-8, UTF-16 nor Windows-1252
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
        let app = App::open(settings, IfMissing::Create).await?;
        let done = self.import(&app, Input::File(Arc::new(file))).await;
        app.close().await;
        done
    }

    async fn import(self, app: &App, input: Input) -> Result<(), Fatal> {
        let Self { owner, dry_run, destinations, date_order, time_zone: zone, encoding, .. } = self;
        let owner = match owner {
            Some(name) => Some(app.accounts.user(Actor::OPERATOR, &name).await?.id),
            None => None,
        };
        app.tune_for_import().await;
        let caller = Caller::operator(app.settings.base());
        let mode = ImportMode { dry_run, is_command: true };
        let options =
            ImportOptions { owner, mode, destinations, date_order, zone, encoding, slot: None };
        let import = app.transfer.prepare_import(&caller, input, options).await;
        let import = import.map_err(with_advice)?;

        let bar = ProgressBar::new(import.rows()).with_style(ProgressStyle::with_template(BAR)?);
        let mut output = Output { bar, table: None, refusals: Vec::new(), failure: None };
        let report = import.run(|event| output.show(event)).await;
        output.flush();
        output.bar.finish_and_clear();
        let report = report.map_err(|error| {
            format!("{error} The import stopped part-way. Run it again: no link is added twice.")
        })?;

        eprintln!("{}", report.summary());
        for note in report.details() {
            match note.option.and_then(flag_for) {
                Some(flag) => eprintln!("{} Use {flag}.", note.text),
                None => eprintln!("{}", note.text),
            }
        }
        report.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
        if dry_run {
            eprintln!("This was a dry run: nothing was written.");
        }
        match (report.refused, output.failure) {
            (_, Some(cause)) => Err(format!(
                "cannot write the table of generated keys: {cause}. Run the import again to get it."
            )
            .into()),
            (0, None) => Ok(()),
            _ => {
                Err("Not every row was accepted. Mend the lines above, and import the file again."
                    .into())
            }
        }
    }
}

/// The flag for an option that an error or a note names.
fn flag_for(option: &str) -> Option<&'static str> {
    match option {
        "domains" => Some("--domain"),
        "date_order" => Some("--date-order"),
        "time_zone" => Some("--time-zone"),
        "encoding" => Some("--encoding"),
        _ => None,
    }
}

fn with_advice(error: Error) -> String {
    match (error.field.as_deref().and_then(flag_for), &error.example) {
        (Some(flag), Some(example)) => format!("{error} For example: {flag} {example}"),
        _ => error.to_string(),
    }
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

/// Holds back a batch's lines, so that the bar is cleared and drawn once for them all.
struct Output {
    bar: ProgressBar,
    /// `None` until a row has come without a key.
    table: Option<Vec<u8>>,
    refusals: Vec<String>,
    failure: Option<io::Error>,
}

impl Output {
    fn show(&mut self, event: ImportEvent<'_>) {
        match event {
            ImportEvent::Progress { rows } => {
                self.flush();
                self.bar.set_position(rows);
            }
            ImportEvent::Refused { line, reason } => {
                self.refusals.push(format!("line {line}: {reason}"))
            }
            ImportEvent::Keyed { url, short_url } => match key_table_row(url, short_url) {
                Ok(row) => self.table.get_or_insert_with(|| KEY_TABLE_HEADER.into()).extend(row),
                Err(error) => self.failure = Some(io::Error::other(error)),
            },
        }
    }

    fn flush(&mut self) {
        let table = self.table.as_mut().map(std::mem::take).unwrap_or_default();
        let written = self.bar.suspend(|| {
            let mut stderr = BufWriter::new(io::stderr());
            let _ = self.refusals.drain(..).try_for_each(|line| writeln!(stderr, "{line}"));
            io::stdout().write_all(&table)
        });
        // A reader that has had enough, such as `head`, does not stop the import.
        if let Some(cause) = written.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe)
        {
            self.failure = Some(cause);
        }
    }
}
