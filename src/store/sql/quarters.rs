//! Reading links' merged quarter hours whole, to move, erase or export them.
//!
//! A link may have years of clicks, so this goes in steps.

use std::ops::RangeInclusive;

use super::combinations;
use super::prelude::*;
use crate::model::clicks::combination::QuarterClicks;
use crate::model::clicks::day::MOST_OF_A_LINK;
use crate::model::clicks::day_start;
use crate::model::link::LinkId;
use crate::store::schema::click_counts;

/// Together with the rows of their days and rollups, so many take a few megabytes.
pub const QUARTERS_A_STEP: u16 = 300;
/// What the combinations of a step may come to, unless one quarter hour has more.
const COMBINATIONS_A_STEP: usize = 50_000;

pub struct LinkQuarter {
    pub link: LinkId,
    pub quarter: i64,
    pub clicks: QuarterClicks,
}

/// What is left of one step.
pub struct StepQuota {
    quarters: u16,
    combinations: usize,
}

impl StepQuota {
    pub const FULL: Self = Self { quarters: QUARTERS_A_STEP, combinations: COMBINATIONS_A_STEP };

    pub fn is_used_up(&self) -> bool {
        self.quarters == 0 || self.combinations == 0
    }
}

/// As many quarter hours of `ids` as `quota` allows, by link and then by time, and the first that
/// is left over.
pub async fn read_step(
    conn: &mut Conn,
    ids: &[i64],
    within: RangeInclusive<i64>,
    quota: &mut StepQuota,
) -> StoreResult<(Vec<LinkQuarter>, Option<i64>)> {
    let rows = load(conn, ids, within, i64::from(quota.quarters) + 1).await?;
    let mut fitting = Vec::new();
    for row in rows {
        if quota.is_used_up() {
            return Ok((with_combinations(conn, fitting).await?, Some(row.quarter)));
        }
        let most = usize::try_from(row.clicks.counts.clicks).unwrap_or(0).min(MOST_OF_A_LINK);
        quota.combinations = quota.combinations.saturating_sub(most);
        quota.quarters -= 1;
        fitting.push(row);
    }
    Ok((with_combinations(conn, fitting).await?, None))
}

/// It has no bound, so the caller has to know from `stretch::fit` that they fit into memory.
pub async fn read_all(conn: &mut Conn, ids: &[i64]) -> StoreResult<Vec<LinkQuarter>> {
    let rows = load(conn, ids, 0..=i64::MAX, i64::MAX).await?;
    with_combinations(conn, rows).await
}

async fn load(
    conn: &mut Conn,
    ids: &[i64],
    within: RangeInclusive<i64>,
    most: i64,
) -> StoreResult<Vec<LinkQuarter>> {
    let rows: Vec<(i64, i64, String)> = click_counts::table
        .filter(click_counts::subject.eq_any(ids))
        .filter(click_counts::span.eq(1))
        .filter(click_counts::start.between(*within.start(), *within.end()))
        .select((click_counts::subject, click_counts::start, click_counts::counts))
        .order((click_counts::subject, click_counts::span, click_counts::start))
        .limit(most)
        .load(conn)
        .await?;
    let parse = |(link, quarter, text): (_, _, String)| {
        let clicks = QuarterClicks { counts: serde_json::from_str(&text)?, ..Default::default() };
        Ok(LinkQuarter { link: LinkId(link), quarter, clicks })
    };
    rows.into_iter().map(parse).collect()
}

async fn with_combinations(
    conn: &mut Conn,
    mut rows: Vec<LinkQuarter>,
) -> StoreResult<Vec<LinkQuarter>> {
    let key = |row: &LinkQuarter| [row.link.0, day_start(row.quarter)];
    let mut keys: Vec<_> = rows.iter().map(key).collect();
    keys.dedup();
    let mut stored = combinations::read(conn, &keys).await?;
    for rows in rows.chunk_by_mut(|a, b| key(a) == key(b)) {
        let day = stored.take(key(&rows[0]))?;
        rows.iter_mut().for_each(|row| row.clicks.combinations = day.of_quarter(row.quarter));
    }
    Ok(rows)
}
