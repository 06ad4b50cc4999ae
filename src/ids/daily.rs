//! Daily IDs: decimal `YYDDD` and a 12-digit sequence that restarts each UTC day, counted in Redis.
//!
//! Left to itself Redis would repeat numbers after a flush, restart or failover. So its script
//! counts only inside a block reserved in SQL, and a block is offered to it exactly once.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use redis::Script;
use tokio::sync::Mutex;

use crate::error::{Error, Result};
use crate::redis::Redis;
use crate::redis::budget::Budget;
use crate::store::Store;

const SEQUENCE: i64 = 1_000_000_000_000;
/// IDs that one server gives from a block. A day has room for a million blocks, over all servers.
const BLOCK: i64 = 1_000_000;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("daily.lua")));

pub struct Daily {
    store: Store,
    servers: Vec<Redis>,
    turn: AtomicUsize,
    /// Callers who find the same block used up would otherwise each reserve another.
    reserving: Mutex<()>,
}

/// The identity of the server that it is for, a day since 1970, a first number and an end.
type Block = (String, i64, i64, i64);

/// What `daily.lua` answers.
enum Reply {
    Drawn { day: i64, first: i64 },
    NeedsBlock { today: i64, identity: String },
}

impl Daily {
    pub fn new(store: Store, servers: Vec<Redis>) -> Self {
        Self { store, servers, turn: AtomicUsize::new(0), reserving: Mutex::new(()) }
    }

    pub fn servers(&self) -> &[Redis] {
        &self.servers
    }

    /// `None` if no server answers. Each is tried twice, as the first try may only find that an
    /// old connection has closed.
    pub async fn draw(&self, count: i64, budget: &mut Budget) -> Result<Option<Vec<i64>>> {
        let skip = self.turn.fetch_add(1, Ordering::Relaxed) % self.servers.len().max(1);
        let in_turn = (0..).zip(&self.servers).cycle().skip(skip);
        for (place, server) in in_turn.take(self.servers.len() * 2) {
            if let Some((day, first)) = self.draw_from(server, place, count, budget).await? {
                let prefix = prefix(day)?;
                return Ok(Some((0..count).map(|n| prefix + first + n * self.stride()).collect()));
            }
        }
        Ok(None)
    }

    fn stride(&self) -> i64 {
        self.servers.len().try_into().unwrap_or(1)
    }

    /// Server `place`, counted from 0, gives the numbers `place + 1`, `place + 1 + stride`, …
    async fn draw_from(
        &self,
        server: &Redis,
        place: i64,
        count: i64,
        budget: &mut Budget,
    ) -> Result<Option<(i64, i64)>> {
        let mut reply = self.ask(server, count, None, budget).await;
        if let Some(Reply::NeedsBlock { .. }) = reply {
            let _reserving = self.reserving.lock().await;
            reply = self.ask(server, count, None, budget).await;
            if let Some(Reply::NeedsBlock { today, identity }) = reply {
                let block = self.reserve_block(identity, today, place).await?;
                reply = self.ask(server, count, Some(block), budget).await;
            }
        }
        let Some(Reply::Drawn { day, first }) = reply else { return Ok(None) };
        server.took_write();
        Ok(Some((day, first)))
    }

    async fn reserve_block(&self, identity: String, today: i64, place: i64) -> Result<Block> {
        let stride = self.stride();
        let (day, numbers) = self.store.take_daily_block(today, BLOCK * stride).await?;
        if numbers.end >= SEQUENCE {
            return Err(Error::unavailable("Today's daily IDs are used up.").retry_after(3600));
        }
        let first = numbers.start + 1 + (place - numbers.start).rem_euclid(stride);
        Ok((identity, day, first, numbers.end + 1))
    }

    async fn ask(
        &self,
        server: &Redis,
        count: i64,
        offer: Option<Block>,
        budget: &mut Budget,
    ) -> Option<Reply> {
        let mut call = SCRIPT.key(server.key(format_args!("daily")));
        call.arg(count).arg(self.stride()).arg(offer);
        let (day, first, identity): (i64, i64, String) =
            server.call(budget, async |mut conn| call.invoke_async(&mut conn).await).await?;
        Some(if first < 0 {
            Reply::NeedsBlock { today: day, identity }
        } else {
            Reply::Drawn { day, first }
        })
    }
}

/// `YYDDD` followed by twelve zeros.
fn prefix(day: i64) -> Result<i64> {
    let start = Timestamp::from_second(day.saturating_mul(86_400)).map_err(Error::internal)?;
    let date = TimeZone::UTC.to_datetime(start).date();
    Ok((i64::from(date.year() % 100) * 1000 + i64::from(date.day_of_year())) * SEQUENCE)
}
