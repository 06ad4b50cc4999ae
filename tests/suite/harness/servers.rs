//! Redis and Postgres servers of a test's own, which it may stop and start again.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;
use nix::unistd::{User, chown, geteuid};
use tempfile::TempDir;

use super::process::{Process, free_port, output_of, wait_for_port, wait_until};

/// The variables that make a process take its time from `file`.
pub fn fake_clock(file: &Path) -> Vec<(String, String)> {
    let library =
        output_of(Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]));
    let variables = [
        ("LD_PRELOAD", library.as_str()),
        ("FAKETIME_TIMESTAMP_FILE", file.to_str().unwrap()),
        ("FAKETIME_NO_CACHE", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ("TZ", "UTC"),
    ];
    variables.map(|(name, value)| (name.into(), value.into())).into()
}

pub struct RedisServer {
    process: Option<Process>,
    folder: TempDir,
    pub port: u16,
}

impl RedisServer {
    pub fn started() -> Self {
        let mut server =
            Self { process: None, folder: tempfile::tempdir().unwrap(), port: free_port() };
        server.start();
        server
    }

    /// On the same port as before, with the last snapshot if one was saved.
    pub fn start(&mut self) {
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &self.port.to_string()]);
        self.process =
            Some(Process::spawn(command.current_dir(&self.folder).stdout(Stdio::null())));
        wait_for_port(self.port);
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn cli(&self, args: &[&str]) -> String {
        output_of(Command::new("redis-cli").args(["-p", &self.port.to_string()]).args(args))
    }

    /// How often Redis has run `command`, by its own statistics.
    pub fn calls(&self, command: &str) -> u64 {
        let (stats, start) =
            (self.cli(&["info", "commandstats"]), format!("cmdstat_{command}:calls="));
        let calls = stats.lines().find_map(|line| line.strip_prefix(&start)?.split(',').next());
        calls.map_or(0, |calls| calls.parse().unwrap())
    }
}

pub struct PostgresServer {
    process: Option<Process>,
    folder: TempDir,
    port: u16,
}

impl PostgresServer {
    pub fn started() -> Self {
        let mut server =
            Self { process: None, folder: tempfile::tempdir().unwrap(), port: free_port() };
        if let Some(user) = stand_in() {
            chown(server.folder.path(), Some(user.uid), Some(user.gid)).unwrap();
        }
        let options = [
            "-D",
            "data",
            "-U",
            "snowlink",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ];
        output_of(server.command("initdb").args(options));
        server.start();
        server
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        if let Some(user) = stand_in() {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command.current_dir(&self.folder);
        command
    }

    pub fn start(&mut self) {
        let mut command = self.command("postgres");
        command.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        self.process = Some(Process::spawn(command.stderr(Stdio::null())));
        let url = format!("{}/postgres", self.url());
        wait_until("Postgres", || {
            Command::new("pg_isready").args(["-q", "-d", &url]).status().unwrap().success()
        });
    }

    /// As in a crash: no checkpoint, and every connection cut.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.end(Signal::SIGQUIT);
        }
    }

    pub fn url(&self) -> String {
        format!("postgres://snowlink@127.0.0.1:{}", self.port)
    }
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Postgres refuses to run as root.
fn stand_in() -> Option<User> {
    geteuid().is_root().then(|| User::from_name("nobody").unwrap().unwrap())
}
