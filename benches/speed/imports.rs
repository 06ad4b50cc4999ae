//! Importing a million rows, beside an older Snowlink, and undoing that.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use crate::data::{self, MILLION};
use crate::harness::process::Process;
use crate::harness::{json, old_binary, sleep, todays_binary};
use crate::site::{Servers, Site, WITHOUT_CACHES};

struct Cost {
    seconds: f64,
    megabytes: u64,
}

pub async fn measure(servers: &Servers, store: &'static str) {
    println!("\n| A million rows | Seconds | Peak MB |\n|---|--:|--:|");
    // Today's build runs first and last, so that a drift of the machine favours neither.
    let (site, first) = import(servers, store, "Import", todays_binary()).await;
    let undo = run(&site, &["imports", "undo", "1"], async || {}).await;
    assert_eq!(site.deployment.count("links WHERE undone"), u64::from(MILLION));
    print_row("Undo", store, &undo);
    redirect_during_import(servers.site(store)).await;
    let Some(old) = old_binary() else { return };
    let mut older = 0.0;
    for _ in 0..2 {
        older += import(servers, store, "Older build", old.clone()).await.1.seconds;
    }
    let (_, last) = import(servers, store, "Import", todays_binary()).await;
    println!("| Today / older, {store} | {:.2} | |", (first.seconds + last.seconds) / older);
}

async fn import(
    servers: &Servers,
    store: &'static str,
    name: &str,
    binary: PathBuf,
) -> (Site, Cost) {
    let site = servers.site_of(binary, store);
    let cost = import_beside(&site, async || {}).await;
    assert_eq!(site.deployment.count("links"), u64::from(MILLION));
    print_row(name, store, &cost);
    (site, cost)
}

/// The server has no caches, so each redirect has to get past the import.
async fn redirect_during_import(site: Site) {
    let node = site.deployment.start(&WITHOUT_CACHES);
    node.create(json!({"url": "https://example.com/", "key": "probe"})).await;
    let mut slowest = 0f64;
    let visit = async || {
        let asked = Instant::now();
        node.visit("probe").await.leads_to("https://example.com/");
        slowest = slowest.max(asked.elapsed().as_secs_f64());
    };
    import_beside(&site, visit).await;
    node.visit(&data::key(MILLION - 1)).await.leads_to(&data::url(MILLION - 1));
    println!("| Slowest redirect during an import, {} | {slowest:.3} | |", site.store);
}

fn print_row(name: &str, store: &str, cost: &Cost) {
    println!("| {name}, {store} | {:.1} | {} |", cost.seconds, cost.megabytes);
}

/// Imports a million rows, and calls `meanwhile` every 20 ms.
async fn import_beside(site: &Site, meanwhile: impl AsyncFnMut()) -> Cost {
    let file = data::links_file(site, MILLION, data::url);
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
