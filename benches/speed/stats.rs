//! Reports on a million links with a year of clicks.

use std::time::Instant;

use jiff::{Timestamp, ToSpan};

use crate::data::{self, MILLION};
use crate::harness::{Client, Node, sleep};
use crate::rounds::median;
use crate::site::{Servers, Site, binaries};
use crate::wrk;

const TRIES: usize = 15;
const LOAD_SECONDS: u32 = 30;

/// Each with its number of days.
const UNFILTERED: [(&str, &str, i64); 5] = [
    ("A year of a link with 10 million clicks", "links/hot/stats?", 365),
    ("Overview, 24 hours", "stats?interval=hour&", 1),
    ("Overview, 30 days", "stats?", 30),
    ("Overview, a year", "stats?", 365),
    ("Overview of a tag on 11,000 links, a year", "stats?tag=campaign&", 365),
];
const FILTERED: [(&str, &str); 3] = [
    ("A year of that link", "links/hot/stats?"),
    ("Overview, a year", "stats?"),
    ("Overview of that tag, a year", "stats?tag=campaign&"),
];
/// They match about half of the clicks, one in fifty, and one in two hundred.
const FILTERS: [&str; 3] =
    ["country=AB", "source=site2.example&browser=Browser 2&device=device 1", "country=AU"];

struct Subject {
    site: Site,
    node: Node,
}

impl Subject {
    fn start(site: Site) -> Self {
        data::import_links(&site, MILLION);
        data::import_clicks(&site, MILLION);
        Self { node: site.settled(), site }
    }

    fn admin(&self) -> Client {
        self.node.token(&self.site.token)
    }

    /// Returns the rate of redirects, and the overview's time straight after them and a minute later.
    async fn under_load(self) -> [f64; 3] {
        let keys = data::keys_file(self.site.deployment.folder.path(), MILLION);
        let load = wrk::run(&self.node.url, LOAD_SECONDS, &["keys", keys.to_str().unwrap()]);
        assert_eq!(load.refused, 0.0);
        let overview = async || medians(&[self.admin()], "stats?interval=hour&", 1).await[0];
        let straight_after = overview().await;
        sleep(60_000).await;
        [load.per_second, straight_after, overview().await]
    }
}

/// The time of a report on the last `days` at each of `admins`, who take turns.
async fn medians(admins: &[Client], route: &str, days: i64) -> Vec<f64> {
    let from = Timestamp::now() - (days * 24).hours();
    let path = format!("/api/v1/{route}tz=America/New_York&from={from}");
    let mut times = vec![Vec::new(); admins.len()];
    for _ in 0..TRIES {
        for (admin, times) in admins.iter().zip(&mut times) {
            let start = Instant::now();
            admin.get(&path).await.is(200).says("\"referrers\":[{");
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    times.into_iter().map(median).collect()
}

/// Today's figure, and if there is one the older binary's and their ratio.
fn print_row(name: &str, figures: &[f64]) {
    match figures {
        [today, old] => println!("| {name} | {today:.1} | {old:.1} | {:.2} |", today / old),
        _ => println!("| {name} | {:.1} | | |", figures[0]),
    }
}

pub async fn measure(servers: &Servers, store: &'static str) {
    let sites = binaries().into_iter().map(|binary| servers.site_of(binary, store));
    let subjects: Vec<_> = sites.map(Subject::start).collect();
    let admins: Vec<_> = subjects.iter().map(Subject::admin).collect();
    assert!(admins[0].link("hot").await["clicks"].as_i64().unwrap() > 10_000_000);

    println!("\n| {store}, ms | {} |\n|---|--:|--:|--:|", FILTERS.join(" | "));
    for (name, route) in FILTERED {
        print!("| {name} |");
        for filter in FILTERS {
            print!(" {:.0} |", medians(&admins[..1], &format!("{route}{filter}&"), 365).await[0]);
        }
        println!();
    }

    println!("\n| {store} | Today | Older binary | Ratio |\n|---|--:|--:|--:|");
    for (name, route, days) in UNFILTERED {
        print_row(&format!("{name}, ms"), &medians(&admins, route, days).await);
    }
    let mut loaded = Vec::new();
    for subject in subjects {
        loaded.push(subject.under_load().await);
    }
    let names =
        ["Redirects a second", "Overview straight after, ms", "The same a minute later, ms"];
    for (place, name) in names.into_iter().enumerate() {
        print_row(name, &loaded.iter().map(|figures| figures[place]).collect::<Vec<_>>());
    }
}
