//! Redis as something that may fail at any time.
//!
//! A call either answers or gives `None`, within what is left of its request's `Budget`. A server
//! that stops answering opens a breaker, after which calls cost nothing until it is back.

pub mod budget;
pub mod command;
pub mod lock;
#[cfg(test)]
mod tests;
mod topology;

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use redis::{ErrorKind, Pipeline, RedisResult, ServerErrorKind, Value};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::budget::Budget;
use self::topology::{Connection, Pool};
use crate::outage::Outage;
use crate::per_thread::PerThread;

const PROBE_EVERY: Duration = Duration::from_millis(500);
const PROBE_DEADLINE: Duration = Duration::from_secs(1);
/// Long enough to get past Sentinels that do not answer.
const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// A call that had less time than this says nothing about the server.
const FAIR_TRY: Duration = Duration::from_millis(100);
/// Room for a whole batch of the longest links.
const UNSENT_BYTES: usize = 10 << 20;
const SILENT: &str = "no answer in time";

#[derive(Clone)]
pub struct Redis(Arc<Shared>);

struct Shared {
    pool: Pool,
    /// A connection's work is done by the thread that made it, so each thread keeps its own.
    connections: PerThread<Arc<Slot>>,
    breaker: Outage,
    /// A full server refuses writes and still answers reads.
    refusing: Outage,
    /// A permit for each byte that `write_behind` may have on its way.
    unsent: Arc<Semaphore>,
    prefix: String,
}

#[derive(Default)]
struct Slot {
    connection: Mutex<Option<Connection>>,
    connecting: Arc<tokio::sync::Mutex<()>>,
}

impl Redis {
    /// Whether `url` has a form that `new` accepts.
    pub fn check_url(url: &str) -> Result<(), String> {
        Pool::new(url).map(drop)
    }

    /// Succeeds whether or not the server is up.
    pub fn new(url: &str, install_id: &str) -> Result<Self, String> {
        let (pool, hosts) = Pool::new(url)?;
        let shared = Arc::new(Shared {
            pool,
            connections: PerThread::new(Arc::default),
            breaker: Outage::new(format!("redis {hosts}")),
            refusing: Outage::new(format!("redis writes {hosts}")),
            unsent: Arc::new(Semaphore::new(UNSENT_BYTES)),
            prefix: format!("snowlink:{install_id}"),
        });
        tokio::spawn(watch(Arc::downgrade(&shared)));
        Ok(Self(shared))
    }

    /// A key of this deployment's own, so that several can share a server.
    pub fn key(&self, name: std::fmt::Arguments<'_>) -> String {
        format!("{}:{name}", self.0.prefix)
    }

    pub fn is_up(&self) -> bool {
        !self.0.breaker.is_on()
    }

    pub fn takes_writes(&self) -> bool {
        !self.0.refusing.is_on()
    }

    pub fn open_connections(&self) -> usize {
        self.0.connections.iter().filter(|slot| slot.connection.lock().is_some()).count()
    }

    /// Runs `call` at most once. After `None`, it may or may not have taken effect.
    pub async fn call<T, Call>(
        &self,
        budget: &mut Budget,
        call: impl FnOnce(Connection) -> Call,
    ) -> Option<T>
    where
        Call: Future<Output = RedisResult<T>>,
    {
        if !self.is_up() || budget.left().is_zero() {
            return None;
        }
        let shared = &*self.0;
        let slot = shared.connections.mine();
        let connection = match slot.current() {
            Some(connection) => connection,
            None => budget.spend(self.connect(slot)).await??,
        };
        let had_time = budget.left() >= FAIR_TRY;
        match budget.spend(call(connection)).await {
            Some(Ok(value)) => return Some(value),
            // The server is there, or may be: the next call tries a new connection.
            Some(Err(error)) if needs_new_connection(&error) => *slot.connection.lock() = None,
            Some(Err(error)) => shared.refusing.begin(error),
            None if had_time => shared.trip(SILENT),
            None => {}
        }
        None
    }

