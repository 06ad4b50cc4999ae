//! Many connections that each send one request after another.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use reqwest::RequestBuilder;

use crate::harness::Reply;

/// Stands for a connection that was closed without an answer.
pub const CUT_OFF: u16 = 0;

/// How often each status came.
#[derive(Debug, Default)]
pub struct Statuses(BTreeMap<u16, usize>);

impl Statuses {
    pub fn count(&self, status: u16) -> usize {
        self.0.get(&status).copied().unwrap_or(0)
    }

    /// Checks that the first of `allowed` came, and nothing but those.
    #[track_caller]
    pub fn are(self, allowed: &[u16]) -> Self {
        assert!(self.count(allowed[0]) > 0, "{self:?}");
        assert!(self.0.keys().all(|status| allowed.contains(status)), "{self:?}");
        self
    }
}

/// Each connection sends at least once, and goes on for `time`. `request` gets its number.
pub async fn crowd(
    connections: usize,
    time: Duration,
    request: impl Fn(usize) -> RequestBuilder,
) -> Statuses {
    let end = Instant::now() + time;
    let one = async |number| {
        let mut statuses = Vec::new();
        while statuses.is_empty() || Instant::now() < end {
            statuses
                .push(Reply::try_to(request(number)).await.map_or(CUT_OFF, |reply| reply.status));
        }
        statuses
    };
    let mut statuses = Statuses::default();
    for status in join_all((0..connections).map(one)).await.into_iter().flatten() {
        *statuses.0.entry(status).or_default() += 1;
    }
    statuses
}
