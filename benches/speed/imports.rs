//! Importing a million rows, beside an older Snowlink, and undoing that.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use crate::harness::process::Process;
use crate::harness::{old_binary, sleep, todays_binary};
use crate::scale::LINKS;
use crate::{Servers, Site, data};

pub struct Cost {
    pub seconds: f64,
    pub megabytes: u64,
}

pub async fn measure(servers: &Servers, stores: &[&'static str]) {
    println!("\n| A million rows | Seconds | Peak MB |\n|---|--:|--:|");
    for &store in stores {
        // Today's build runs first and last, so that a drift of the machine favours neither.
        let (site, first) = import(servers, store, "Import", todays_binary()).await;
        let undo = run(&site, &["imports", "undo", "1"], async || {}).await;
        assert_eq!(site.deployment.count("links WHERE undone"), u64::from(LINKS));
        print_row("Undo", store, &undo);
        let Some(old) = old_binary() else { continue };
        let mut older = 0.0;
        for _ in 0..2 {
            older += import(servers, store, "Older build", old.clone()).await.1.seconds;
        }
        let (_, last) = import(servers, store, "Import", todays_binary()).await;
        println!("| Today / older, {store} | {:.2} | |", (first.seconds + last.seconds) / older);
    }
}

async fn import(
    servers: &Servers,
    store: &'static str,
    name: &str,
    binary: PathBuf,
) -> (Site, Cost) {
    let site = servers.site_of(binary, store);
    let cost = import_beside(&site, async || {}).await;
    assert_eq!(site.deployment.count("links"), u64::from(LINKS));
    print_row(name, store, &cost);
    (site, cost)
}

fn print_row(name: &str, store: &str, cost: &Cost) {
    println!("| {name}, {store} | {:.1} | {} |", cost.seconds, cost.megabytes);
}

/// Imports a million rows, and calls `meanwhile` every 20 ms.
pub async fn import_beside(site: &Site, meanwhile: impl AsyncFnMut()) -> Cost {
    let file = data::links_file(site, LINKS);
    run(site, &["import", file.to_str().unwrap(), "--owner", "admin"], meanwhile).await
}

async fn run(site: &Site, args: &[&str], mut meanwhile: impl AsyncFnMut()) -> Cost {
    // What an earlier run left to write would slow this one.
    if site.store == "Postgres" {
        site.deployment.sql("CHECKPOINT");
    }
    let start = Instant::now();
    let mut command = site.deployment.command(args);
    let mut process = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));
    let mut peak_kib = 0;
    loop {
        peak_kib = process.memory_kib("VmHWM").unwrap_or(peak_kib);
        if let Some(status) = process.0.try_wait().unwrap() {
            assert!(status.success());
            let seconds = start.elapsed().as_secs_f64();
            return Cost { seconds, megabytes: peak_kib * 1024 / 1_000_000 };
        }
        meanwhile().await;
        sleep(20).await;
    }
}
