//! Three nodes on a Postgres and a Redis of their own, and the faults that strike them at random.
//!
//! `FAULT_SEED` picks the faults and the requests, and `FAULT_ROUNDS` how often each fault strikes.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::history::{Fault, Span};
use crate::harness::receiver::LOOPBACK;
use crate::harness::servers::{PostgresServer, Proxy, RedisServer};
use crate::harness::{Client, Deployment, Node};

pub fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |text| text.parse().unwrap())
}

/// Each `part` of a test has numbers of its own.
pub fn rng(part: u64) -> StdRng {
    StdRng::seed_from_u64(setting("FAULT_SEED").wrapping_mul(100).wrapping_add(part))
}

#[derive(Debug, Clone, Copy)]
enum Injection {
    CrashPostgres,
    FreezePostgres,
    CutCommits,
    RollBackRedis,
    FreezeRedis,
    FillAndFlushRedis,
    KillNode,
    StopNode,
    PauseNode,
}

pub struct World {
    pub nodes: [Node; 3],
    pub deployment: Deployment,
    proxy: Proxy,
    postgres: PostgresServer,
    redis: RedisServer,
    pub token: String,
    pub clients: Arc<Mutex<[Client; 3]>>,
}

fn start_node(deployment: &Deployment, number: usize) -> Node {
    let settings = [["--id-scheme", "segment"], ["--id-scheme", "daily"], ["--memory-cache", "0"]];
    deployment.start(&[settings[number], LOOPBACK].concat())
}

impl World {
    pub fn new() -> Self {
        let (postgres, redis) = (PostgresServer::started(), RedisServer::started());
        let proxy = Proxy::to(&postgres);
        let deployment = Deployment::on(&proxy.url(), Some(redis.url()));
        let token = deployment.user("admin");
        let nodes = [0, 1, 2].map(|number| start_node(&deployment, number));
        let clients = Arc::new(Mutex::new(nodes.each_ref().map(|node| node.token(&token))));
        Self { nodes, deployment, proxy, postgres, redis, token, clients }
    }

    pub fn inject_faults(&mut self, mut rng: StdRng, began: Instant) -> Vec<(Fault, Span)> {
        use Injection::*;
        let mut faults = Vec::new();
        for _ in 0..setting("FAULT_ROUNDS") {
            let mut injections = [
                CrashPostgres,
                FreezePostgres,
                CutCommits,
                RollBackRedis,
                FreezeRedis,
                FillAndFlushRedis,
                KillNode,
                StopNode,
                PauseNode,
            ];
            injections.shuffle(&mut rng);
            for injection in injections {
                std::thread::sleep(Duration::from_millis(rng.random_range(200..1000)));
                let length = Duration::from_millis(rng.random_range(300..3000));
                let start = began.elapsed().as_secs_f64();
                let fault = self.inject(injection, rng.random_range(0..3), length);
                let span = start..began.elapsed().as_secs_f64();
                println!("{span:.2?} {injection:?}: {fault:?}");
                faults.push((fault, span));
            }
        }
        faults
    }

    /// Returns once the fault is over.
    fn inject(&mut self, injection: Injection, node: usize, length: Duration) -> Fault {
        let wait = || std::thread::sleep(length);
        match injection {
            Injection::CrashPostgres => {
                self.postgres.kill();
                wait();
                self.postgres.start();
                Fault::Database
            }
            Injection::FreezePostgres => {
                self.postgres.freeze();
                wait();
                self.postgres.thaw();
                Fault::Database
            }
            Injection::CutCommits => {
                self.proxy.cut_commits(40);
                wait();
                self.proxy.cut_commits(0);
                Fault::Database
            }
            Injection::RollBackRedis => {
                self.redis.cli(&["save"]);
                wait();
                self.redis.kill();
                self.redis.start();
                Fault::Redis
            }
            Injection::FreezeRedis => {
                self.redis.freeze();
                wait();
                self.redis.thaw();
                Fault::Redis
            }
            Injection::FillAndFlushRedis => {
                self.redis.cli(&["config", "set", "maxmemory", "1"]);
                wait();
                self.redis.cli(&["flushall"]);
                self.redis.cli(&["config", "set", "maxmemory", "0"]);
                Fault::Redis
            }
            Injection::KillNode => {
                self.restart(node, Signal::SIGKILL);
                Fault::Killed(node)
            }
            Injection::StopNode => {
                self.restart(node, Signal::SIGTERM);
                Fault::Stopped(node)
            }
            Injection::PauseNode => {
                self.nodes[node].signal(Signal::SIGSTOP);
                wait();
                self.nodes[node].signal(Signal::SIGCONT);
                Fault::Paused(node)
            }
        }
    }

    fn restart(&mut self, node: usize, signal: Signal) {
        self.nodes[node].end(signal);
        self.nodes[node] = start_node(&self.deployment, node);
        self.clients.lock().unwrap()[node] = self.nodes[node].token(&self.token);
    }
}
