//! Unique IDs, by four schemes, and the keys that are made of them.
//!
//! Every scheme reserves its numbers in SQL before it uses them, so none repeats an ID whatever
//! the clocks, restarts or Redis do.

mod daily;
mod keys;
mod maintenance;
mod segment;
mod snowflake;

use std::sync::Arc;

use jiff::Timestamp;

use self::daily::Daily;
pub use self::keys::{KeyMaker, KeyOrder};
use self::segment::{LINKS_TAG, Segments, parse_tag};
use self::snowflake::Generator;
pub use self::snowflake::Layout;
use crate::access::{Actor, Permission};
use crate::cache::changes::Changes;
use crate::error::{Error, Result};
use crate::limits::deadline::in_time;
use crate::machinery::Machinery;
use crate::model::id::{GeneratedId, Scheme};
use crate::model::link::key::Key;
use crate::redis::Redis;
use crate::redis::budget::Budget;
use crate::store::Store;

const MAX_COUNT: i64 = 10_000;
const SERVERS_A_DATACENTER: i64 = 32;
/// After this many clashes, a draw skips no more IDs than the one before.
const MAX_DOUBLINGS: u32 = 14;

pub struct Ids {
    store: Store,
    changes: Arc<Changes>,
    /// The scheme of links' keys.
    scheme: Scheme,
    keys: KeyMaker,
    short: Generator,
    wide: Generator,
    segments: Segments,
    daily: Daily,
}

impl Ids {
    pub fn new(
        machinery: &Machinery,
        scheme: Scheme,
        keys: KeyMaker,
        datacenter: u8,
        daily_servers: Vec<Redis>,
    ) -> Self {
        let store = &machinery.store;
        let first_server = i64::from(datacenter) * SERVERS_A_DATACENTER;
        let servers = first_server..first_server + SERVERS_A_DATACENTER;
        Self {
            store: store.clone(),
            changes: Arc::clone(&machinery.changes),
            scheme,
            keys,
            short: Generator::new(Layout::SHORT, 0..64, store.clone()),
            wide: Generator::new(Layout::WIDE, servers, store.clone()),
            segments: Segments::new(store.clone()),
            daily: Daily::new(store.clone(), daily_servers),
        }
    }

    /// IDs for other programs. Only segments count by `tag`; the others are unique across tags.
    pub async fn draw(
        &self,
        actor: &Actor,
        scheme: Scheme,
        tag: &str,
        count: i64,
    ) -> Result<Vec<i64>> {
        actor.require(Permission::DrawIds)?;
        if !(1..=MAX_COUNT).contains(&count) {
            return Err(Error::invalid("count", format!("count is from 1 to {MAX_COUNT}.")));
        }
        let drawn = self.try_draw(scheme, &parse_tag(tag)?, count, &mut Budget::patient()).await?;
        drawn.ok_or_else(|| {
            Error::unavailable(if self.daily.servers().is_empty() {
                "Daily IDs need Redis, and this server has none. Use another scheme."
            } else {
                "No Redis server for daily IDs is answering. Try again, or use another scheme."
            })
        })
    }

    /// A key for a link whose earlier keys were taken `clashes` times. Custom or imported keys may
    /// lie in a run, so each clash doubles the number of IDs that are skipped.
    pub async fn next_key(&self, clashes: u32, budget: &mut Budget) -> Result<(Key, GeneratedId)> {
        let mut count = 1 << clashes.min(MAX_DOUBLINGS);
        loop {
            let generated = self.draw_for_link(count, budget).await?;
            // An ID may spell a reserved word, such as "shorten".
            if let Ok(key) = Key::parse(&self.keys.key(generated.id)?) {
                return Ok((key, generated));
            }
            count = 1;
        }
    }

    /// The last of `count` new IDs. If Redis does not answer, a link gets a Snowflake ID instead.
    async fn draw_for_link(&self, count: i64, budget: &mut Budget) -> Result<GeneratedId> {
        for scheme in [self.scheme, Scheme::Snowflake] {
            let drawn = self.try_draw(scheme, LINKS_TAG, count, budget).await?;
            if let Some(&[.., id]) = drawn.as_deref() {
                return Ok(GeneratedId { scheme, id });
            }
        }
        Err(Error::internal("no ID was drawn"))
    }

    /// `None` if no server for daily IDs answers.
    async fn try_draw(
        &self,
        scheme: Scheme,
        tag: &str,
        count: i64,
        budget: &mut Budget,
    ) -> Result<Option<Vec<i64>>> {
        if self.changes.awaits_restored() {
            return Err(Error::unavailable(
                "The database has lost recent changes. No key or ID is issued until its operator \
                 has run “snowlink restored”.",
            ));
        }
        in_time(async {
            match scheme {
                Scheme::Snowflake => self.short.draw(count, &Timestamp::now).await.map(Some),
                Scheme::Snowflake64 => self.wide.draw(count, &Timestamp::now).await.map(Some),
                Scheme::Segment => self.segments.draw(tag, count).await.map(Some),
                Scheme::Daily => Box::pin(self.daily.draw(count, budget)).await,
            }
        })
        .await
    }

    pub fn are_daily_servers_up(&self) -> bool {
        self.daily.servers().iter().all(Redis::is_up)
    }

    /// Hands the worker numbers back, so that the next process need not run ahead of the clock.
    pub async fn release(&self) {
        tokio::join!(self.short.release(), self.wide.release());
    }
}
