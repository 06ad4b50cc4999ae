//! A Snowlink server under one kind of load, whose answers and counts are checked after each round.

use crate::data;
use crate::harness::{Client, Node, at_once, sleep, within};
use crate::rounds::{Round, cpu_seconds};
use crate::site::{Site, WITHOUT_MEMORY};
use crate::work::{Decider, FEW_LINKS, Work, assert_matches_sent};

const WARM_UP_SECONDS: u32 = 1;
/// SQLite's word index takes links in stretches of at most this many, and leaves the rest for later.
const WORD_INDEX_STRETCH: u64 = 4000;

/// One binary's server, on a database of its own. It runs through all rounds of one kind of work.
pub struct Subject {
    pub name: String,
    node: Node,
    pub admin: Client,
    pub site: Site,
    work: Work,
    script: Vec<String>,
    /// The layer that has to answer every redirect.
    cache: &'static str,
}

impl Subject {
    pub async fn start(name: String, site: Site, work: Work, args: &[&str]) -> Self {
        match work {
            Work::Create | Work::Ids(_) => {}
            Work::Browse { decider: Decider::Split, .. } => {
                data::import_links_with_rules(&site, FEW_LINKS, "partner");
            }
            Work::Browse { decider: Decider::FifthRule, .. } => {
                data::import_links_with_rules(&site, FEW_LINKS, "poster");
            }
            _ => data::import_links(&site, FEW_LINKS),
        }
        let node = site.deployment.start(args);
        let cache = if args == WITHOUT_MEMORY { "redis" } else { "memory" };
        assert_eq!(node.get("/-/ready").await.is(200).json()["status"], "ok");
        let admin = node.token(&site.token);
        let script = work.script(site.deployment.folder.path(), &site.token);
        let subject = Self { name, node, admin, site, work, script, cache };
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
        let hits_metric = format!(r#"lookups_total{{layer="{}"}}"#, self.cache);
        let stored_before = self.work.stored(&self.admin).await;
        let answered_before = self.work.answered(&self.admin).await;
        let hits_before = self.admin.metric(&hits_metric).await;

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
            let hits = self.admin.metric(&hits_metric).await - hits_before;
            assert_matches_sent(hits, &[run], &format!("{}, from {}", self.name, self.cache));
        }
        Round::new(run, cpu_seconds)
    }

    /// Waits until the clicks are written and merged, and SQLite has indexed the new links' words.
    /// That is part of the requests' cost, and must not fall into the next round.
    async fn finish_background_work(&self) {
        within(60, "the background work ends", async || {
            // Each look costs the server a little CPU time, so they are kept few.
            sleep(200).await;
            self.admin.metric("clicks_waiting").await == 0.0
                && self.site.waiting_parcels() == 0
                && self.site.unindexed_links() < WORD_INDEX_STRETCH
        })
        .await;
    }

    pub fn cpu_seconds(&self) -> f64 {
        cpu_seconds(&self.node.pid())
    }
}
