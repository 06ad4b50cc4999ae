//! The server's CPU time for each request, for today's binary and for an older one.
//!
//! Unlike a rate, it leaves out what the load generator and the databases take of the same cores.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::harness::process::output_of;
use crate::harness::{Client, Node, at_once, old_binary, sleep, todays_binary, within};
use crate::rates::LINKS;
use crate::work::{Decider, Work, assert_matches_sent};
use crate::{Servers, Site, data};

const BEHIND_A_PROXY: [&str; 4] = ["--trusted-proxies", "127.0.0.1", "--country-header", "Country"];
const WARM_UP_SECONDS: u32 = 1;
/// SQLite's word index takes links in stretches of this many, and leaves the rest for later.
const WORD_INDEX_STRETCH: u32 = 4000;

static TICKS_A_SECOND: LazyLock<f64> =
    LazyLock::new(|| output_of(Command::new("getconf").arg("CLK_TCK")).parse().unwrap());

#[derive(Clone, Copy)]
pub struct Schedule {
    pub rounds: usize,
    pub seconds: u32,
}

impl Schedule {
    fn of(work: Work) -> Self {
        match work {
            // A machine's speed drifts within seconds, and short turns share that out evenly.
            Work::Create => Self { rounds: 45, seconds: 1 },
            Work::Browse { .. } => Self { rounds: 25, seconds: 2 },
            // A round of visits ends with a merge of clicks, which would outweigh a short one.
            _ => Self { rounds: 5, seconds: 4 },
        }
    }
}

