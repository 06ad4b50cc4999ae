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
use crate::wrk::{self, CONNECTIONS};

const WORK: Work = Work::Visit(MILLION);
const ROUNDS: usize = 3;
const SECONDS: u32 = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Caches {
    /// The server has just started. Redis, if there is one, is empty.
    Cold,
    /// The server has had this load for so long that its merge of clicks hurries. Redis has every link.
    Warm,
}

impl Caches {
    fn warm_up_seconds(self) -> u32 {
        match self {
            Self::Cold => 1,
            Self::Warm => 20,
        }
    }
}

pub async fn measure(servers: &Servers, store: &'static str) {
    let nginx = Nginx::start().await;
    println!("\n| Over a million links | Thousands a second | Share of nginx | p99, ms |");
    println!("|---|--:|--:|--:|");
    for binary in binaries() {
        let site = servers.site_of(binary, store);
        data::import_links(&site, MILLION);
        for caches in [Caches::Cold, Caches::Warm] {
            if caches == Caches::Warm && store == "Postgres" {
                fill_redis(servers, &site);
            }
            let mut baseline = Vec::new();
            let mut rounds = Vec::new();
            for _ in 0..ROUNDS {
                if caches == Caches::Cold {
                    servers.redis.cli(&["flushall"]);
                }
                site.settle();
                baseline.push(nginx.round(SECONDS));
                rounds.push(one_server(&site, caches).await);
            }
            println!(
                "| {}, {caches:?} | {} | {} | {} |",
                site.name(),
                cell(&rounds, thousands_a_second),
                ratio(&rounds, &baseline, thousands_a_second),
                cell(&rounds, p99_millis),
            );
        }
    }
}

fn fill_redis(servers: &Servers, site: &Site) {
    let node = site.deployment.start(&[]);
    let keys = data::keys_file(site.deployment.folder.path(), MILLION);
    let mut done = 0.0;
    while done < f64::from(MILLION) {
        let run = wrk::run(&node.url, 5, &["head", keys.to_str().unwrap(), &done.to_string()]);
        // The last requests may have been abandoned, so they are sent again.
        done += run.requests - f64::from(CONNECTIONS);
    }
    let held: u32 = servers.redis.cli(&["dbsize"]).trim().parse().unwrap();
    assert!(held > MILLION / 100 * 99, "Redis has only {held} links");
}

/// Starts a server, loads it, checks its answers and counts, and stops it.
async fn one_server(site: &Site, caches: Caches) -> Round {
    let Site { deployment, token, .. } = site;
    let script = WORK.script(deployment.folder.path(), token);
    let stored = async || WORK.stored(&deployment.start(&[]).token(token)).await.unwrap();
    let stored_before = stored().await;

    let mut node = deployment.start(&[]);
    let warm_up = WORK.run(&node.url, caches.warm_up_seconds(), &script);
    let cpu_before = cpu_seconds(&node.pid());
    let run = WORK.run(&node.url, SECONDS, &script);
    let round = Round::new(run, cpu_seconds(&node.pid()) - cpu_before);

    let runs = [warm_up, run];
    assert_matches_sent(WORK.answered(&node.token(token)).await, &runs, "answered");
    assert!(node.end(Signal::SIGTERM).success());
    assert_matches_sent(stored().await - stored_before, &runs, "stored");
    round
}
