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
mod with_app;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::print;
use self::with_app::with_app;
use crate::access::Actor;
use crate::allocator;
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
    allocator::return_large_blocks();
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
    match run_to_end(command, settings) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_to_end(command: Command, settings: Settings) -> Result<(), Fatal> {
    // Requests have threads of their own; these only drive the database and the upkeep.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    runtime.block_on(command.run(settings))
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
    let first_line = text.lines().next().unwrap_or_default();
    match error.get(ContextKind::ValidValue).map(ToString::to_string) {
        Some(values) if !values.is_empty() => eprintln!("{first_line}: expected one of {values}"),
        _ => eprintln!("{first_line}"),
    }
    ExitCode::from(USAGE)
}

/// For the two mistakes that clap has no good guess at.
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
            Self::User(users::UserCommand::Add { .. })
            | Self::Team(teams::TeamCommand::Add { .. }) => IfMissing::Create,
            _ => IfMissing::Fail,
        };
        match self {
            Self::Serve => serve::serve(settings).await,
            Self::Shorten(command) => command.run(settings).await,
            Self::Import(command) => command.run(settings).await,
            Self::Backup { file } => backup::backup(&settings, &file).await,
            Self::Completions { shell } => print_completions(shell),
            Self::User(command) => {
                with_app(settings, if_missing, async |app| command.run(app).await).await
            }
            Self::Team(command) => {
                with_app(settings, if_missing, async |app| command.run(app).await).await
            }
            Self::Token(command) => {
                with_app(settings, if_missing, async |app| command.run(app).await).await
            }
            Self::Id(command) => {
                with_app(settings, if_missing, async |app| command.run(app).await).await
            }
            Self::Imports(command) => {
                with_app(settings, if_missing, async |app| command.run(app).await).await
            }
            Self::Export { format } => {
                with_app(settings, if_missing, async |app| export::export(app, format).await).await
            }
            Self::Restored => with_app(settings, if_missing, mark_restored).await,
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Fatal> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "snowlink", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())
}

async fn mark_restored(app: &App) -> Result<(), Fatal> {
    app.ids.mark_restored(&Actor::OPERATOR).await?;
    eprintln!(
        "The ID counters are moved ahead. Start the nodes now, and restart any that is still running."
    );
    Ok(())
}
