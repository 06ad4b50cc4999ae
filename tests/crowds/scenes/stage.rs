//! A node under a memory cap, a user who makes trouble, and a bystander.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::bystander::{self, Served};
use crate::harness::{Client, Deployment, Node, Value, json};

/// The promised 300 MB.
pub const PROMISED_KIB: u64 = 300_000_000 / 1024;
/// Past it an allocation fails, and the node aborts.
const CAP: &str = "--data=512000000";
/// Nearly the longest that a target may be.
const LONG_URL_BYTES: usize = 32_000;

/// An unoptimised build gets less data and shorter crowds.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "the tests use one and the benchmark the other")]
pub enum Size {
    Test,
    Full,
}

pub struct Stage {
    /// First, so that it can still show its log when it is dropped.
    pub node: Node,
    pub deployment: Deployment,
    pub size: Size,
    /// The token of the troublemaker, who is an admin so that scenes can read the metrics.
    token: String,
    pub bystander_token: String,
    pub served: Served,
}

impl Stage {
    pub async fn new(deployment: Deployment, size: Size) -> Self {
        // The client opens more connections than a crowd has, while those before are slow to open.
        assert!(rlimit::increase_nofile_limit(16_384).unwrap() >= 4096);
        let token = deployment.user("admin-crowd");
        let bystander_token = deployment.user("bystander");
        let node = deployment.start_under(&[CAP]);
        Self { node, deployment, size, token, bystander_token, served: Served::default() }
    }

    /// Starts the node again, under one more limit of `prlimit`.
    pub fn restart_under(&mut self, limit: &str) {
        self.node = self.deployment.start_under(&[CAP, limit]);
    }

    /// Starts the node again, with settings.
    pub fn restart_with(&mut self, settings: &[(&str, &str)]) {
        self.deployment
            .env
            .extend(settings.iter().map(|&(name, value)| (name.into(), value.into())));
        self.node = self.deployment.start_under(&[CAP]);
    }

    /// The user who makes the trouble.
    pub fn user(&self) -> Client {
        self.node.token(&self.token)
    }

    /// A request of that user's, as bytes for a socket.
    pub fn raw_get(&self, path: &str) -> String {
        format!("GET {path} HTTP/1.1\r\nhost: test\r\nauthorization: Bearer {}\r\n\r\n", self.token)
    }

    pub fn pick<T>(&self, for_test: T, full: T) -> T {
        if self.size == Size::Test { for_test } else { full }
    }

    pub fn crowd_time(&self) -> Duration {
        Duration::from_secs(self.pick(2, 10))
    }

    /// Runs `trouble` while the bystander goes about their work, on a thread of their own.
    pub async fn beside<T>(&mut self, trouble: impl Future<Output = T>) -> T {
        let is_over = Arc::new(AtomicBool::new(false));
        let url = self.node.url.clone();
        let token = self.bystander_token.clone();
        let watched = Arc::clone(&is_over);
        let bystander =
            tokio::task::spawn_blocking(move || bystander::work(&url, &token, &watched));
        // Also if the scene fails, or the runtime would wait for the bystander for ever.
        let ending = Ending(is_over);
        let outcome = trouble.await;
        drop(ending);
        self.served.add(bystander.await.unwrap());
        outcome
    }

    /// Imports JSON Lines records as the troublemaker's links.
    pub fn import(&self, links: impl Iterator<Item = Value>) {
        let mut file = json!({"type": "snowlink", "version": 1}).to_string();
        for mut link in links {
            link["type"] = "link".into();
            file += &format!("\n{link}");
        }
        let imported =
            self.deployment.feed(&["import", "-", "--owner=admin-crowd"], file.as_bytes());
        assert!(imported.status.success(), "{}", String::from_utf8_lossy(&imported.stderr));
    }

    /// Links with the keys `long0` and on, whose targets are one long run of `!`.
    pub fn import_long_links(&self, count: usize) {
        self.import((0..count).map(|n| json!({"key": format!("long{n}"), "url": long_url(n)})));
    }
}

pub fn long_url(number: usize) -> String {
    format!("https://example.com/{number}/{}", "!".repeat(LONG_URL_BYTES))
}

struct Ending(Arc<AtomicBool>);

impl Drop for Ending {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