    /// Connects in a task of its own. A handshake may take longer than any one request can wait,
    /// and would never finish if each request began it anew.
    async fn connect(&self, slot: &Arc<Slot>) -> Option<Connection> {
        let turn = Arc::clone(&slot.connecting).lock_owned().await;
        if slot.current().is_none() && self.is_up() {
            let shared = Arc::clone(&self.0);
            let slot = Arc::clone(slot);
            let connecting = tokio::spawn(async move {
                // Whether that is an outage is for the probe to say, which has fresher news.
                *slot.connection.lock() = shared.connect().await.ok();
                drop(turn);
            });
            connecting.await.ok()?;
        }
        slot.current()
    }

    /// Notes that the server has just taken a write.
    pub fn took_write(&self) {
        self.0.refusing.end();
    }

    /// Sends commands of which the first is a write, and gives their answers.
    pub async fn write(&self, budget: &mut Budget, commands: &Pipeline) -> Option<Vec<Value>> {
        let answers = self.call(budget, async |mut conn| {
            conn.all(commands).await?.into_iter().map(Value::extract_error).collect()
        });
        answers.await.inspect(|_| self.took_write())
    }

    /// Sends writes that nobody waits for. They only save work, so they are dropped if too many
    /// are on their way.
    pub fn write_behind(&self, commands: Pipeline) {
        if !self.is_up() || commands.is_empty() {
            return;
        }
        let bytes = u32::try_from(command::bytes(&commands)).unwrap_or(u32::MAX);
        let Ok(room) = Arc::clone(&self.0.unsent).try_acquire_many_owned(bytes) else { return };
        let redis = self.clone();
        tokio::spawn(async move {
            redis.write(&mut Budget::patient(), &commands).await;
            drop(room);
        });
    }
}

/// A master that was demoted keeps answering, so its refusal counts as a lost connection.
fn needs_new_connection(error: &redis::RedisError) -> bool {
    error.code().is_none() || error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
}

impl Shared {
    async fn connect(&self) -> Result<Connection, String> {
        answer_within(CONNECT_DEADLINE, Box::pin(self.pool.connect())).await
    }

    /// Whether the server answers. Gives the connection to ask on next time.
    async fn probe(&self, last: Option<Connection>) -> Result<Connection, String> {
        let Some(last) = last else {
            let connection = self.connect().await?;
            return answer_within(PROBE_DEADLINE, ping(connection)).await;
        };
        // The breaker is still closed, so a new connection gets less time than it does above.
        answer_within(PROBE_DEADLINE, async {
            if let Ok(connection) = ping(last).await {
                return Ok(connection);
            }
            // A server that has restarted, or has only closed its connections, is not down.
            self.forget_connections();
            ping(self.connect().await?).await
        })
        .await
    }

    fn trip(&self, cause: impl std::fmt::Display) {
        self.breaker.begin(cause);
        self.forget_connections();
    }

    fn forget_connections(&self) {
        self.connections.iter().for_each(|slot| *slot.connection.lock() = None);
    }
}

async fn ping(mut connection: Connection) -> Result<Connection, String> {
    let answer = redis::cmd("PING").exec_async(&mut connection).await;
    answer.map(|()| connection).map_err(|cause| cause.to_string())
}

async fn answer_within<T>(
    time: Duration,
    work: impl Future<Output = Result<T, String>>,
) -> Result<T, String> {
    timeout(time, work).await.unwrap_or_else(|_| Err(SILENT.into()))
}

impl Slot {
    fn current(&self) -> Option<Connection> {
        self.connection.lock().clone()
    }
}

/// Notices an outage without traffic, and is the only one to end it.
async fn watch(shared: Weak<Shared>) {
    let mut last = None;
    while let Some(shared) = shared.upgrade() {
        match shared.probe(last.take()).await {
            Ok(connection) => {
                last = Some(connection);
                shared.breaker.end();
            }
            Err(cause) => shared.trip(cause),
        }
        drop(shared);
        tokio::time::sleep(PROBE_EVERY).await;
    }
}

/// `days` in seconds, give or take a tenth, so that keys written together do not expire together.
pub fn lifetime(days: u64) -> u64 {
    let seconds = days * 86_400;
    rand::random_range(seconds - seconds / 10..=seconds + seconds / 10)
}
