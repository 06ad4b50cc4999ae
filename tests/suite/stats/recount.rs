//! Random clicks and random reports on them, each compared with a plain recount.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{IPHONE, await_clicks, report, start};
use crate::harness::{BROWSER, Client, Deployment, Value, json, within};

on_both_stores!(every_filtered_report_equals_a_plain_recount);

/// More than are merged at once, so that both backlogs of links are used.
const LINKS: usize = 24;
/// New York changes its clocks in the days after this.
const START: &str = "2026-03-06T00:00:00Z";
const MINUTES: i64 = 4 * 24 * 60;
const ZONES: [&str; 5] =
    ["UTC", "Asia/Kathmandu", "America/New_York", "Pacific/Chatham", "America/St_Johns"];
/// The header, its host and its source.
const REFERRERS: [[&str; 3]; 5] = [
    ["", "direct", "direct"],
    ["https://l.instagram.com/?u=1", "l.instagram.com", "Instagram"],
    ["android-app://com.instagram.android/", "com.instagram.android", "Instagram"],
    ["https://www.google.de/", "google.de", "Google"],
    ["https://blog.example/post", "blog.example", "blog.example"],
];
/// The user agent, its browser, its system and its device.
const AGENTS: [[&str; 4]; 3] = [
    [BROWSER, "Firefox", "Linux", "desktop"],
    [IPHONE, "Safari", "iOS", "phone"],
    [
        "Mozilla/5.0 (Android 14; Mobile; rv:128.0) Gecko/128.0 Firefox/128.0",
        "Firefox",
        "Android",
        "phone",
    ],
];
/// Each filter, and its list in a report.
const FACETS: [(&str, &str); 8] = [
    ("referrer", "referrers"),
    ("source", "sources"),
    ("country", "countries"),
    ("browser", "browsers"),
    ("system", "systems"),
    ("device", "devices"),
    ("key", "keys"),
    ("target", "targets"),
];
const TARGET: usize = 7;

struct Click {
    link: usize,
    at: Timestamp,
    /// For each of `FACETS`. A target is named by its URL.
    names: [String; 8],
}

struct World {
    random: StdRng,
    clicks: Vec<Click>,
    /// The links of the team.
    moved: Vec<usize>,
    /// The name that reports give each URL.
    target_names: BTreeMap<String, String>,
}

fn link(n: usize) -> Value {
    json!({
        "key": format!("k{n}"),
        "aliases": [format!("poster{n}")],
        "url": format!("https://example.com/{n}"),
        "tags": [if n.is_multiple_of(3) { "third" } else { "rest" }],
        "rules": [{"when": {"system": ["iOS"]}, "url": "https://apps.example/"}],
        "split": [{"url": format!("https://example.com/{n}/b"), "percent": 50}],
    })
}

impl World {
    fn moment(&mut self) -> Timestamp {
        START.parse::<Timestamp>().unwrap() + self.random.random_range(0..MINUTES).minutes()
    }

    async fn click(&mut self, deployment: &mut Deployment, admin: &Client) {
        let mut moments: Vec<_> = (0..12).map(|_| self.moment()).collect();
        moments.sort();
        for at in moments {
            deployment.set_clock(&at.strftime("%F %T").to_string());
            let mut visits = Vec::new();
            let first = self.clicks.len();
            for _ in 0..60 {
                let random = &mut self.random;
                let link = random.random_range(0..LINKS).min(random.random_range(0..LINKS + 8));
                let key = format!("{}{link}", ["k", "poster"].choose(random).unwrap());
                let [referrer, host, source] = *REFERRERS.choose(random).unwrap();
                let [agent, browser, system, device] = *AGENTS.choose(random).unwrap();
                let country = *["NP", "DE", "US", "unknown"].choose(random).unwrap();
                let headers = format!(
                    "user-agent: {agent}\r\nreferer: {referrer}\r\ncountry: {country}\r\n\
                     x-forwarded-for: 192.0.2.{}",
                    random.random::<u8>()
                );
                visits.push((format!("/{key}"), headers));
                let names = [host, source, country, browser, system, device, &key, ""];
                self.clicks.push(Click { link, at, names: names.map(String::from) });
            }
            let locations = admin.flood_locations(visits.len(), |n| visits[n].clone()).await;
            for (click, location) in self.clicks[first..].iter_mut().zip(locations) {
                click.names[TARGET] = location;
            }
            admin.with("user-agent", "Slackbot 1.0").visit("k0").await.is(301);
        }
        deployment.set_clock("2026-03-20 00:00:00");
        await_clicks(admin, "stats", self.clicks.len()).await;
        for link in 0..LINKS {
            let stats = report(admin, &format!("links/k{link}/stats")).await;
            for target in stats["targets"].as_array().unwrap() {
                let [url, name] =
                    ["url", "name"].map(|field| target[field].as_str().unwrap().into());
                self.target_names.insert(url, name);
            }
        }
    }

