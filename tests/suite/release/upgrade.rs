//! A rolling upgrade: an older binary keeps serving while today's starts and migrates beside it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use nix::sys::signal::Signal;
use tokio::task::JoinSet;

use crate::harness::{Client, Deployment, at_once, json, old_binary, sleep, todays_binary, within};

/// The promised time for a change to reach every node.
const FRESH_SECONDS: u64 = 2;
/// More than the server has connections to Postgres, so that each prepares statements before the
/// migration and uses them after it.
const WORKERS: usize = 10;
/// Ends a worker that nobody stops.
const MOST_ROUNDS: usize = 5000;
const MIGRATIONS: &str = "__diesel_schema_migrations";

/// The redirects that each key has given.
type Clicks = BTreeMap<String, u64>;

// The load runs on other threads, since starting a node blocks this one.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "on demand: tests/releases/README.md"]
async fn an_old_node_serves_beside_a_new_one() {
    let binary = old_binary().expect("OLD_SNOWLINK has to name an older snowlink binary");
    let mut deployment = Deployment { binary, ..Deployment::postgres() };
    let token = deployment.user("maker");
    let old_node = deployment.start(&[]);
    let old = old_node.token(&token);
    let mut old_load = Load::start(&old, "old");
    old_load.wait_for_more_rounds().await;

    let migrations_before = deployment.count(MIGRATIONS);
    deployment.binary = todays_binary();
    let new_node = deployment.start(&[]);
    let new = new_node.token(&token);
    println!("Migrations run under load: {}", deployment.count(MIGRATIONS) - migrations_before);
    let new_load = Load::start(&new, "new");

    let mut clicks = Clicks::new();
    clicks.extend(changes_reach_the_other_node(&old, &new, "busy/from-old").await);
    clicks.extend(changes_reach_the_other_node(&new, &old, "busy/from-new").await);
    racing_creates_give_one_key(&old, &new).await;
    for mut load in [old_load, new_load] {
        load.wait_for_more_rounds().await;
        clicks.extend(load.stop().await);
    }

    // A node reads the change log with each edit of its own, so only an idle one shows that it
    // also does so by itself.
    clicks.extend(changes_reach_the_other_node(&old, &new, "idle/from-old").await);
    clicks.extend(changes_reach_the_other_node(&new, &old, "idle/from-new").await);

    for maker in [&old, &new] {
        all_are_counted(maker, &clicks).await;
    }
    for mut node in [old_node, new_node] {
        assert!(node.end(Signal::SIGTERM).success());
        // Background work and retried queries fail only in the log.
        let log = node.log();
        assert!(
            !log.contains("ERROR") && !log.contains("outage began service=\"database"),
            "{log}"
        );
    }
}

async fn changes_reach_the_other_node(here: &Client, there: &Client, name: &str) -> Clicks {
    let mut clicks = Clicks::new();
    for number in 0..3 {
        let url = format!("https://example.com/{name}/{number}");
        let key = here.create(json!({"url": url})).await;
        // This also puts the link into the other node's memory, where the edit has to reach it.
        there.visit(&key).await.leads_to(&url);
        assert_eq!(there.shorten(&url).await.is(200).key(), key);

        // HEAD counts no click, so it can be repeated until the change arrives.
        let look = async || there.send("HEAD", &format!("/{key}")).await;
        let edited = format!("{url}/edited");
        here.patch(&key, json!({"url": edited, "redirect_status": 307})).await.is(200);
        within(FRESH_SECONDS, "the other node follows the edit", async || {
            let reply = look().await;
            assert!([301, 307].contains(&reply.status), "{reply:?}");
            reply.status == 307 && reply.header("location") == edited
        })
        .await;

        here.patch(&key, json!({"disabled": true})).await.is(200);
        within(FRESH_SECONDS, "the other node turns the link off", async || {
            let reply = look().await;
            assert!([307, 410].contains(&reply.status), "{reply:?}");
            reply.status == 410
        })
        .await;
        clicks.insert(key, 1);
    }
    clicks
}

async fn racing_creates_give_one_key(old: &Client, new: &Client) {
    for number in 0..10 {
        let url = format!("https://example.com/raced/{number}");
        let replies = at_once(6, 6, async |turn| [old, new][turn % 2].shorten(&url).await).await;
        let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 200, 200, 200, 200, 201], "{replies:?}");
        assert!(replies.iter().all(|reply| reply.key() == replies[0].key()), "{replies:?}");
    }
}

async fn all_are_counted(maker: &Client, clicks: &Clicks) {
    let total: u64 = clicks.values().sum();
    within(10, &format!("{total} clicks are counted"), async || {
        maker.get("/api/v1/stats").await.is(200).json()["clicks"] == total
    })
    .await;
    for (key, count) in clicks {
        // An older node sees a newer one's clicks on a link only once they are merged.
        let is_counted = async || maker.link(key).await["clicks"] == *count;
        within(30, &format!("{key} has {count} clicks"), is_counted).await;
    }
}

/// Workers that create, visit and edit links on one node, and check every answer.
struct Load {
    workers: JoinSet<Clicks>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    rounds: AtomicUsize,
    is_stopped: AtomicBool,
}

impl Load {
    fn start(maker: &Client, name: &str) -> Self {
        let progress = Arc::new(Progress::default());
        let mut workers = JoinSet::new();
        for worker in 0..WORKERS {
            let prefix = format!("https://example.com/{name}/{worker}");
            workers.spawn(work(maker.clone(), prefix, Arc::clone(&progress)));
        }
        Self { workers, progress }
    }

    async fn wait_for_more_rounds(&mut self) {
        let rounds = || self.progress.rounds.load(Ordering::Relaxed);
        let goal = rounds() + 5 * WORKERS;
        within(60, "the load goes on", async || {
            if let Some(ended) = self.workers.try_join_next() {
                panic!("a worker failed: {ended:?}");
            }
            rounds() >= goal
        })
        .await;
    }

    /// Fails if any worker did.
    async fn stop(self) -> Clicks {
        self.progress.is_stopped.store(true, Ordering::Relaxed);
        self.workers.join_all().await.into_iter().flatten().collect()
    }
}

async fn work(maker: Client, prefix: String, progress: Arc<Progress>) -> Clicks {
    let mut clicks = Clicks::new();
    for round in 0..MOST_ROUNDS {
        if progress.is_stopped.load(Ordering::Relaxed) {
            return clicks;
        }
        let url = format!("{prefix}/{round}");
        let key = maker.create(json!({"url": url})).await;
        maker.visit(&key).await.leads_to(&url);

        let edited = format!("{url}/edited");
        maker.patch(&key, json!({"url": edited, "tags": ["edited"]})).await.is(200);
        maker.visit(&key).await.leads_to(&edited);
        assert_eq!(maker.keys("q=edited&tag=edited&limit=1").await.len(), 1);

        clicks.insert(key, 2);
        progress.rounds.fetch_add(1, Ordering::Relaxed);
        sleep(50).await;
    }
    panic!("the load ended before the test did");
}
