//! Unique IDs, by four schemes, and the keys that are made of them.
//!
//! Every scheme reserves its numbers in SQL before it uses them, so none repeats an ID whatever
//! the clocks, restarts or Redis do.

mod daily;
mod keys;
mod segment;
mod snowflake;

use serde::{Deserialize, Serialize};

pub use self::keys::{KeyMaker, KeyOrder};
use self::segment::LINKS_TAG;
pub use self::segment::parse_tag;
pub use self::snowflake::Layout;
use crate::error::{Error, Result};
use crate::link::Generated;
use crate::redis::{Budget, Redis};
use crate::runtime::in_time;
use crate::store::Store;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    Snowflake,
    Snowflake64,
    Segment,
    Daily,
}

impl Scheme {
    pub const ALL: [Self; 4] = [Self::Snowflake, Self::Snowflake64, Self::Segment, Self::Daily];

    pub fn name(self) -> &'static str {
        match self {
            Self::Snowflake => Layout::SHORT.name,
            Self::Snowflake64 => Layout::WIDE.name,
            Self::Segment => "segment",
            Self::Daily => "daily",
        }
    }
}

pub struct Ids {
    short: snowflake::Generator,
    wide: snowflake::Generator,
    segments: segment::Segments,
    daily: daily::Daily,
}

impl Ids {
    pub fn new(store: &Store, datacenter: u8, daily_servers: Vec<Redis>) -> Self {
        let first_server = i64::from(datacenter) * 32;
        let generator = |layout, workers| snowflake::Generator::new(layout, workers, store.clone());
        Self {
            short: generator(Layout::SHORT, 0..64),
            wide: generator(Layout::WIDE, first_server..first_server + 32),
            segments: segment::Segments::new(store.clone()),
            daily: daily::Daily::new(store.clone(), daily_servers),
        }
    }

    /// `count` IDs. Only segments count by `tag`; the others are unique across all tags.
    pub async fn draw(&self, scheme: Scheme, tag: &str, count: i64) -> Result<Vec<i64>> {
        let drawn = self.try_draw(scheme, tag, count, &mut Budget::patient()).await?;
        drawn.ok_or_else(|| {
            Error::unavailable(match self.daily.servers() {
                [] => "Daily IDs need Redis, and this server has none. Use another scheme.",
                _ => {
                    "No Redis server for daily IDs is answering. Try again, or use another scheme."
                }
            })
        })
    }

    /// One ID for a link, after `skip` others. A link never fails for want of Redis: it gets a
    /// Snowflake ID instead.
    pub async fn for_link(
        &self,
        wanted: Scheme,
        skip: i64,
        budget: &mut Budget,
    ) -> Result<Generated> {
        for scheme in [wanted, Scheme::Snowflake] {
            let drawn = self.try_draw(scheme, LINKS_TAG, skip + 1, budget).await?;
            if let Some(&[.., id]) = drawn.as_deref() {
                return Ok(Generated { scheme: scheme.name().into(), id });
            }
        }
        Err(Error::internal("no ID was drawn"))
    }

    async fn try_draw(
        &self,
        scheme: Scheme,
        tag: &str,
        count: i64,
        budget: &mut Budget,
    ) -> Result<Option<Vec<i64>>> {
        in_time(async {
            match scheme {
                Scheme::Snowflake => self.short.draw(count, &jiff::Timestamp::now).await.map(Some),
                Scheme::Snowflake64 => self.wide.draw(count, &jiff::Timestamp::now).await.map(Some),
                Scheme::Segment => self.segments.draw(tag, count).await.map(Some),
                Scheme::Daily => Box::pin(self.daily.draw(count, budget)).await,
            }
        })
        .await
    }

    pub fn daily_servers(&self) -> &[Redis] {
        self.daily.servers()
    }

    /// Hands the worker numbers back, so that the next process need not run ahead of the clock.
    pub async fn release(&self) {
        tokio::join!(self.short.release(), self.wide.release());
    }
}