    async fn check(&mut self, admin: &Client, stage: &str) {
        for _ in 0..50 {
            let question = self.question();
            let path = question.path(&self.target_names);
            question.check(&report(admin, &path).await, &self.clicks, &format!("{stage}: {path}"));
        }
    }

    fn question(&mut self) -> Question {
        let quarter =
            |time: Timestamp| Timestamp::from_second(time.as_second() / 900 * 900).unwrap();
        let [a, b] = [self.moment(), self.moment()].map(quarter);
        let random = &mut self.random;
        let example = self.clicks.choose(random).unwrap();
        let is_moved = |link: &usize| self.moved.contains(link);
        let all = 0..LINKS;
        let (route, links) = match random.random_range(0..6) {
            0 | 1 => (format!("links/k{}/stats?", example.link), vec![example.link]),
            2 => ("stats?".into(), all.collect()),
            3 => ("stats?tag=third&".into(), all.step_by(3).collect()),
            4 => ("stats?owner=user&".into(), all.filter(|link| !is_moved(link)).collect()),
            _ => ("stats?team=crew&".into(), all.filter(is_moved).collect()),
        };
        let facets = (0..FACETS.len()).filter(|_| random.random_bool(0.2));
        Question {
            route,
            links,
            filters: facets.map(|facet| (facet, example.names[facet].clone())).collect(),
            from: a.min(b),
            to: a.max(b) + 15.minutes(),
            zone: ZONES.choose(random).unwrap(),
            by_hour: random.random(),
        }
    }
}

struct Question {
    route: String,
    links: Vec<usize>,
    filters: Vec<(usize, String)>,
    from: Timestamp,
    to: Timestamp,
    zone: &'static str,
    by_hour: bool,
}

fn tally(names: impl Iterator<Item = String>) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    names.for_each(|name| *sums.entry(name).or_default() += 1);
    sums
}

fn sums(list: &Value, name: &str) -> BTreeMap<String, u64> {
    let entry =
        |entry: &Value| (entry[name].as_str().unwrap().into(), entry["clicks"].as_u64().unwrap());
    list.as_array().unwrap().iter().map(entry).filter(|(_, clicks)| *clicks > 0).collect()
}

impl Question {
    fn path(&self, target_names: &BTreeMap<String, String>) -> String {
        let Self { route, from, to, zone, .. } = self;
        let interval = if self.by_hour { "hour" } else { "day" };
        let mut path = format!("{route}from={from}&to={to}&tz={zone}&interval={interval}");
        for (facet, name) in &self.filters {
            let name = if *facet == TARGET { &target_names[name] } else { name };
            path += &format!("&{}={name}", FACETS[*facet].0);
        }
        path
    }

