//! A million links: importing them, and listing and searching them.

use std::time::Instant;

use crate::harness::{Client, json};
use crate::imports::{Cost, import_beside};
use crate::{Site, data, median};

pub const LINKS: u32 = 1_000_000;
const TRIES: usize = 9;

/// Returns the site with the million links.
pub async fn measure(small: Site, large: Site) -> Site {
    println!("\n| {} | At 100,000 links | At a million |\n|---|--:|--:|", large.store);
    data::import_links(&small, LINKS / 10);
    timed_import(&large).await;
    let (at_small, at_large) = (lists(&small).await, lists(&large).await);
    for ((name, small), (_, large)) in at_small.into_iter().zip(at_large) {
        println!("| {name} | {small:.1} ms | {large:.1} ms |");
    }
    large
}

/// Postgres gets the statistics that its autovacuum would gather within a minute or two.
pub fn settled(site: &Site) -> crate::harness::Node {
    if site.store == "Postgres" {
        site.deployment.sql("VACUUM ANALYZE");
    }
    site.deployment.start(&[])
}

/// Imports by the command line, beside a server that has to keep redirecting from SQL.
async fn timed_import(site: &Site) {
    let node = site.deployment.start(&["--memory-cache", "0", "--redis-url", ""]);
    node.create(json!({"url": "https://example.com/", "key": "probe"})).await;

    let mut slowest = 0f64;
    let visit = async || {
        let asked = Instant::now();
        node.visit("probe").await.leads_to("https://example.com/");
        slowest = slowest.max(asked.elapsed().as_secs_f64() * 1e3);
    };
    let Cost { seconds, megabytes } = import_beside(site, visit).await;
    node.visit(&data::key(LINKS - 1)).await.leads_to(&data::url(LINKS - 1));
    println!("| Import from CSV | | {seconds:.0} s, {megabytes} MB |");
    println!("| Slowest redirect during the import | | {slowest:.0} ms |");
}

async fn lists(site: &Site) -> Vec<(&'static str, f64)> {
    let node = settled(site);
    let admin = node.token(&site.token);
    let oldest = admin.get("/api/v1/links?sort=oldest&limit=51").await.json();
    let last_page = format!("cursor={}", oldest["next_cursor"].as_str().unwrap());
    let mut times = Vec::new();
    for (name, query) in [
        ("List, first page", ""),
        ("List, last page", &last_page),
        ("List by clicks", "sort=clicks"),
        ("List of a tag on 1% of links", "tag=campaign"),
        ("Search, a word in 14% of links", "q=winter"),
        ("Search, a word in 0.02%", "q=site4321"),
        ("Search, one link and a word in all", "q=example+item99999"),
    ] {
        times.push((name, millis(&admin, &format!("links?{query}"), "\"short_url\"").await));
    }
    let session = node.login("admin").await;
    for (name, query, count) in [
        ("Page with its count", "", "More than 10,000 links"),
        ("Page of active links", "state=active", "More than 10,000 links"),
        ("Page of expired links, of which there are none", "state=expired", "No link matches"),
        ("Page of a tag on 1% of links", "tag=campaign", "0 links<"),
        ("Page of a search, a word in 14%", "q=winter", "More than 10,000 links"),
        ("Page of a search, the start of that word", "q=wint", "More than 10,000 links"),
        ("Page of a search in 11% of links, all old", "q=item1", "More than 10,000 links"),
        ("Page of a target host in 0.02%", "target_host=site4321.example.com", "0 links<"),
        ("Page of a target host in all", "target_host=example.com", "More than 10,000 links"),
    ] {
        let path = format!("/-/links?{query}");
        let open = async |_| drop(session.get(&path).await.is(200).says(count));
        times.push((name, median_millis(open).await));
    }
    let miss = async |n| drop(admin.visit(&format!("Missing{n}.")).await.is(404));
    times.push(("Visit to an unknown key", median_millis(miss).await));
    let claim = async |n| {
        drop(admin.create(json!({"url": "example.com", "key": format!("mine{n}")})).await)
    };
    times.push(("Create with a custom key", median_millis(claim).await));
    times
}

/// The median time of an API call whose answer has to hold `expected`.
async fn millis(admin: &Client, path: &str, expected: &str) -> f64 {
    let path = format!("/api/v1/{path}");
    median_millis(async |_| drop(admin.get(&path).await.is(200).says(expected))).await
}

/// `request` gets the number of its try.
async fn median_millis(request: impl AsyncFn(usize)) -> f64 {
    let mut times = Vec::new();
    for number in 0..TRIES {
        let start = Instant::now();
        request(number).await;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    median(times)
}
