//! The bytes that links and clicks take in the database.

use crate::data;
use crate::harness::{BROWSER, Client, json, within};
use crate::site::{Servers, Site};

const LINKS: u32 = 100_000;
const SQLITE_BYTES: &str = "SELECT (page_count - freelist_count) * page_size
                            FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
/// Each of Postgres's rows, with the expression for its size.
const POSTGRES_PARTS: [(&str, &str); 7] = [
    ("`links` rows", "pg_table_size('links')"),
    ("Their indexes", "pg_indexes_size('links')"),
    ("`link_keys` and its indexes", "pg_total_relation_size('link_keys')"),
    ("`events` and its indexes", "pg_total_relation_size('events')"),
    ("`click_counts` and its indexes", "pg_total_relation_size('click_counts')"),
    ("`click_combinations` and its indexes", "pg_total_relation_size('click_combinations')"),
    ("The whole database", "pg_database_size(current_database())"),
];

pub async fn measure(servers: &Servers, store: &'static str) {
    let site = servers.site(store);
    let node = site.deployment.start(&[]);
    let admin = node.token(&site.token);
    let empty = sizes(&site);

    // One at a time, so that each has an event of its own.
    let mut keys = Vec::new();
    for number in 0..LINKS {
        keys.push(admin.create(json!({"url": data::long_url(number)})).await);
    }
    within(120, "the word index", async || site.unindexed_links() == 0).await;
    site.settle();
    let with_links = sizes(&site);

    visit_each_once(&site, &admin, &keys).await;
    let with_clicks = sizes(&site);

    println!("\n| Bytes, {store} | A link | Its only click of a day |\n|---|--:|--:|");
    for (((name, empty), (_, links)), (_, clicks)) in empty.iter().zip(with_links).zip(with_clicks)
    {
        let each = |bytes: f64| bytes / f64::from(LINKS);
        println!("| {name} | {:.0} | {:.0} |", each(links - empty), each(clicks - links));
    }
}

fn sizes(site: &Site) -> Vec<(&'static str, f64)> {
    let bytes = |query: &str| site.deployment.sql(query).parse().unwrap();
    match site.store {
        "SQLite" => vec![("The pages in use", bytes(SQLITE_BYTES))],
        _ => POSTGRES_PARTS.map(|(name, size)| (name, bytes(&format!("SELECT {size}")))).into(),
    }
}

async fn visit_each_once(site: &Site, admin: &Client, keys: &[String]) {
    let headers = format!("user-agent: {BROWSER}\r\nreferer: https://news.example/story");
    // A prime stride gives a scattered order.
    let visit = |number: usize| (format!("/{}", keys[number * 7919 % keys.len()]), headers.clone());
    admin.flood(keys.len(), visit).await;
    let is_merged =
        async || admin.metric("clicks_waiting").await == 0.0 && site.waiting_parcels() == 0;
    within(300, "the merge", is_merged).await;
    assert_eq!(admin.get("/api/v1/stats").await.json()["clicks"], keys.len());
}
