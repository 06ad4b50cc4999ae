//! The headline: the server's CPU time for each redirect, beside nginx's.
//!
//! Unlike a rate, it leaves out what the load generator and the databases take of the same cores.

use crate::nginx::Nginx;
use crate::rounds::{
    Round, Schedule, Server, alternate, cell, micros, p99_millis, ratio, thousands_a_second,
};
use crate::site::{Servers, Site, WITHOUT_MEMORY, binaries};
use crate::subject::Subject;
use crate::work::{FEW_LINKS, Work};

/// Each round ends with a merge of clicks for every link, which would outweigh a short one.
const CACHED: Schedule = Schedule { rounds: 7, seconds: 10 };
const UNCACHED: Schedule = Schedule { rounds: 3, seconds: 5 };

pub async fn measure(servers: &Servers, store: &'static str) {
    let nginx = Nginx::start().await;
    let visit = Work::Visit(FEW_LINKS);
    let start = async |what: &str, site: Site, work, args: &[&str]| {
        Subject::start(format!("{what}, {}", site.name()), site, work, args).await
    };

    let mut cached = Vec::new();
    for binary in binaries() {
        cached.push(start("From memory", servers.site_of(binary, store), visit, &[]).await);
    }
    compare(&nginx, cached, CACHED).await;

    let uncached = match store {
        "SQLite" => start("Unknown keys", servers.site(store), Work::Unknown, &[]).await,
        _ => start("From Redis", servers.site(store), visit, &WITHOUT_MEMORY).await,
    };
    compare(&nginx, vec![uncached], UNCACHED).await;
}

async fn compare(nginx: &Nginx, subjects: Vec<Subject>, schedule: Schedule) {
    let mut servers = vec![Server::Nginx(nginx)];
    servers.extend(subjects.iter().map(Server::Snowlink));
    let rounds = alternate(&servers, schedule).await;
    let print_row = |name: &str, own: &[Round]| {
        println!(
            "| {name} | {} | {} | {} | {} |",
            cell(own, micros),
            ratio(own, &rounds[0], micros),
            cell(own, thousands_a_second),
            cell(own, p99_millis),
        );
    };
    println!("\n| Redirects | CPU time, µs | To nginx's | Thousands a second | p99, ms |");
    println!("|---|--:|--:|--:|--:|");
    print_row("nginx", &rounds[0]);
    for (subject, own) in subjects.iter().zip(&rounds[1..]) {
        print_row(&subject.name, own);
    }
}
