//! Calls for IDs, by each scheme.

use crate::rounds::{Schedule, Server, alternate, median, p99_millis, thousands_a_second};
use crate::site::Servers;
use crate::subject::Subject;
use crate::work::{IDS_A_CALL, Work};

const SCHEDULE: Schedule = Schedule { rounds: 3, seconds: 5 };

pub async fn measure(servers: &Servers, store: &'static str) {
    let mut schemes = vec!["snowflake64", "segment"];
    // It needs Redis.
    schemes.extend((store == "Postgres").then_some("daily"));
    let mut subjects = Vec::new();
    for scheme in schemes {
        let site = servers.site(store);
        subjects.push(Subject::start(scheme.into(), site, Work::Ids(scheme), &[]).await);
    }
    let servers: Vec<_> = subjects.iter().map(Server::Snowlink).collect();
    let rounds = alternate(&servers, SCHEDULE).await;
    println!("\n| Scheme, {store} | Calls a second | IDs a second | p99, ms |\n|---|--:|--:|--:|");
    for (subject, rounds) in subjects.iter().zip(rounds) {
        let calls = median(rounds.iter().map(thousands_a_second).collect()) * 1e3;
        let ids = calls * f64::from(IDS_A_CALL);
        let p99 = median(rounds.iter().map(p99_millis).collect());
        println!("| {} | {calls:.0} | {ids:.0} | {p99:.1} |", subject.name);
    }
}
