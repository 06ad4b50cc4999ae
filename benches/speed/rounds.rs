//! Servers that take turns under load, and the figures of their rounds.

use std::process::Command;
use std::sync::LazyLock;

use crate::harness::process::output_of;
use crate::nginx::Nginx;
use crate::subject::Subject;
use crate::wrk::Run;

static TICKS_A_SECOND: LazyLock<f64> =
    LazyLock::new(|| output_of(Command::new("getconf").arg("CLK_TCK")).parse().unwrap());

#[derive(Clone, Copy)]
pub struct Schedule {
    pub rounds: usize,
    pub seconds: u32,
}

pub enum Server<'a> {
    Nginx(&'a Nginx),
    Snowlink(&'a Subject),
}

pub struct Round {
    run: Run,
    cpu_seconds: f64,
}

impl Round {
    pub fn new(run: Run, cpu_seconds: f64) -> Self {
        Self { run, cpu_seconds }
    }
}

pub type Figure = fn(&Round) -> f64;

/// The server's CPU time for each request.
pub fn micros(round: &Round) -> f64 {
    round.cpu_seconds * 1e6 / round.run.requests
}

pub fn thousands_a_second(round: &Round) -> f64 {
    round.run.per_second / 1e3
}

pub fn p99_millis(round: &Round) -> f64 {
    round.run.p99_millis
}

/// User and system time of all a process's threads, those that have ended too.
pub fn cpu_seconds(pid: &str) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    // The second field is the program's name in brackets, which may hold spaces. utime and
    // stime are fields 14 and 15.
    let (_, from_third_field) = stat.rsplit_once(") ").unwrap();
    let times = from_third_field.split(' ').skip(14 - 3).take(2);
    times.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / *TICKS_A_SECOND
}

/// The rounds of each server. The order is reversed each time, so that a machine that speeds up or
/// slows down favours none.
pub async fn alternate(servers: &[Server<'_>], schedule: Schedule) -> Vec<Vec<Round>> {
    let mut rounds: Vec<_> = servers.iter().map(|_| Vec::new()).collect();
    let mut order: Vec<_> = (0..servers.len()).collect();
    for number in 1..=schedule.rounds {
        for &index in &order {
            let (name, round) = match servers[index] {
                Server::Nginx(nginx) => ("nginx", nginx.round(schedule.seconds)),
                Server::Snowlink(subject) => {
                    (subject.name.as_str(), subject.round(schedule.seconds).await)
                }
            };
            eprintln!("round {number}, {name}: {:.2} µs", micros(&round));
            rounds[index].push(round);
        }
        order.reverse();
    }
    rounds
}

/// A figure of `rounds`, the same of `others`, and their ratio.
pub fn row(name: &str, rounds: &[Round], others: Option<&Vec<Round>>, figure: Figure) -> String {
    let own = cell(rounds, figure);
    match others {
        Some(others) => {
            format!(
                "| {name} | {own} | {} | {} |",
                cell(others, figure),
                ratio(rounds, others, figure)
            )
        }
        None => format!("| {name} | {own} | | |"),
    }
}

pub fn cell(rounds: &[Round], figure: Figure) -> String {
    quartiles(rounds.iter().map(figure).collect())
}

/// It is taken within each round.
pub fn ratio(rounds: &[Round], others: &[Round], figure: Figure) -> String {
    quartiles(rounds.iter().zip(others).map(|(own, other)| figure(own) / figure(other)).collect())
}

fn quartiles(mut values: Vec<f64>) -> String {
    values.sort_by(f64::total_cmp);
    let [first, median, third] = [1, 2, 3].map(|quarter| values[values.len() * quarter / 4]);
    format!("{median:.2} ({first:.2} to {third:.2})")
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
