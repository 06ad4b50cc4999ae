//! Three nodes take creates, edits, deletes and visits while faults strike at random.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures_util::future::join_all;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::history::{Call, DELETED, Deed, History};
use super::world::{World, rng, setting};
use crate::harness::{Client, Reply, Value, json, sleep};

const CLIENTS: u64 = 6;
/// Visits go to the newest links, which are the ones being edited.
const RECENT: usize = 24;

struct Traffic {
    began: Instant,
    clients: Arc<Mutex<[Client; 3]>>,
    calls: RefCell<Vec<Call>>,
    keys: RefCell<Vec<String>>,
}

impl Traffic {
    async fn send(
        &self,
        node: usize,
        (method, path, body): (&str, String, Option<Value>),
        deed: impl FnOnce(Option<&Reply>) -> Deed,
    ) -> Deed {
        let start = self.began.elapsed().as_secs_f64();
        let mut request = self.clients.lock().unwrap()[node].request(method, &path);
        if let Some(body) = body {
            request = request.json(&body);
        }
        let reply = Reply::try_to(request).await.ok();
        let (span, deed) = (start..self.began.elapsed().as_secs_f64(), deed(reply.as_ref()));
        let status = reply.map(|reply| reply.status);
        self.calls.borrow_mut().push(Call { node, span, status, deed: deed.clone() });
        deed
    }

    async fn create(&self, node: usize, url: String) -> Option<String> {
        let request = ("POST", "/shorten".into(), Some(json!({"url": url})));
        let key = |reply: Option<&Reply>| reply.filter(|reply| reply.status < 300).map(Reply::key);
        match self.send(node, request, |reply| Deed::Create { url, key: key(reply) }).await {
            Deed::Create { key, .. } => key,
            _ => None,
        }
    }

    async fn edit(&self, node: usize, key: String, version: u32) {
        let path = format!("/api/v1/links/{key}");
        let target = json!({"url": format!("https://example.com/{key}/{version}")});
        let request =
            if version == DELETED { ("DELETE", path, None) } else { ("PATCH", path, Some(target)) };
        self.send(node, request, |_| Deed::Edit { key, version }).await;
    }

    async fn visit(&self, node: usize, key: String) {
        let version = |reply: &Reply| match reply.status {
            301 => reply.header("location").rsplit('/').next().map(|last| last.parse().unwrap()),
            410 => Some(DELETED),
            _ => None,
        };
        let request = ("GET", format!("/{key}"), None);
        self.send(node, request, |reply| Deed::Visit { key, saw: reply.and_then(version) }).await;
    }

    async fn client(&self, mut rng: StdRng, is_over: impl Fn() -> bool) {
        let mut own: Option<(String, u32)> = None;
        while !is_over() {
            let node = rng.random_range(0..3);
            match (rng.random_range(0..100), own.take()) {
                (_, None) => {
                    let url = format!("https://example.com/{}/0", rng.random::<u64>());
                    own = self.create(node, url).await.map(|key| (key, 0));
                    self.keys.borrow_mut().extend(own.iter().map(|(key, _)| key.clone()));
                }
                (0, Some((key, _))) => self.edit(node, key, DELETED).await,
                (1, Some(_)) => {}
                (2..14, Some((key, version))) => {
                    self.edit(node, key.clone(), version + 1).await;
                    own = Some((key, version + 1));
                }
                (14..24, kept) => {
                    own = kept;
                    // All clients want the same URL for a moment.
                    let moment = self.began.elapsed().as_millis() / 300;
                    self.create(node, format!("https://example.com/shared/{moment}")).await;
                }
                (_, kept) => {
                    own = kept;
                    let keys = self.keys.borrow().clone();
                    let recent = &keys[keys.len().saturating_sub(RECENT)..];
                    self.visit(node, recent.choose(&mut rng).unwrap().clone()).await;
                }
            }
            sleep(15).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn the_promises_hold_under_random_faults() {
    let seed = setting("FAULT_SEED");
    let mut world = World::new();
    let (began, clients) = (Instant::now(), Arc::clone(&world.clients));
    let traffic = Traffic { began, clients, calls: RefCell::default(), keys: RefCell::default() };
    let havoc = std::thread::spawn(move || (world.wreak(rng(CLIENTS), began), world));
    join_all((0..CLIENTS).map(|client| traffic.client(rng(client), || havoc.is_finished()))).await;
    let (faults, world) = havoc.join().unwrap();

    // Once all is quiet, every node has to show every acknowledged write.
    sleep(3000).await;
    let keys = traffic.keys.take();
    for key in &keys {
        join_all((0..3).map(|node| traffic.visit(node, key.clone()))).await;
    }
    sleep(2500).await;
    let (admin, mut clicks) = (world.nodes[0].token(&world.token), HashMap::new());
    for key in keys {
        let path = format!("/api/v1/links/{key}");
        if admin.get(&path).await.status == 410 {
            admin.send("POST", &format!("{path}/restore")).await.is(200);
        }
        let count = admin.link(&key).await["clicks"].as_u64().unwrap();
        clicks.insert(key, usize::try_from(count).unwrap());
    }

    let history = History { calls: traffic.calls.take(), faults };
    let answered = |status| history.calls.iter().filter(|call| call.status == Some(status)).count();
    let statuses = [200, 201, 301, 503].map(|status| (status, answered(status)));
    println!("{} calls, by status {statuses:?}", history.calls.len());
    assert!(statuses.iter().all(|(_, count)| *count > 0));
    let broken = history.violations(&clicks);
    let first = broken[..broken.len().min(10)].join("\n");
    assert!(broken.is_empty(), "seed {seed}: {} broken promises, such as\n{first}", broken.len());
}
