//! Lists, searches and start-up, on a database and on one that is ten times as large.

use std::time::Instant;

use crate::data;
use crate::harness::{Client, Node, json, sleep, within};
use crate::rounds::median;
use crate::site::{Servers, Site};

const TRIES: usize = 9;

/// Each with its query.
const API_CALLS: [(&str, &str); 7] = [
    ("List, first page", ""),
    ("List, oldest first", "sort=oldest"),
    ("List by clicks", "sort=clicks"),
    ("List of a tag on 1% of links", "tag=campaign"),
    ("Search, a word in 14% of links", "q=winter"),
    ("Search, a word in 0.02%", "q=site4321"),
    ("Search, a rare word and one in all", "q=example+item99999"),
];
/// Each with its query, and what the page has to say.
const PAGES: [(&str, &str, &str); 9] = [
    ("Page with its count", "", "More than 10,000 links"),
    ("Page of active links", "state=active", "More than 10,000 links"),
    ("Page of expired links, of which there are none", "state=expired", "No link matches"),
    ("Page of a tag on 1% of links", "tag=campaign", "0 links<"),
    ("Page of a search, a word in 14%", "q=winter", "More than 10,000 links"),
    ("Page of a search, the start of that word", "q=wint", "More than 10,000 links"),
    ("Page of a search in 11% of links, all old", "q=item1", "More than 10,000 links"),
    ("Page of a target host in 0.02%", "target_host=site4321.example.com", "0 links<"),
    ("Page of a target host in all", "target_host=example.com", "More than 10,000 links"),
];

struct Subject {
    site: Site,
    _node: Node,
    /// With a token and a login.
    admin: Client,
}

impl Subject {
    async fn start(site: Site, links: u32) -> Self {
        let start = Instant::now();
        data::import_links(&site, links);
        eprintln!("{links} links took {:.0} s to import", start.elapsed().as_secs_f64());
        let node = site.settled();
        let is_indexed = async || {
            sleep(1000).await;
            site.unindexed_links() == 0
        };
        within(1800, "the word index", is_indexed).await;
        let admin = node.token(&site.token).login("admin").await;
        Self { site, _node: node, admin }
    }
}

pub async fn measure(servers: &Servers, store: &'static str, links: u32) {
    let small = Subject::start(servers.site(store), links / 10).await;
    let large = Subject::start(servers.site(store), links).await;
    let subjects = [small, large];
    println!("\n| {store}, ms | {} links | {links} links | Ratio |", links / 10);
    println!("|---|--:|--:|--:|");

    compare(&subjects, "Start, until it is ready", async |subject, _| {
        subject.site.deployment.start(&[]).get("/-/ready").await.is(200);
    })
    .await;
    for (name, query) in API_CALLS {
        let path = format!("/api/v1/links?{query}");
        compare(&subjects, name, async |subject, _| {
            subject.admin.get(&path).await.is(200).says("\"short_url\"");
        })
        .await;
    }
    let oldest = subjects[0].admin.get("/api/v1/links?sort=oldest&limit=51").await.json();
    // The same links are the oldest in both databases.
    let last_page = format!("/api/v1/links?cursor={}", oldest["next_cursor"].as_str().unwrap());
    compare(&subjects, "List, last page", async |subject, _| {
        subject.admin.get(&last_page).await.is(200).says(&data::key(0));
    })
    .await;
    for (name, query, count) in PAGES {
        let path = format!("/-/links?{query}");
        compare(&subjects, name, async |subject, _| {
            subject.admin.get(&path).await.is(200).says(count);
        })
        .await;
    }
    compare(&subjects, "Visit to an unknown key", async |subject, number| {
        subject.admin.visit(&format!("Missing{number}.")).await.is(404);
    })
    .await;
    compare(&subjects, "Create with a custom key", async |subject, number| {
        subject.admin.create(json!({"url": "example.com", "key": format!("mine{number}")})).await;
    })
    .await;
}

/// Prints the median time of `request` on each subject, who take turns. It gets the number of its try.
async fn compare(subjects: &[Subject; 2], name: &str, request: impl AsyncFn(&Subject, usize)) {
    let mut times = [Vec::new(), Vec::new()];
    for number in 0..TRIES {
        for (subject, times) in subjects.iter().zip(&mut times) {
            let start = Instant::now();
            request(subject, number).await;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    let [small, large] = times.map(median);
    println!("| {name} | {small:.1} | {large:.1} | {:.1} |", large / small);
}
