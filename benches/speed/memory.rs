//! Resident memory: of an idle server, of a full cache, and through ten minutes of mixed work.

use std::time::{Duration, Instant};

use crate::data;
use crate::harness::{Client, Node, json, sleep};
use crate::rounds::median;
use crate::site::{Servers, Site};
use crate::work::Work;
use crate::wrk;

const IDLE_SECONDS: u64 = 10;
/// More than the cache holds.
const LINKS_TO_CACHE: u32 = 600_000;
const FILLING_SECONDS: u32 = 40;
const DEFAULT_CACHE_MIB: u32 = 64;
const MIXED_LINKS: u32 = 100_000;
const MIXED_MINUTES: usize = 10;
/// Each with its seconds. They follow each other, round and round.
const MIXED_LOAD: [(Work, u32); 3] =
    [(Work::Visit(MIXED_LINKS), 8), (Work::Create, 1), (Work::Unknown, 1)];

fn megabytes(kib: u64) -> f64 {
    kib as f64 * 1024.0 / 1e6
}

pub async fn measure_cache(servers: &Servers, store: &'static str) {
    let site = servers.site(store);
    data::import(&site, &data::links_file(&site, LINKS_TO_CACHE, data::long_url));
    let idle = {
        let node = site.settled();
        sleep(IDLE_SECONDS * 1000).await;
        megabytes(node.resident_kib())
    };
    // Buffers and the database's own caches grow alike in both, and are no part of the links' memory.
    let tiny = fill_cache(&site, 1).await;
    let full = fill_cache(&site, DEFAULT_CACHE_MIB).await;
    let links_a_kib = (full.links - tiny.links) / (full.resident_kib - tiny.resident_kib) as f64;
    let in_64_mib = links_a_kib * 64.0 * 1024.0;

    println!("\n| | Idle, MB | With a full cache, MB | Its links | Links in 64 MiB |");
    println!("|---|--:|--:|--:|--:|");
    let loaded = megabytes(full.resident_kib);
    println!("| {store} | {idle:.1} | {loaded:.1} | {:.0} | {in_64_mib:.0} |", full.links);
}

struct FilledCache {
    links: f64,
    resident_kib: u64,
}

async fn fill_cache(site: &Site, mebibytes: u32) -> FilledCache {
    let node = site.deployment.start(&["--memory-cache", &mebibytes.to_string()]);
    let keys = data::keys_file(site.deployment.folder.path(), LINKS_TO_CACHE);
    let run = wrk::run(&node.url, FILLING_SECONDS, &["head", keys.to_str().unwrap(), "0"]);
    assert_eq!(run.refused, 0.0);
    let resident_kib = node.resident_kib();
    let admin = node.token(&site.token);
    let bytes = admin.metric("memory_cache_bytes").await;
    assert!(bytes > 0.99 * f64::from(mebibytes << 20), "the cache is not full");
    FilledCache { links: admin.metric("memory_cache_links").await, resident_kib }
}

pub async fn measure_mixed(servers: &Servers, store: &'static str) {
    let site = servers.site(store);
    data::import_links(&site, MIXED_LINKS);
    let node = site.settled();
    let start = Instant::now();
    let end = start + Duration::from_mins(MIXED_MINUTES as u64);
    let load = start_load(&site, &node, end);

    let mut samples = vec![Vec::new(); MIXED_MINUTES];
    let mut logins = 0;
    while let Some(minute) =
        samples.get_mut(usize::try_from(start.elapsed().as_secs() / 60).unwrap())
    {
        use_dashboard(&node.token(&site.token), logins).await;
        logins += 1;
        minute.push(megabytes(node.resident_kib()));
        sleep(1000).await;
    }
    let requests = load.join().unwrap();

    let minutes: Vec<_> =
        samples.into_iter().map(|minute| format!("{:.0}", median(minute))).collect();
    println!("\n| | Requests | Logins | MB in each minute | Peak MB |\n|---|--:|--:|--:|--:|");
    let peak = megabytes(node.peak_kib());
    println!("| {store} | {requests:.0} | {logins} | {} | {peak:.0} |", minutes.join(", "));
}

/// The thread gives the number of its requests.
fn start_load(site: &Site, node: &Node, end: Instant) -> std::thread::JoinHandle<f64> {
    let url = node.url.clone();
    let scripts =
        MIXED_LOAD.map(|(work, _)| work.script(site.deployment.folder.path(), &site.token));
    std::thread::spawn(move || {
        let loads = MIXED_LOAD.iter().zip(&scripts).cycle().take_while(|_| Instant::now() < end);
        loads.map(|((work, seconds), script)| work.run(&url, *seconds, script).requests).sum()
    })
}

async fn use_dashboard(admin: &Client, turn: u32) {
    let session = admin.login("admin").await;
    let key = data::key(turn);
    session.get("/-/links").await.is(200);
    session.get(&format!("/-/links?q=site{turn}")).await.is(200);
    session.get("/-/stats").await.is(200);
    admin.get(&format!("/api/v1/links/{key}/stats")).await.is(200);
    admin.patch(&key, json!({"title": format!("Edited in turn {turn}")})).await.is(200);
}
