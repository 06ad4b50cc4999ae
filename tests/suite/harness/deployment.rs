//! An empty database of a test's own, and the Snowlink processes on it.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};

use diesel::connection::SimpleConnection;
use diesel::sql_types::Text;
use diesel::{Connection, RunQueryDsl, SqliteConnection};
use nix::sys::signal::Signal;
use tempfile::TempDir;

use super::process::{Process, output_of};
use super::{Client, clock, provided};

/// Of every user that `Deployment::user` adds.
pub const PASSWORD: &str = "correct horse";

pub struct Deployment {
    /// What commands and servers run: today's build, unless a test sets another.
    pub binary: PathBuf,
    pub folder: TempDir,
    pub database_url: String,
    pub redis_url: Option<String>,
    /// More variables for every process.
    pub env: Vec<(String, String)>,
}

/// Numbered like the server's `AdvisoryLock`.
#[derive(Clone, Copy)]
pub enum Lock {
    Edit = 1,
    ClickMerge = 3,
}

impl Deployment {
    pub fn sqlite() -> Self {
        Self {
            binary: todays_binary(),
            folder: tempfile::tempdir().unwrap(),
            database_url: "sqlite:snowlink.db".into(),
            redis_url: None,
            env: Vec::new(),
        }
    }

    /// On the Postgres and Redis that all tests share.
    pub fn postgres() -> Self {
        Self::on(&provided("TEST_POSTGRES_URL"), Some(provided("TEST_REDIS_URL")))
    }

