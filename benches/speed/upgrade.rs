//! The time that today's migrations take on an older binary's million links.

use std::time::Instant;

use crate::data::{self, MILLION};
use crate::harness::{Client, old_binary, sleep, todays_binary};
use crate::site::{Servers, WITHOUT_CACHES};

pub async fn measure(servers: &Servers, store: &'static str) {
    let Some(old) = old_binary() else {
        return println!("\nLeaving out the upgrade: it needs an older binary in OLD_SNOWLINK.");
    };
    let mut site = servers.site_of(old, store);
    data::import_links(&site, MILLION);
    site.settle();
    // Without caches, each of its redirects has to get past the migrations' locks.
    let old_node = site.deployment.start(&WITHOUT_CACHES);

    site.deployment.binary = todays_binary();
    let start = Instant::now();
    let starting = std::thread::spawn(move || (site.deployment.start(&[]), site));
    let mut slowest = 0f64;
    while !starting.is_finished() {
        slowest = slowest.max(millis_to_redirect(&old_node).await);
        sleep(20).await;
    }
    let seconds = start.elapsed().as_secs_f64();
    let (new_node, _site) = starting.join().unwrap();
    millis_to_redirect(&new_node).await;

    println!("\n| Upgrade | Until the new node listens | The old node's slowest redirect |");
    println!("|---|--:|--:|\n| {store} | {seconds:.1} s | {slowest:.0} ms |");
}

async fn millis_to_redirect(node: &Client) -> f64 {
    let number = rand::random_range(0..MILLION);
    let start = Instant::now();
    node.visit(&data::key(number)).await.leads_to(&data::url(number));
    start.elapsed().as_secs_f64() * 1e3
}
