//! The load generator.

use std::process::Command;

use crate::harness::process::output_of;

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
