//! The server's CPU time for a link with rules, beside that for a plain one.

use crate::rounds::{Schedule, Server, alternate, micros, row};
use crate::site::Servers;
use crate::subject::Subject;
use crate::work::{Decider, FEW_LINKS, Work};

const SCHEDULE: Schedule = Schedule { rounds: 25, seconds: 2 };
const BEHIND_A_PROXY: [&str; 4] = ["--trusted-proxies", "127.0.0.1", "--country-header", "Country"];

pub async fn measure(servers: &Servers, store: &'static str) {
    let start = async |label, decider| {
        let work = Work::Browse { links: FEW_LINKS, decider };
        Subject::start(format!("{label}, {store}"), servers.site(store), work, &BEHIND_A_PROXY)
            .await
    };
    let subjects = [
        start("The split decides", Decider::Split).await,
        start("Plain", Decider::Nothing).await,
        start("The fifth rule decides", Decider::FifthRule).await,
    ];
    let rounds = alternate(&subjects.each_ref().map(Server::Snowlink), SCHEDULE).await;
    println!("\n| CPU time a redirect, µs | With rules | Plain | Ratio |\n|---|--:|--:|--:|");
    for with_rules in [0, 2] {
        println!("{}", row(&subjects[with_rules].name, &rounds[with_rules], rounds.get(1), micros));
    }
}
