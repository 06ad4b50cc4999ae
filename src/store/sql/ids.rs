//! The counters behind the ID schemes. Each is written ahead of use and never goes back over a
//! number that may have been handed out.

use std::ops::Range;

use diesel::BoolExpressionMethods;
use jiff::Timestamp;

use super::prelude::*;
use crate::model::id::{Counters, DailyMark, SegmentTag, WorkerMark};
use crate::store::schema::{daily_counter, install, segments, worker_leases};

const DEFAULT_STEP: i64 = 100_000;
const DAY_MILLIS: i64 = 86_400_000;
/// How far a restore moves a counter at the least.
const RESTORE_GAP: i64 = 1_000_000_000;

/// A worker number that could be leased. The fields are in the order of their weight: least is best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// 0 if nobody holds it.
    held_until: i64,
    first_tick: i64,
    worker: i64,
}

/// Picks a worker number. Uniqueness rests on the high-water mark alone, so when all numbers are
/// held, taking one from its holder is safe. `None` if all have run too far ahead of the clock.
pub async fn take_lease(
    conn: &mut Conn,
    request: LeaseRequest,
) -> StoreResult<Option<GrantedLease>> {
    dialect::lock(conn, AdvisoryLock::Lease).await?;
    let known: Vec<(i64, i64, i64)> = worker_leases::table
        .filter(worker_leases::layout.eq(request.layout))
        .select((worker_leases::worker, worker_leases::expires_at, worker_leases::high_water))
        .load(conn)
        .await?;
    // IDs that a restore lost may have run a day ahead of the clock, so new ones start there.
    let now = request.now.as_millisecond();
    let floor =
        request.tick + (restored_at(conn).await? + DAY_MILLIS - now) / request.tick_millis + 2;
    let clock = request.tick.max(floor);

    let candidate = |worker| {
        let row = known.iter().find(|(known, ..)| *known == worker);
        let (expires_at, high_water) = row.map_or((0, 0), |&(_, expires, high)| (expires, high));
        let held_until = if expires_at > now { expires_at } else { 0 };
        Candidate { held_until, first_tick: clock.max(high_water + 1), worker }
    };
    let is_usable = |candidate: &Candidate| candidate.first_tick - clock < request.lead;
    let best = request.workers.clone().map(candidate).filter(is_usable).min();
    let Some(Candidate { first_tick, worker, .. }) = best else { return Ok(None) };
    let LeaseRequest { layout, holder, expires_at, reach, .. } = request;
    let lease =
        Lease { layout: layout.into(), worker, holder, expires_at, high_water: first_tick + reach };
    put_lease(conn, &lease).await?;
    Ok(Some(GrantedLease { lease, first_tick, floor }))
}

async fn put_lease(conn: &mut Conn, lease: &Lease) -> StoreResult<()> {
    let state = (
        worker_leases::holder.eq(&lease.holder),
        worker_leases::expires_at.eq(lease.expires_at.as_millisecond()),
        worker_leases::high_water.eq(lease.high_water),
    );
    diesel::insert_into(worker_leases::table)
        .values((
            worker_leases::layout.eq(&lease.layout),
            worker_leases::worker.eq(lease.worker),
            state,
        ))
        .on_conflict((worker_leases::layout, worker_leases::worker))
        .do_update()
        .set(state)
        .execute(conn)
        .await?;
    Ok(())
}

/// Moves a lease's expiry and mark on. `false` if it has passed to another holder. The mark never
/// goes down, even if an abandoned call arrives late.
pub async fn extend_lease(conn: &mut Conn, lease: Lease) -> StoreResult<bool> {
    rewrite_lease(conn, &lease, &lease.holder, lease.high_water).await
}

/// Frees the worker number, and gives back the ticks after the lease's mark.
pub async fn release_lease(conn: &mut Conn, lease: Lease) -> StoreResult<bool> {
    rewrite_lease(conn, &lease, "", i64::MAX).await
}

/// Only while the row still has the lease's holder, and a mark of at most `highest_stored_mark`.
async fn rewrite_lease(
    conn: &mut Conn,
    lease: &Lease,
    new_holder: &str,
    highest_stored_mark: i64,
) -> StoreResult<bool> {
    dialect::lock(conn, AdvisoryLock::Lease).await?;
    let held = worker_leases::table
        .find((&lease.layout, lease.worker))
        .filter(worker_leases::holder.eq(&lease.holder))
        .filter(worker_leases::high_water.le(highest_stored_mark));
    let updated = diesel::update(held)
        .set((
            worker_leases::holder.eq(new_holder),
            worker_leases::expires_at.eq(lease.expires_at.as_millisecond()),
            worker_leases::high_water.eq(lease.high_water),
        ))
        .execute(conn)
        .await?;
    Ok(updated == 1)
}

/// The next range of `tag`: as many whole steps as hold `at_least` IDs.
pub async fn take_segment(conn: &mut Conn, tag: String, at_least: i64) -> StoreResult<Range<i64>> {
    ensure_segment(conn, &tag).await?;
    let steps = (segments::step + (at_least - 1)) / segments::step;
    let (max_id, step): (i64, i64) = diesel::update(segments::table.find(&tag))
        .set((
            segments::max_id.eq(segments::max_id + steps * segments::step),
            segments::update_time.eq(now_millis()),
        ))
        .returning((segments::max_id, segments::step))
        .get_result(conn)
        .await?;
    let size = (step + at_least - 1) / step * step;
    Ok(max_id - size + 1..max_id + 1)
}

