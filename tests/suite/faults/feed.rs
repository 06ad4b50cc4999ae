//! Programs change links on three nodes, and another reads the feed, while faults strike at random.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rand::RngExt;
use rand::rngs::StdRng;

use super::world::{World, rng};
use crate::harness::receiver::Receiver;
use crate::harness::{Client, Reply, Value, json, sleep};

const WRITERS: u64 = 4;
const CHANGES: usize = 10_000;
const LINKS_A_BATCH: usize = 20;

type EventsByKey = BTreeMap<String, Vec<String>>;

struct Program {
    clients: Arc<Mutex<[Client; 3]>>,
    rng: StdRng,
}

impl Program {
    /// Tries any node until one has done all of it. Every call here can be repeated without harm.
    async fn insist(&mut self, method: &str, path: &str, body: Value) -> Value {
        let key = self.rng.random::<u64>().to_string();
        let give_up = Instant::now() + Duration::from_secs(120);
        loop {
            let client = self.clients.lock().unwrap()[self.rng.random_range(0..3)]
                .with("idempotency-key", &key);
            let request = client.request(method, path);
            let reply =
                Reply::try_to(if body.is_null() { request } else { request.json(&body) }).await;
            if let Ok(reply) = reply
                && ![408, 503].contains(&reply.status)
                && !reply.text.contains(r#""status":503"#)
            {
                return reply.is(200).json();
            }
            assert!(Instant::now() < give_up, "{method} {path} keeps failing");
            sleep(50).await;
        }
    }

    async fn write_batch(&mut self, done: &RefCell<EventsByKey>) {
        let links = vec![json!({"url": "example.com", "title": "0"}); LINKS_A_BATCH];
        let made = self.insist("POST", "/api/v1/links/batch", json!({"links": links})).await;
        let results = made["results"].as_array().unwrap();
        let keys: Vec<_> =
            results.iter().map(|link| link["key"].as_str().unwrap().to_owned()).collect();
        let note = |keys: &[String], event: &str| {
            for key in keys {
                done.borrow_mut().entry(key.clone()).or_default().push(event.into());
            }
        };
        note(&keys, "link.created");
        for title in ["1", "2"] {
            self.insist("PATCH", &format!("/api/v1/links/{}", keys[0]), json!({"title": title}))
                .await;
            note(&keys[..1], &format!("link.updated {title}"));
        }
        for (action, event) in [
            ("disable", "link.updated yes"),
            ("enable", "link.updated no"),
            ("delete", "link.deleted"),
            ("restore", "link.restored"),
        ] {
            self.insist("POST", "/api/v1/links/bulk", json!({"keys": keys, "action": action}))
                .await;
            note(&keys, event);
        }
    }

    /// Until a page is empty that was asked for after `is_over`.
    async fn read_feed(&mut self, is_over: &Cell<bool>) -> Vec<Value> {
        let mut events = Vec::new();
        let mut cursor = String::new();
        loop {
            let was_over = is_over.get();
            let path =
                format!("/api/v1/events?after={cursor}&limit={}", self.rng.random_range(1..300));
            let page = self.insist("GET", &path, Value::Null).await;
            cursor = page["next"].as_str().unwrap().into();
            match page["events"].as_array().unwrap().as_slice() {
                [] if was_over => return events,
                [] => sleep(10).await,
                more => events.extend_from_slice(more),
            }
        }
    }
}

fn events_by_key(events: &[Value]) -> EventsByKey {
    let mut by_key = EventsByKey::new();
    for event in events {
        let changes = event["data"]["changes"].as_object().into_iter().flatten();
        let words = [&event["type"]].into_iter().chain(changes.map(|(_, change)| &change["new"]));
        let summary = words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ");
        by_key.entry(event["data"]["key"].as_str().unwrap().into()).or_default().push(summary);
    }
    by_key
}

#[tokio::test]
#[ignore = "needs Postgres and Redis: tests/run"]
async fn the_feed_has_every_change_once_and_in_order_under_random_faults() {
    let mut world = World::new();
    let clients = Arc::clone(&world.clients);
    let program = |part| Program { clients: Arc::clone(&clients), rng: rng(part) };
    let receiver = Receiver::started();
    receiver.subscribe(&world.nodes[0].token(&world.token), &["link.deleted"]).await;
    let injector =
        std::thread::spawn(move || (world.inject_faults(rng(WRITERS + 1), Instant::now()), world));

    let done = RefCell::new(EventsByKey::new());
    let changes = || done.borrow().values().map(Vec::len).sum::<usize>();
    let write = async |part| {
        let mut writer = program(part);
        while !injector.is_finished() || changes() < CHANGES {
            writer.write_batch(&done).await;
            sleep(if injector.is_finished() { 0 } else { 200 }).await;
        }
    };
    let is_over = Cell::new(false);
    let write_all = async {
        join_all((0..WRITERS).map(write)).await;
        // A commit that was cut off may hold the feed for a moment.
        sleep(3000).await;
        is_over.set(true);
    };
    let mut reader = program(WRITERS);
    let ((), events) = tokio::join!(write_all, reader.read_feed(&is_over));
    let (_, _world) = injector.join().unwrap();

    println!("{} changes, {} events", changes(), events.len());
    let seen = events_by_key(&events);
    for (key, expected) in done.borrow().iter() {
        assert_eq!(seen.get(key), Some(expected), "{key}");
    }
    assert_eq!(events.len(), changes(), "a repeated call has made links of its own");
    assert_eq!(events_by_key(&receiver.await_events(seen.len()).await).len(), seen.len());
}
