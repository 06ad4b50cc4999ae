//! Finding a host of the URL that answers.
//!
//! The driver would wait for good on a host that accepts a connection and then says nothing. Here
//! each host has only a head start on the next, and one that failed is tried last from then on.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use rand::seq::SliceRandom;
use tokio::time::{Instant, timeout};
use tokio_postgres::config::LoadBalanceHosts;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::session::Session;
use super::url::Host;

/// Under the 2.4 s that a request waits, so that a silent host is noted before its caller leaves.
const HEAD_START: Duration = Duration::from_secs(2);
const ANSWER_DEADLINE: Duration = Duration::from_secs(10);

pub struct Hosts {
    hosts: Vec<Host>,
    /// When each host last failed, was slow or was read-only. `None` once it has worked again.
    failures: Mutex<Vec<Option<Instant>>>,
    tls: MakeRustlsConnect,
}

pub struct Connected {
    pub session: Session,
    /// The place of its host in the URL.
    pub host: usize,
    is_read_only: bool,
}

impl Hosts {
    pub fn new(hosts: Vec<Host>, tls: MakeRustlsConnect) -> Self {
        Self { failures: Mutex::new(vec![None; hosts.len()]), hosts, tls }
    }

    /// The error names every host with its cause.
    pub async fn connect(&self) -> Result<Connected, String> {
        let mut untried = self.in_order().into_iter();
        let mut attempts = FuturesUnordered::new();
        let mut causes = Vec::new();
        loop {
            let newest = untried.next();
            attempts.extend(newest.map(|host| self.attempt(host)));
            match timeout(HEAD_START, attempts.next()).await {
                Ok(Some(Ok(connected))) => {
                    self.note_success(&connected);
                    return Ok(connected);
                }
                Ok(Some(Err(cause))) => causes.push(cause),
                Ok(None) => return Err(causes.join("; ")),
                Err(_) => {
                    if let Some(host) = newest {
                        self.note_failure(host, "it is slow to answer");
                    }
                }
            }
        }
    }

    pub async fn open_session(&self, host: usize) -> Result<Session, String> {
        Session::open(&self.hosts[host].config, &self.tls).await
    }

    /// Those that have not failed come first, and the one that failed last comes last.
    fn in_order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.hosts.len()).collect();
        if self.hosts[0].config.get_load_balance_hosts() == LoadBalanceHosts::Random {
            order.shuffle(&mut rand::rng());
        }
        let failures = self.failures.lock();
        order.sort_by_key(|&host| failures[host]);
        order
    }

    async fn attempt(&self, host: usize) -> Result<Connected, String> {
        let connecting = async {
            let mut session = self.open_session(host).await?;
            let is_read_only = session.query_value("SHOW transaction_read_only").await? == "on";
            Ok(Connected { session, host, is_read_only })
        };
        let outcome = timeout(ANSWER_DEADLINE, connecting).await;
        outcome.unwrap_or_else(|_| Err("no answer in time".to_owned())).map_err(|cause| {
            self.note_failure(host, &cause);
            format!("{}: {cause}", self.hosts[host].name)
        })
    }

    /// A standby goes last too. A node that settled on one would never return to the primary.
    fn note_success(&self, connected: &Connected) {
        self.failures.lock()[connected.host] = connected.is_read_only.then(Instant::now);
    }

    fn note_failure(&self, host: usize, cause: &str) {
        let was_working = self.failures.lock()[host].replace(Instant::now()).is_none();
        if was_working && self.hosts.len() > 1 {
            tracing::info!(host = self.hosts[host].name, cause, "passing over a PostgreSQL host");
        }
    }
}