pub async fn measure(servers: &Servers, stores: &[&'static str]) {
    let mut binaries = vec![("today", todays_binary())];
    binaries.extend(old_binary().map(|binary| ("old", binary)));
    let mut rows = Vec::new();
    let mut rate_rows = Vec::new();
    for &store in stores {
        let mut works = vec![("Cached redirects", Work::Visit(LINKS))];
        if store == "SQLite" {
            works.push(("Unknown keys", Work::Unknown));
        }
        works.push(("Durable creates", Work::Create));
        for (name, work) in works {
            let name = format!("{name}, {store}");
            let mut subjects = Vec::new();
            for (label, binary) in &binaries {
                let name = format!("{name}, {label}");
                subjects.push(Subject::start(name, servers, store, binary.clone(), work).await);
            }
            let rounds = alternate(&subjects, Schedule::of(work)).await;
            let rounds: Vec<_> = rounds.iter().map(Vec::as_slice).collect();
            rows.push(row(&name, &rounds, |round| round.micros));
            // What Postgres and the disk have to do for a create shows only in its rate.
            if matches!(work, Work::Create) {
                rate_rows.push(row(&name, &rounds, |round| round.thousands_a_second));
            }
        }
    }

    for (heading, rows) in [("CPU time a request, µs", rows), ("Thousands a second", rate_rows)] {
        if binaries.len() == 1 {
            println!("\n| {heading} | Today |\n|---|--:|");
        } else {
            println!("\n| {heading} | Today | Old | Today / old |\n|---|--:|--:|--:|");
        }
        println!("{}", rows.join("\n"));
    }
    println!("\nEach is the median round (first to third quartile).");
}

/// Links with rules beside plain ones, and plain ones beside those of an older binary.
pub async fn measure_rules(servers: &Servers, stores: &[&'static str]) {
    let browse = |decider| Work::Browse { links: LINKS, decider };
    let mut rows = Vec::new();
    for &store in stores {
        let start = async |label, binary, decider| {
            let name = format!("{store}, {label}");
            Subject::start(name, servers, store, binary, browse(decider)).await
        };
        let mut subjects = vec![
            start("split", todays_binary(), Decider::Split).await,
            start("plain", todays_binary(), Decider::Nothing).await,
            start("fifth rule", todays_binary(), Decider::FifthRule).await,
        ];
        if let Some(binary) = old_binary() {
            subjects.push(start("plain, old", binary, Decider::Nothing).await);
        }
        let rounds = alternate(&subjects, Schedule::of(browse(Decider::Nothing))).await;
        let mut compare = |name, first: &[Round], second: &[Round]| {
            rows.push(row(&format!("{name}, {store}"), &[first, second], |round| round.micros));
        };
        compare("The split decides, to a plain link", &rounds[0], &rounds[1]);
        compare("The fifth rule decides, to a plain link", &rounds[2], &rounds[1]);
        if let Some(old) = rounds.get(3) {
            compare("A plain link, to the old binary's", &rounds[1], old);
        }
    }
    println!("\n| CPU time a redirect, µs | The first | The second | Ratio |\n|---|--:|--:|--:|");
    println!("{}", rows.join("\n"));
}

pub struct Round {
    pub micros: f64,
    thousands_a_second: f64,
}

/// The rounds of each subject. They take turns at going first, so that a
/// machine that speeds up or slows down favours neither.
pub async fn alternate(subjects: &[Subject], schedule: Schedule) -> Vec<Vec<Round>> {
    let mut rounds: Vec<_> = subjects.iter().map(|_| Vec::new()).collect();
    let mut order: Vec<_> = (0..subjects.len()).collect();
    for round in 1..=schedule.rounds {
        for &index in &order {
            let figures = subjects[index].round(schedule.seconds).await;
            eprintln!("round {round}, {}: {:.2} µs", subjects[index].name, figures.micros);
            rounds[index].push(figures);
        }
        order.reverse();
    }
    rounds
}

pub fn row(name: &str, subjects: &[&[Round]], figure: fn(&Round) -> f64) -> String {
    let figures: Vec<Vec<_>> =
        subjects.iter().map(|rounds| rounds.iter().map(figure).collect()).collect();
    let mut cells: Vec<_> = figures.iter().map(|rounds| summary(rounds)).collect();
    if let [today, old] = &figures[..] {
        let ratios: Vec<_> = today.iter().zip(old).map(|(today, old)| today / old).collect();
        cells.push(summary(&ratios));
    }
    format!("| {name} | {} |", cells.join(" | "))
}

fn summary(rounds: &[f64]) -> String {
    let mut sorted = rounds.to_vec();
    sorted.sort_by(f64::total_cmp);
    let [first, median, third] = [1, 2, 3].map(|quarter| sorted[sorted.len() * quarter / 4]);
    format!("{median:.2} ({first:.2} to {third:.2})")
}

/// One binary's server, on a database of its own. It runs through all rounds of one kind of work.
pub struct Subject {
    name: String,
    node: Node,
    pub admin: Client,
    pub site: Site,
    work: Work,
    script: Vec<String>,
}

impl Subject {
    async fn start(
        name: String,
        servers: &Servers,
        store: &'static str,
        binary: PathBuf,
        work: Work,
    ) -> Self {
        Self::on(name, servers.site_of(binary, store), work).await
    }

    pub async fn on(name: String, site: Site, work: Work) -> Self {
        match work {
            Work::Create => {}
            Work::Browse { decider: Decider::Split, .. } => {
                data::import_links_with_rules(&site, LINKS, "partner");
            }
            Work::Browse { decider: Decider::FifthRule, .. } => {
                data::import_links_with_rules(&site, LINKS, "poster");
            }
            _ => data::import_links(&site, LINKS),
        }
        let is_behind_proxy = matches!(work, Work::Browse { .. });
        let node = site.deployment.start(if is_behind_proxy { &BEHIND_A_PROXY } else { &[] });
        assert_eq!(node.get("/-/ready").await.is(200).json()["status"], "ok");
        let admin = node.token(&site.token);
        let script = work.script(site.deployment.folder.path(), &site.token);
        let subject = Self { name, node, admin, site, work, script };
        subject.warm_up().await;
        subject
    }

    async fn warm_up(&self) {
        if let Work::Visit(links) | Work::Browse { links, .. } = self.work {
            // Random keys would leave some links out of the cache.
            let visit = async |number: usize| {
                let number = number.try_into().unwrap();
                let reply = self.node.visit(&data::key(number)).await.is(301);
                // Only the split's target, numbered 0, is for a visitor whom no rule takes.
                assert_eq!(reply.header("location").trim_end_matches("&to=0"), data::url(number));
            };
            at_once(links as usize, 64, visit).await;
        }
        if let Work::Browse { decider, .. } = self.work {
            let reply = self.node.visit(&format!("{}?utm_source=poster", data::key(0))).await;
            assert_eq!(reply.header("location").ends_with("&to=5"), decider == Decider::FifthRule);
        }
        self.work.run(&self.node.url, WARM_UP_SECONDS, &self.script);
        self.finish_background_work().await;
    }

    /// Loads the server once, and checks its answers and counts.
    pub async fn round(&self, seconds: u32) -> Round {
        let memory_hits = async || self.admin.metric(r#"lookups_total{layer="memory"}"#).await;
        let stored_before = self.work.stored(&self.admin).await;
        let answered_before = self.work.answered(&self.admin).await;
        let hits_before = memory_hits().await;

        let cpu_before = self.cpu_seconds();
        let run = self.work.run(&self.node.url, seconds, &self.script);
        self.finish_background_work().await;
        let cpu_seconds = self.cpu_seconds() - cpu_before;

        let answered = self.work.answered(&self.admin).await - answered_before;
        assert_matches_sent(answered, &[run], &format!("{}, answered", self.name));
        if let Some((before, after)) = stored_before.zip(self.work.stored(&self.admin).await) {
            assert_matches_sent(after - before, &[run], &format!("{}, stored", self.name));
        }
        if matches!(self.work, Work::Visit(_) | Work::Browse { .. }) {
            let hits = memory_hits().await - hits_before;
            assert_matches_sent(hits, &[run], &format!("{}, from memory", self.name));
        }
        Round { micros: cpu_seconds * 1e6 / answered, thousands_a_second: run.per_second / 1e3 }
    }

    /// Waits until the clicks are written and merged, and SQLite has indexed the new links' words.
    /// That is part of the requests' cost, and must not fall into the next round.
    async fn finish_background_work(&self) {
        let deployment = &self.site.deployment;
        let unindexed = format!(
            "link_words_progress WHERE through + {WORD_INDEX_STRETCH} <= (SELECT max(id) FROM links)"
        );
        within(60, "the background work ends", async || {
            // Each look costs the server a little CPU time, so they are kept few.
            sleep(200).await;
            self.admin.metric("clicks_waiting").await == 0.0
                && self.site.waiting_parcels() == 0
                && (deployment.sqlite_file().is_none() || deployment.count(&unindexed) == 0)
        })
        .await;
    }

    /// User and system time of all the server's threads, those that have ended too.
    pub fn cpu_seconds(&self) -> f64 {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.node.pid())).unwrap();
        // The second field is the program's name in brackets, which may hold spaces. utime and
        // stime are fields 14 and 15.
        let (_, from_third_field) = stat.rsplit_once(") ").unwrap();
        let times = from_third_field.split(' ').skip(14 - 3).take(2);
        times.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / *TICKS_A_SECOND
    }
}