    fn check(&self, answer: &Value, clicks: &[Click], context: &str) {
        let matching = |from: Timestamp, to: Timestamp| {
            clicks.iter().filter(move |click| {
                (from..to).contains(&click.at)
                    && self.links.contains(&click.link)
                    && self.filters.iter().all(|(facet, name)| click.names[*facet] == *name)
            })
        };
        let counted = || matching(self.from, self.to);
        let before = self.from - self.to.duration_since(self.from);
        assert_eq!(answer["clicks"], counted().count(), "{context}");
        assert_eq!(answer["previous_clicks"], matching(before, self.from).count(), "{context}");
        assert_eq!(answer["unfilterable_clicks"], 0, "{context}");

        let is_one_link = self.route.starts_with("links/");
        for (facet, (_, list)) in FACETS.iter().enumerate().take(if is_one_link { 8 } else { 6 }) {
            let reported = sums(&answer[list], if facet == TARGET { "url" } else { "name" });
            let expected = tally(counted().map(|click| click.names[facet].clone()));
            assert_eq!(reported, expected, "{list} of {context}");
        }

        let zone = TimeZone::get(self.zone).unwrap();
        let format = if self.by_hour { "%FT%H" } else { "%F" };
        let when = |time: Timestamp| zone.to_datetime(time).strftime(format).to_string();
        let series = sums(&answer["series"], "start").into_iter();
        let series: BTreeMap<_, _> =
            series.map(|(start, n)| (when(start.parse().unwrap()), n)).collect();
        assert_eq!(series, tally(counted().map(|click| when(click.at))), "series of {context}");

        let of_links = tally(counted().map(|click| format!("k{}", click.link)));
        let mut best: Vec<_> = of_links.values().copied().collect();
        best.sort_unstable_by(|a, b| b.cmp(a));
        best.truncate(if is_one_link { 0 } else { 10 });
        let top_links = answer["top_links"].as_array().unwrap();
        let reported: Vec<_> =
            top_links.iter().map(|link| of_links[link["key"].as_str().unwrap()]).collect();
        assert_eq!(reported, best, "top links of {context}");
        assert!(
            top_links.iter().zip(best).all(|(link, clicks)| link["clicks"] == clicks),
            "{context}"
        );
    }
}

async fn every_filtered_report_equals_a_plain_recount(mut deployment: Deployment) {
    deployment.set_clock("2026-03-01 00:00:00");
    let [admin_token, user] = ["admin", "user"].map(|name| deployment.user(name));
    deployment.team("crew", &[("user", "owner")]);
    let node = start(&deployment);
    let admin = node.token(&admin_token);
    let user = node.token(&user);
    user.create_all((0..LINKS).map(link)).await;
    let random = StdRng::seed_from_u64(62);
    let mut world =
        World { random, clicks: Vec::new(), moved: Vec::new(), target_names: BTreeMap::new() };

    world.click(&mut deployment, &admin).await;
    within(30, "the merge", async || deployment.waiting_parcels() == 0).await;
    deployment.stop_merging();
    world.click(&mut deployment, &admin).await;
    assert_ne!(deployment.count("click_parcels WHERE backlog = 3"), 0);
    world.check(&admin, "half merged").await;
    let export = deployment.run(&["export", "--format", "jsonl"]);

    deployment.allow_merging();
    within(30, "the merge", async || deployment.waiting_parcels() == 0).await;
    world.check(&admin, "merged").await;

    let copy = Deployment::sqlite();
    assert!(copy.feed(&["import", "-"], export.as_bytes()).status.success());
    world.check(&copy.start(&[]).token(&admin_token), "exported and imported").await;
    copy.run(&["imports", "undo", "1"]);
    assert_eq!(copy.count("click_combinations"), 0);

    world.moved = vec![0, 1, 5, 20];
    let keys: Vec<_> = world.moved.iter().map(|link| format!("k{link}")).collect();
    user.bulk(json!({"keys": keys, "action": "move", "team": "crew"})).await.is(200);
    within(30, "the moves", async || deployment.count("click_moves") == 0).await;
    for erased in [1, 3] {
        user.send("DELETE", &format!("/api/v1/links/k{erased}/stats")).await.is(204);
        world.clicks.retain(|click| click.link != erased);
    }
    world.check(&admin, "moved and erased").await;
}
