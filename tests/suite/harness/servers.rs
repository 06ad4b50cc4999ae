//! Redis and Postgres servers of a test's own, which it may stop and start again.

mod certificates;
mod pgbouncer;
mod proxy;
mod topology;

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, chown, geteuid};
use tempfile::TempDir;

pub use self::certificates::Certificates;
pub use self::pgbouncer::PgBouncer;
pub use self::proxy::Proxy;
pub use self::topology::{Cluster, Sentinels, cluster_over_tls, sentinel_over_tls};
use super::clock;
use super::process::{Process, free_port, output_of, wait_for_port, wait_until};

pub struct RedisServer {
    process: Option<Process>,
    folder: TempDir,
    pub port: u16,
    options: Vec<String>,
    env: Vec<(String, String)>,
}

impl RedisServer {
    pub fn started() -> Self {
        Self::with("")
    }

    /// `options` are those of `redis-server`, apart by spaces.
    pub fn with(options: &str) -> Self {
        let mut server = Self::stopped();
        server.options = options.split_whitespace().map(Into::into).collect();
        server.start();
        server
    }

    pub fn stopped() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("redis.conf"), "").unwrap();
        Self { process: None, folder, port: free_port(), options: Vec::new(), env: Vec::new() }
    }

    /// With a clock that starts at `time`, in UTC, and follows `set_clock`.
    pub fn at(time: &str) -> Self {
        let mut server = Self::stopped();
        server.set_clock(time);
        server.env = clock::variables(server.folder.path());
        // libfaketime and jemalloc each need the other to start, so libc's allocator goes first.
        server.env[0].1 += ":libc.so.6";
        server.start();
        server
    }

    pub fn set_clock(&self, time: &str) {
        clock::set(self.folder.path(), &format!("@{time}"));
    }

    /// On the same port as before, with the last snapshot if one was saved.
    pub fn start(&mut self) {
        let mut command = Command::new("redis-server");
        command.args(["redis.conf", "--bind", "127.0.0.1", "--port", &self.port.to_string()]);
        if !self.options.iter().any(|option| option == "--sentinel") {
            command.args(["--save", ""]);
        }
        command.args(&self.options).envs(self.env.clone());
        self.process =
            Some(Process::spawn(command.current_dir(&self.folder).stdout(Stdio::null())));
        wait_for_port(self.port);
    }

    pub fn freeze(&self) {
        self.process.as_ref().unwrap().signal(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.process.as_ref().unwrap().signal(Signal::SIGCONT);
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
    pub port: u16,
}

impl PostgresServer {
    pub fn started() -> Self {
        let mut server = Self::without_data();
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
        server.append("postgresql.conf", "unix_socket_directories = ''");
        server.start();
        server
    }

    /// A read-only replica that follows this server.
    pub fn standby(&self) -> Self {
        let mut standby = Self::without_data();
        let options = ["-D", "data", "-R", "--checkpoint=fast", "--no-sync", "-d", &self.url()];
        output_of(standby.command("pg_basebackup").args(options));
        standby.start();
        standby
    }

    fn without_data() -> Self {
        Self { process: None, folder: unprivileged_folder(), port: free_port() }
    }

    fn command(&self, program: &str) -> Command {
        unprivileged_command(program, &self.folder)
    }

    pub fn start(&mut self) {
        let mut command = self.command("postgres");
        command.args(["-D", "data", "-h", "127.0.0.1", "-p", &self.port.to_string()]);
        self.process = Some(Process::spawn(command.stderr(Stdio::null())));
        let url = format!("{}/postgres", self.url());
        wait_until("Postgres", || {
            Command::new("pg_isready").args(["-q", "-d", &url]).status().unwrap().success()
        });
    }

    fn append(&self, file: &str, lines: &str) {
        let path = self.folder.path().join("data").join(file);
        writeln!(File::options().append(true).open(path).unwrap(), "{lines}").unwrap();
    }

    /// Restarts it with more lines in `postgresql.conf`, and with `rules` as its `pg_hba.conf`.
    pub fn reconfigure(&mut self, settings: &str, rules: &str) {
        self.kill();
        self.append("postgresql.conf", settings);
        std::fs::write(self.folder.path().join("data/pg_hba.conf"), rules).unwrap();
        self.start();
    }

    /// Restarts it with TLS up to `version`, and refusing connections without.
    pub fn require_tls(&mut self, certificates: &Certificates, version: &str) {
        let data = self.folder.path().join("data");
        for name in ["server.crt", "server.key"] {
            std::fs::copy(certificates.path(name), data.join(name)).unwrap();
            if let Some(user) = stand_in() {
                chown(&data.join(name), Some(user.uid), Some(user.gid)).unwrap();
            }
        }
        let settings = format!("ssl = on\nssl_max_protocol_version = '{version}'");
        self.reconfigure(&settings, "hostssl all all 127.0.0.1/32 trust");
    }

    /// Connections stay open, and nothing answers on them.
    pub fn freeze(&self) {
        self.signal_all(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.signal_all(Signal::SIGCONT);
    }

    /// Each child leads a process group of its own, so they are found by their parent.
    fn signal_all(&self, signal: Signal) {
        let Some(process) = &self.process else { return };
        let children = || {
            let pids = std::fs::read_dir("/proc").unwrap().flatten();
            let pids = pids.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok());
            let parent = format!("\nPPid:\t{}\n", process.pid());
            let status = |pid| std::fs::read_to_string(format!("/proc/{pid}/status"));
            pids.filter(|&pid| status(pid).is_ok_and(|text| text.contains(&parent))).collect()
        };
        process.signal(signal);
        let children: Vec<i32> = children();
        for child in children {
            // It may have ended since.
            let _ = kill(Pid::from_raw(child), signal);
        }
    }

    /// As in a crash: no checkpoint, and every connection cut.
    pub fn kill(&mut self) {
        self.thaw();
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

fn unprivileged_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    if let Some(user) = stand_in() {
        chown(folder.path(), Some(user.uid), Some(user.gid)).unwrap();
    }
    folder
}

fn unprivileged_command(program: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(program);
    if let Some(user) = stand_in() {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command.current_dir(folder);
    command
}

/// Postgres and PgBouncer refuse to run as root.
fn stand_in() -> Option<User> {
    geteuid().is_root().then(|| User::from_name("nobody").unwrap().unwrap())
}
