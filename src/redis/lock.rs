//! The Redis `SET NX` lock on a URL, and the record of which key a URL already has.
//!
//! Both only save work. The unique index in SQL keeps the promise of one key for a URL, so the
//! lock may be lost, expire or be skipped, and a remembered key is a hint to be confirmed.

use std::sync::Arc;
use std::time::Duration;

use redis::{Pipeline, Value};

use super::budget::Budget;
use super::command::add_command;
use super::{Redis, lifetime};
use crate::metrics::Metrics;
use crate::model::link::url_hash::UrlHash;
use crate::secret;

/// How long a dead holder's lock lingers. Others wait only as long as their budget allows.
const LOCK_MILLIS: u64 = 3000;
const URL_DAYS: u64 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

const RELEASE: &str =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

pub struct UrlLocks {
    redis: Redis,
    metrics: Arc<Metrics>,
}

/// One create's dealings with Redis. Dropping it writes what was learnt and frees the lock, also
/// when the client has gone away.
pub struct UrlLock {
    redis: Redis,
    lock_key: String,
    url_key: String,
    /// Present if the lock is, or may be, ours.
    token: Option<String>,
    writes: Pipeline,
    /// The key that this URL had when it was last shortened.
    pub known_key: Option<String>,
}

impl UrlLocks {
    pub fn new(redis: Redis, metrics: Arc<Metrics>) -> Self {
        Self { redis, metrics }
    }

    /// Returns once the lock is won, another's key is known, or the budget is spent.
    pub async fn acquire(&self, hash: &UrlHash, budget: &mut Budget) -> UrlLock {
        let token = secret::random();
        let mut lock = UrlLock {
            redis: self.redis.clone(),
            lock_key: self.redis.key(format_args!("lock:{}", hash.0)),
            url_key: self.redis.key(format_args!("url:{}", hash.0)),
            token: None,
            writes: Pipeline::new(),
            known_key: None,
        };
        let mut attempt = Pipeline::new();
        add_command(&mut attempt, "SET")
            .arg(&lock.lock_key)
            .arg(&token)
            .arg("NX")
            .arg("PX")
            .arg(LOCK_MILLIS);
        add_command(&mut attempt, "GET").arg(&lock.url_key);
        lock.token = Some(token);

        let mut pause = FIRST_PAUSE;
        let mut has_waited = false;
        while let Some(answers) = self.redis.write(budget, &attempt).await {
            if let Some(Value::BulkString(key)) = answers.get(1) {
                lock.known_key = String::from_utf8(key.clone()).ok();
            }
            if answers.first() != Some(&Value::Nil) {
                break;
            }
            if lock.known_key.is_none() && !has_waited {
                has_waited = true;
                self.metrics.lock_waits.inc();
            }
            if lock.known_key.is_some() || !budget.pause(pause).await {
                lock.token = None;
                break;
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        lock
    }
}

impl UrlLock {
    /// Records the URL's `key`, after the cache's own `writes`, and then frees the lock.
    pub fn finish(mut self, key: &str, writes: Pipeline) {
        self.writes = writes;
        add_command(&mut self.writes, "SETEX").arg(&self.url_key).arg(lifetime(URL_DAYS)).arg(key);
    }
}

impl Drop for UrlLock {
    fn drop(&mut self) {
        if let Some(token) = &self.token {
            add_command(&mut self.writes, "EVAL")
                .arg(RELEASE)
                .arg(1)
                .arg(&self.lock_key)
                .arg(token);
        }
        self.redis.write_behind(std::mem::take(&mut self.writes));
    }
}
