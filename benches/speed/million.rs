//! Redirects over more links than memory holds, as a share of nginx's rate.
//!
//! These leave clicks that take minutes to merge. So each round has a server of its own, which is
//! gone before nginx has its turn.

use nix::sys::signal::Signal;

use crate::data::{self, MILLION};
use crate::nginx::Nginx;
use crate::rounds::{Round, cell, cpu_seconds, p99_millis, ratio, thousands_a_second};
use crate::site::{Servers, Site, binaries};
use crate::work::{Work, assert_matches_sent};

const WORK: Work = Work::Visit(MILLION);
const ROUNDS: usize = 3;
const SECONDS: u32 = 5;
/// The seconds of load before each measurement of a round. By the second one the memory cache is
/// full, and the merge of clicks is late and works as hard as it may.
const WARM_UPS: [(&str, u32); 2] = [("just started", 1), ("after 20 s", 14)];

pub async fn measure(servers: &Servers, store: &'static str) {
    let nginx = Nginx::start().await;
    println!(
        "\n| Redirects over a million links | Thousands a second | Share of nginx | p99, ms |"
    );
    println!("|---|--:|--:|--:|");
    for binary in binaries() {
        let site = servers.site_of(binary, store);
        data::import_links(&site, MILLION);
        site.settle();
        let mut baseline = Vec::new();
        let mut measured = WARM_UPS.map(|_| Vec::new());
        for _ in 0..ROUNDS {
            baseline.push(nginx.round(SECONDS));
            for (rounds, round) in measured.iter_mut().zip(one_server(&site).await) {
                rounds.push(round);
            }
        }
        for ((when, _), rounds) in WARM_UPS.iter().zip(&measured) {
            println!(
                "| {}, {when} | {} | {} | {} |",
                site.name(),
                cell(rounds, thousands_a_second),
                ratio(rounds, &baseline, thousands_a_second),
                cell(rounds, p99_millis),
            );
        }
    }
}

/// Starts a server, loads it, checks its answers and counts, and stops it.
async fn one_server(site: &Site) -> [Round; 2] {
    let Site { deployment, token, .. } = site;
    let script = WORK.script(deployment.folder.path(), token);
    let stored = async || WORK.stored(&deployment.start(&[]).token(token)).await.unwrap();
    let stored_before = stored().await;

    let mut node = deployment.start(&[]);
    let mut runs = Vec::new();
    let rounds = WARM_UPS.map(|(_, warm_up)| {
        runs.push(WORK.run(&node.url, warm_up, &script));
        let cpu_before = cpu_seconds(&node.pid());
        let run = WORK.run(&node.url, SECONDS, &script);
        runs.push(run);
        Round::new(run, cpu_seconds(&node.pid()) - cpu_before)
    });

    assert_matches_sent(WORK.answered(&node.token(token)).await, &runs, "answered");
    assert!(node.end(Signal::SIGTERM).success());
    assert_matches_sent(stored().await - stored_before, &runs, "stored");
    rounds
}
