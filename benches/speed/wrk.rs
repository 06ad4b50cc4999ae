//! The load generator, and the baseline that it is also aimed at.

use std::path::Path;
use std::process::Command;

use nix::sys::signal::Signal;

use crate::data;
use crate::harness::process::{Process, free_port, output_of, wait_for_port};

pub const CONNECTIONS: u32 = 64;

#[derive(Debug, Clone, Copy)]
pub struct Run {
    pub requests: f64,
    pub per_second: f64,
    pub p99_millis: f64,
    /// Answers with a status of 400 or more.
    pub refused: f64,
}

/// `script` holds the arguments of load.lua.
pub fn run(url: &str, seconds: u32, script: &[&str]) -> Run {
    let output = output_of(
        Command::new("wrk")
            .args(["-t1", &format!("-c{CONNECTIONS}"), &format!("-d{seconds}s"), "--timeout", "5s"])
            .args(["-s", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/load.lua"), url, "--"])
            .args(script),
    );
    let line = output.lines().find_map(|line| line.strip_prefix("result ")).unwrap();
    let numbers: Vec<f64> = line.split(' ').map(|number| number.parse().unwrap()).collect();
    let [requests, micros, p99_micros, refused, broken] = numbers[..] else { panic!("{output}") };
    assert_eq!(broken, 0.0, "{output}");
    Run { requests, per_second: requests / micros * 1e6, p99_millis: p99_micros / 1e3, refused }
}

/// nginx with two workers and no access log, answering 301 from a static map.
pub struct Nginx {
    process: Process,
    pub url: String,
}

impl Nginx {
    pub fn start(folder: &Path, links: u32) -> Self {
        let port = free_port();
        let map: String =
            (0..links).map(|n| format!("/{} {};\n", data::key(n), data::url(n))).collect();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path .;"));
        let config = format!(
            "daemon off; worker_processes 2; pid nginx.pid; events {{}}
             http {{
                 access_log off; keepalive_requests 1000000000; {}
                 map_hash_max_size 262144; map_hash_bucket_size 128;
                 map $uri $target {{ {map} }}
                 server {{
                     listen 127.0.0.1:{port} reuseport;
                     if ($target) {{ return 301 $target; }}
                     return 404;
                 }}
             }}",
            temporary.concat()
        );
        std::fs::write(folder.join("nginx.conf"), config).unwrap();
        let process = Process::spawn(
            Command::new("nginx").args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder),
        );
        wait_for_port(port);
        Self { process, url: format!("http://127.0.0.1:{port}") }
    }
}

impl Drop for Nginx {
    /// Killing it outright would leave its workers running.
    fn drop(&mut self) {
        self.process.end(Signal::SIGTERM);
    }
}
