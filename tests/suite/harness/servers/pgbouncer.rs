//! PgBouncer in front of a test's own Postgres.

use std::process::Stdio;

use nix::sys::signal::Signal;
use tempfile::TempDir;

use super::{
    PostgresServer, Process, free_port, unprivileged_command, unprivileged_folder, wait_for_port,
};

pub struct PgBouncer {
    process: Process,
    _folder: TempDir,
    pub port: u16,
}

impl PgBouncer {
    /// `settings` are lines of its `[pgbouncer]` section.
    pub fn to(postgres: &PostgresServer, settings: &str) -> Self {
        let folder = unprivileged_folder();
        let port = free_port();
        let config = format!(
            "[databases]\n* = host=127.0.0.1 port={} user=snowlink\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\n{settings}\n",
            postgres.port
        );
        std::fs::write(folder.path().join("pgbouncer.ini"), config).unwrap();
        let mut command = unprivileged_command("pgbouncer", &folder);
        let process = Process::spawn(command.arg("pgbouncer.ini").stderr(Stdio::null()));
        wait_for_port(port);
        Self { process, _folder: folder, port }
    }

    /// Connections are still accepted, and nothing answers on them.
    pub fn freeze(&self) {
        self.process.signal(Signal::SIGSTOP);
    }

    pub fn url(&self) -> String {
        format!("postgres://snowlink@127.0.0.1:{}", self.port)
    }
}
