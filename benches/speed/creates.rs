//! Durable creates, beside those of an older binary.

use crate::rounds::{
    Figure, Schedule, Server, alternate, micros, p99_millis, row, thousands_a_second,
};
use crate::site::{Servers, binaries};
use crate::subject::Subject;
use crate::work::Work;

/// A shorter round could miss the database's chores, which decide the p99.
const SCHEDULE: Schedule = Schedule { rounds: 11, seconds: 4 };
const FIGURES: [(&str, Figure); 3] =
    [("thousands a second", thousands_a_second), ("p99, ms", p99_millis), ("CPU time, µs", micros)];

pub async fn measure(servers: &Servers, store: &'static str) {
    let mut subjects = Vec::new();
    for binary in binaries() {
        let site = servers.site_of(binary, store);
        subjects.push(Subject::start(site.name(), site, Work::Create, &[]).await);
    }
    let servers: Vec<_> = subjects.iter().map(Server::Snowlink).collect();
    let rounds = alternate(&servers, SCHEDULE).await;
    println!("\n| Creates | Today | Older binary | Ratio |\n|---|--:|--:|--:|");
    for (name, figure) in FIGURES {
        println!("{}", row(&format!("{store}, {name}"), &rounds[0], rounds.get(1), figure));
    }
}