    /// A new database on the Postgres server at `server_url`.
    pub fn on(server_url: &str, redis_url: Option<String>) -> Self {
        let name = format!("test_{:x}", rand::random::<u64>());
        psql(&format!("{server_url}/postgres"), &format!("CREATE DATABASE {name}"));
        Self { database_url: format!("{server_url}/{name}"), redis_url, ..Self::sqlite() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `None` on Postgres.
    pub fn sqlite_file(&self) -> Option<PathBuf> {
        self.database_url.strip_prefix("sqlite:").map(|name| self.path(name))
    }

    /// Runs SQL past the server, and returns a line for each row. SQLite takes one statement, and
    /// gives only the first column.
    pub fn sql(&self, statement: &str) -> String {
        match self.sqlite_file() {
            Some(file) => query_sqlite(&file, statement),
            None => psql(&self.database_url, statement),
        }
    }

    /// Runs `statement` in a transaction on Postgres, which keeps its locks until the result is
    /// dropped.
    #[must_use]
    pub fn hold(&self, statement: &str) -> Process {
        let mut psql = Command::new("psql");
        psql.args(["-Xq", "-v", "ON_ERROR_STOP=1", "-o", "/dev/null", &self.database_url]);
        let mut psql = Process::spawn(psql.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let script = format!("BEGIN; SET LOCAL lock_timeout = '60s'; {statement};\n\\echo held");
        writeln!(psql.0.stdin.as_ref().unwrap(), "{script}").unwrap();
        let mut answer = String::new();
        BufReader::new(psql.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        assert_eq!(answer, "held\n", "{statement}");
        psql
    }

    /// Holds one of the server's locks in Postgres, until the result is dropped.
    pub fn hold_lock(&self, lock: Lock) -> Process {
        self.hold(&format!("SELECT pg_advisory_xact_lock({})", 0x736e_6f77_0000_0000 + lock as i64))
    }

    /// The number of rows in `table`, which may be followed by a `WHERE` clause.
    pub fn count(&self, table: &str) -> u64 {
        self.sql(&format!("SELECT count(*) FROM {table}")).parse().unwrap()
    }

    /// Processes that start from now on take their time from this clock, and follow a later call.
    pub fn set_clock(&mut self, time: &str) {
        clock::set(self.folder.path(), time);
        self.env.extend(clock::variables(self.folder.path()));
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.command_of(&self.binary);
        command.args(args);
        command
    }

    fn command_of(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env_clear().stdin(Stdio::null());
        command.env("DATABASE_URL", &self.database_url).envs(self.env.clone());
        command.envs(self.redis_url.iter().map(|url| ("REDIS_URL", url)));
        command
    }

    /// The stdout of a command that has to succeed.
    pub fn run(&self, args: &[&str]) -> String {
        output_of(&mut self.command(args))
    }

    /// The stderr of a command that has to fail.
    pub fn refuse(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
        assert!(!output.status.success(), "{args:?} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Output {
        let mut command = self.command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    /// Adds a user, who is an admin if named so, and returns a token of theirs.
    pub fn user(&self, name: &str) -> String {
        let mut args = vec!["user", "add", name];
        args.extend(name.starts_with("admin").then_some("--admin"));
        let added = self.feed(&args, PASSWORD.as_bytes());
        assert!(added.status.success(), "{added:?}");
        self.run(&["token", "create", name])
    }

    /// Adds a team, with users in their roles.
    pub fn team(&self, name: &str, members: &[(&str, &str)]) {
        self.run(&["team", "add", name]);
        for (user, role) in members {
            self.run(&["team", "member", name, user, "--role", role]);
        }
    }

    /// One more token for a user. `limits` are options of `token create`.
    pub fn token(&self, user: &str, limits: &[&str]) -> String {
        self.run(&[&["token", "create", user], limits].concat())
    }

    /// A server on a free port, with no limit on anonymous links unless `args` set one.
    pub fn start(&self, args: &[&str]) -> Node {
        self.serve(self.command(args))
    }

    /// The same under `limits`, which are options of `prlimit`. Past a limit on file size a write
    /// fails, as on a full disk.
    pub fn start_under(&self, limits: &[&str]) -> Node {
        let mut command = self.command_of(Path::new("/usr/bin/env"));
        command.args(["--ignore-signal=XFSZ", "prlimit"]).args(limits).arg(&self.binary);
        self.serve(command)
    }

    fn serve(&self, mut command: Command) -> Node {
        let log = self.path(&format!("{:x}.log", rand::random::<u32>()));
        command.env("SNOWLINK_LISTEN", "127.0.0.1:0").env("SNOWLINK_ANONYMOUS_RATE", "0");
        Node::spawn(command, &log)
    }
}

/// The one that cargo has just built, unless `NEW_SNOWLINK` names another.
pub fn todays_binary() -> PathBuf {
    binary_in("NEW_SNOWLINK").unwrap_or_else(|| env!("CARGO_BIN_EXE_snowlink").into())
}

pub fn old_binary() -> Option<PathBuf> {
    binary_in("OLD_SNOWLINK")
}

/// The path is made absolute, since each deployment runs in a folder of its own.
fn binary_in(variable: &str) -> Option<PathBuf> {
    let path = std::env::var(variable).ok().filter(|path| !path.is_empty())?;
    let binary = std::fs::canonicalize(&path);
    Some(binary.unwrap_or_else(|error| panic!("{variable}={path}: {error}")))
}

fn query_sqlite(file: &Path, statement: &str) -> String {
    let mut connection = SqliteConnection::establish(file.to_str().unwrap()).unwrap();
    connection.batch_execute("PRAGMA busy_timeout = 5000").unwrap();
    let rows = diesel::dsl::sql::<Text>(statement).load::<String>(&mut connection);
    rows.unwrap_or_else(|error| panic!("{statement}: {error}")).join("\n")
}

fn psql(url: &str, statement: &str) -> String {
    output_of(Command::new("psql").args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement, url]))
}

/// A running server. It derefs to an anonymous client.
pub struct Node {
    process: Process,
    client: Client,
    log: PathBuf,
    /// The path and query of the first-admin link, if one was printed.
    pub setup_path: Option<String>,
}

impl Node {
    pub fn spawn(mut command: Command, log: &Path) -> Self {
        command.stdout(Stdio::piped()).stderr(std::fs::File::create(log).unwrap());
        let mut process = Process::spawn(&mut command);
        let mut stdout = BufReader::new(process.0.stdout.take().unwrap());
        let mut line = String::new();
        stdout.read_line(&mut line).unwrap();
        let Some(url) = line.trim().strip_prefix("Snowlink is listening on ") else {
            panic!("the server did not start: {}", std::fs::read_to_string(log).unwrap());
        };
        // Both lines come in one write.
        let rest = String::from_utf8_lossy(stdout.buffer());
        let setup_path = rest.find("/-/setup").map(|start| rest[start..].trim().to_owned());
        Self { client: Client::new(url), process, log: log.into(), setup_path }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn pid(&self) -> String {
        self.process.pid().to_string()
    }

    /// `limit` is an option of `prlimit`.
    pub fn set_limit(&self, limit: &str) {
        output_of(Command::new("prlimit").args([limit, "--pid", &self.pid()]));
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    pub fn end(&mut self, signal: Signal) -> ExitStatus {
        self.process.end(signal)
    }

    pub fn resident_kib(&self) -> u64 {
        self.process.memory_kib("VmRSS").unwrap()
    }

    /// What a limit on its data counts.
    pub fn data_kib(&self) -> u64 {
        self.process.memory_kib("VmData").unwrap()
    }

    pub fn peak_kib(&self) -> u64 {
        self.process.memory_kib("VmHWM").unwrap()
    }
}

impl std::ops::Deref for Node {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = std::fs::read_to_string(&self.log).unwrap_or_default();
            eprintln!("--- log of {} ---\n{log}", self.client.url);
        }
    }
}
