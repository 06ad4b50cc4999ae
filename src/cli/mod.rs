//! The command line. Results go to stdout and everything else to stderr.

mod backup;
mod export;
mod ids;
mod import;
mod logging;
mod output;
mod serve;
mod shorten;
mod teams;
mod tokens;
mod users;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::print;
use crate::access::Actor;
use crate::app::{App, Fatal};
use crate::config::{Settings, as_setting};
use crate::store::records::IfMissing;
use crate::transfer::export::ExportFormat;

/// The exit status for a command line or setting that cannot be right, as in clap.
const USAGE: u8 = 2;

/// A fast, self-hosted URL shortener. Without a command, it serves.
#[derive(Parser)]
#[command(name = "snowlink", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the pages, the API and the redirects
    Serve,
    /// Shorten a URL and print the short one
    Shorten(shorten::ShortenCommand),
    /// Add, list and change users
    #[command(subcommand)]
    User(users::UserCommand),
    /// Add and list teams, and change their members
    #[command(subcommand)]
    Team(teams::TeamCommand),
    /// Make API tokens
    #[command(subcommand)]
    Token(tokens::TokenCommand),
    /// Look into keys, and set up segment tags
    #[command(subcommand)]
    Id(ids::IdCommand),
    /// Import links with their keys, dates and clicks. Nothing is overwritten
    Import(import::ImportCommand),
    /// List past imports, and undo one
    #[command(subcommand)]
    Imports(import::history::ImportsCommand),
    /// Write all links to stdout
    Export {
        /// csv is for spreadsheets. jsonl is complete, with users, hashes and the key secret
        #[arg(long, value_name = "csv|jsonl", default_value = "csv")]
        format: ExportFormat,
    },
    /// Copy a live SQLite database to a new file
    Backup { file: PathBuf },
    /// After restoring the database from a backup, and with all nodes stopped: make sure that no
    /// lost key is issued again
    Restored,
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command in the process's arguments.
pub fn run() -> ExitCode {
    let parsed = command().try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches));
    let Cli { command, settings } = match parsed {
        Ok(cli) => cli,
        Err(error) => return usage_error(error),
    };
    let command = command.unwrap_or(Command::Serve);
    // The shell may hold another program's DATABASE_URL.
    if command.uses_settings()
        && let Err(cause) = settings.check()
    {
        eprintln!("error: {cause}");
        return ExitCode::from(USAGE);
    }
    logging::start(&settings);
    // Requests have threads of their own; these only drive the database and the upkeep.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    match runtime.map_err(Fatal::from).and_then(|runtime| runtime.block_on(command.run(settings))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn command() -> clap::Command {
    Cli::command().mut_args(as_setting)
}

/// A bad value gets one line that names its setting; the rest is clap's usual help.
fn usage_error(mut error: clap::Error) -> ExitCode {
    if let Some(tip) = tip(&error) {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    if !matches!(error.kind(), ErrorKind::InvalidValue | ErrorKind::ValueValidation) {
        error.exit();
    }
    let text = error.to_string().replace(" is not in ", " is not from ").replace("..=", " to ");
    let choices = error.get(ContextKind::ValidValue).map(ToString::to_string);
    let choices =
        choices.filter(|list| !list.is_empty()).map(|list| format!(": expected one of {list}"));
    eprintln!("{}{}", text.lines().next().unwrap_or_default(), choices.unwrap_or_default());
    ExitCode::from(USAGE)
}

/// For the two slips that clap has no good guess at.
fn tip(error: &clap::Error) -> Option<&'static str> {
    let text = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    if text(ContextKind::InvalidSubcommand).contains('.') {
        Some("use 'snowlink shorten URL' for one link, or 'snowlink import FILE' for many")
    } else if text(ContextKind::Usage).contains(" export ")
        && !text(ContextKind::InvalidArg).starts_with('-')
    {
        Some("the export goes to stdout: 'snowlink export > FILE'")
    } else {
        None
    }
}

impl Command {
    fn uses_settings(&self) -> bool {
        match self {
            Self::Completions { .. } => false,
            Self::Shorten(command) => command.server.is_none(),
            _ => true,
        }
    }

    async fn run(self, settings: Settings) -> Result<(), Fatal> {
        let if_missing = match self {
            Self::Serve => return serve::serve(settings).await,
            Self::Shorten(command) => return command.run(settings).await,
            Self::Import(command) => return command.run(settings).await,
            Self::Backup { file } => return backup::backup(&settings, &file).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(), "snowlink", &mut script);
                return print(String::from_utf8_lossy(&script).trim_end());
            }
            Self::User(users::UserCommand::Add { .. })
            | Self::Team(teams::TeamCommand::Add { .. }) => IfMissing::Create,
            _ => IfMissing::Fail,
        };
        let app = App::open(settings, if_missing).await?;
        let done = self.run_on(&app).await;
        app.close().await;
        done
    }

    async fn run_on(self, app: &App) -> Result<(), Fatal> {
        match self {
            Self::User(command) => command.run(app).await,
            Self::Team(command) => command.run(app).await,
            Self::Token(command) => command.run(app).await,
            Self::Id(command) => command.run(app).await,
            Self::Imports(command) => command.run(app).await,
            Self::Export { format } => export::export(app, format).await,
            Self::Restored => {
                app.ids.mark_restored(&Actor::OPERATOR).await?;
                eprintln!(
                    "The ID counters are moved ahead. Start the nodes now, and restart any that is still running."
                );
                Ok(())
            }
            Self::Serve
            | Self::Shorten(_)
            | Self::Import(_)
            | Self::Backup { .. }
            | Self::Completions { .. } => Ok(()),
        }
    }
}
