//! Someone who has nothing to do with the crowd, though they come from the same address.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use reqwest::RequestBuilder;

use crate::harness::{Client, PASSWORD, Reply, json, sleep};

const PAUSE_MILLIS: u64 = 50;

/// How the bystander's requests went.
#[derive(Default)]
pub struct Served {
    pub errors: Vec<String>,
    pub millis: Vec<f64>,
}

impl Served {
    pub fn add(&mut self, more: Self) {
        self.errors.extend(more.errors);
        self.millis.extend(more.millis);
    }

    async fn ask(&mut self, what: &str, status: u16, request: RequestBuilder) {
        let start = Instant::now();
        match Reply::try_to(request).await {
            Ok(reply) if reply.status == status => {}
            Ok(reply) => self.errors.push(format!("{what}: {} {}", reply.status, reply.text)),
            Err(error) => self.errors.push(format!("{what}: {error:?}")),
        }
        self.millis.push(start.elapsed().as_secs_f64() * 1e3);
    }
}

/// Round after round until the crowd `is_over`, and at least once.
pub fn work(url: &str, token: &str, is_over: &AtomicBool) -> Served {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut served = Served::default();
        loop {
            // On new connections, so that getting one is tested too.
            round(&Client::new(url), token, &mut served).await;
            if is_over.load(Ordering::Relaxed) {
                return served;
            }
            sleep(PAUSE_MILLIS).await;
        }
    })
}

async fn round(visitor: &Client, token: &str, served: &mut Served) {
    let user = visitor.token(token);
    let key = format!("by{:x}", rand::random::<u64>());
    let link = json!({"url": "https://example.com/", "key": key, "max_clicks": 5});
    let edit = user.request("PATCH", &format!("/api/v1/links/{key}"));
    let login = [("name", "bystander"), ("password", PASSWORD)];

    served.ask("create", 201, user.request("POST", "/shorten").json(&link)).await;
    served.ask("capped visit", 301, visitor.request("GET", &format!("/{key}"))).await;
    served.ask("edit", 200, edit.json(&json!({"max_clicks": null}))).await;
    served.ask("uncached visit", 301, visitor.request("GET", &format!("/{key}"))).await;
    served.ask("cached visit", 301, visitor.request("GET", &format!("/{key}"))).await;
    served.ask("list", 200, user.request("GET", "/api/v1/links")).await;
    served.ask("stats", 200, user.request("GET", "/api/v1/stats")).await;
    served.ask("login", 303, visitor.request("POST", "/-/login").form(&login)).await;
}