/// Makes `tag` if it is new, and changes what is given.
pub async fn set_segment(
    conn: &mut Conn,
    tag: String,
    step: Option<i64>,
    about: Option<String>,
) -> StoreResult<SegmentTag> {
    ensure_segment(conn, &tag).await?;
    let (max_id, step, description) = diesel::update(segments::table.find(&tag))
        .set((
            step.map(|step| segments::step.eq(step)),
            about.map(|about| segments::description.eq(about)),
            segments::update_time.eq(now_millis()),
        ))
        .returning((segments::max_id, segments::step, segments::description))
        .get_result(conn)
        .await?;
    Ok(SegmentTag { tag, max_id, step, description })
}

async fn ensure_segment(conn: &mut Conn, tag: &str) -> StoreResult<()> {
    // The tag may be new only because a restore lost it.
    let start = segment_floor(restored_at(conn).await?);
    diesel::insert_into(segments::table)
        .values((
            segments::biz_tag.eq(tag),
            segments::max_id.eq(start),
            segments::step.eq(DEFAULT_STEP),
            segments::description.eq(""),
            segments::update_time.eq(0),
        ))
        .on_conflict_do_nothing()
        .execute(conn)
        .await?;
    Ok(())
}

/// Reserves `size` numbers of a day's sequence. The day is `day`, or a later one already begun.
pub async fn take_daily_block(
    conn: &mut Conn,
    day: i64,
    size: i64,
) -> StoreResult<(i64, Range<i64>)> {
    raise_daily(conn, DailyMark { day, reserved: 0 }).await?;
    let (day, end): (i64, i64) = diesel::update(daily_counter::table)
        .set(daily_counter::reserved.eq(daily_counter::reserved + size))
        .returning((daily_counter::day, daily_counter::reserved))
        .get_result(conn)
        .await?;
    Ok((day, end - size..end))
}

async fn raise_daily(conn: &mut Conn, DailyMark { day, reserved }: DailyMark) -> StoreResult<()> {
    let same_day = daily_counter::day.eq(day).and(daily_counter::reserved.lt(reserved));
    diesel::update(daily_counter::table.filter(daily_counter::day.lt(day).or(same_day)))
        .set((daily_counter::day.eq(day), daily_counter::reserved.eq(reserved)))
        .execute(conn)
        .await?;
    Ok(())
}

async fn restored_at(conn: &mut Conn) -> StoreResult<i64> {
    Ok(install::table.select(install::restored_at).get_result(conn).await?)
}

/// Where segments start after a restore. It grows with the clock, by 10,000 a second since 2026,
/// so that restoring the same backup twice does not land on the same numbers.
fn segment_floor(restored_at: i64) -> i64 {
    const START_OF_2026: i64 = 1_767_225_600_000;
    if restored_at == 0 { 0 } else { RESTORE_GAP + (restored_at - START_OF_2026).max(0) * 10 }
}

/// Moves the segment and daily counters past anything that a restore may have lost.
pub async fn skip_ahead(conn: &mut Conn, now: Timestamp) -> StoreResult<()> {
    let now = now.as_millisecond();
    diesel::update(segments::table)
        .set(segments::max_id.eq(segments::max_id + segment_floor(now)))
        .execute(conn)
        .await?;
    // Ten million a second still leaves an eighth of the day's sequence at midnight.
    let ahead = RESTORE_GAP + now % DAY_MILLIS * 10_000;
    let DailyMark { day, reserved } = counters(conn).await?.daily;
    let today = now / DAY_MILLIS;
    let reserved = if day < today { ahead } else { ahead.max(reserved + RESTORE_GAP) };
    raise_daily(conn, DailyMark { day: day.max(today), reserved }).await
}

pub async fn counters(conn: &mut Conn) -> StoreResult<Counters> {
    let tags: Vec<(String, i64, i64, String, i64)> = segments::table.load(conn).await?;
    let segment =
        |(tag, max_id, step, description, _)| SegmentTag { tag, max_id, step, description };
    let columns = (worker_leases::layout, worker_leases::worker, worker_leases::high_water);
    let workers = worker_leases::table.select(columns).load(conn).await?;
    let worker = |(scheme, worker, high_water)| WorkerMark { scheme, worker, high_water };
    let daily = daily_counter::table.select((daily_counter::day, daily_counter::reserved));
    let (day, reserved) = daily.get_result(conn).await?;
    Ok(Counters {
        restored_at: restored_at(conn).await?,
        workers: workers.into_iter().map(worker).collect(),
        segments: tags.into_iter().map(segment).collect(),
        daily: DailyMark { day, reserved },
    })
}

/// Brings each counter up to another database's, where that is further on.
pub async fn raise_counters(conn: &mut Conn, other: Counters) -> StoreResult<()> {
    dialect::lock(conn, AdvisoryLock::Lease).await?;
    let own = counters(conn).await?;
    diesel::update(install::table)
        .set(install::restored_at.eq(own.restored_at.max(other.restored_at)))
        .execute(conn)
        .await?;
    for WorkerMark { scheme, worker, high_water } in other.workers {
        let same = own.workers.iter().find(|own| own.scheme == scheme && own.worker == worker);
        if same.is_none_or(|own| own.high_water < high_water) {
            // Nobody holds it, so it has expired long ago.
            let holder = String::new();
            let expires_at = Timestamp::UNIX_EPOCH;
            let lease = Lease { layout: scheme, worker, holder, expires_at, high_water };
            put_lease(conn, &lease).await?;
        }
    }
    for SegmentTag { tag, max_id, step, description } in other.segments {
        if !own.segments.iter().any(|own| own.tag == tag) {
            set_segment(conn, tag.clone(), Some(step), Some(description)).await?;
        }
        diesel::update(segments::table.find(tag).filter(segments::max_id.lt(max_id)))
            .set(segments::max_id.eq(max_id))
            .execute(conn)
            .await?;
    }
    raise_daily(conn, other.daily).await
}
