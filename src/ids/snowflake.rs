//! Snowflake IDs: a tick of the clock, a leased worker number and a sequence.
//!
//! The lease holds a high-water tick that is written before it is used. Its holder issues nothing
//! past it and the next holder starts after it, so neither a paused process nor a wrong clock can
//! repeat an ID.

use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::error::{Error, Result};
use crate::model::id::Scheme;
use crate::model::time::from_millis;
use crate::secret;
use crate::store::Store;
use crate::store::records::{Lease, LeaseRequest};

/// 2021-01-01T00:00:00Z.
const EPOCH_MILLIS: i64 = 1_609_459_200_000;
/// How far IDs may run ahead of the clock.
const LEAD_MILLIS: i64 = 86_400_000;
/// How far ahead one write to the lease reserves, and for how long the number is then ours.
const RESERVE: Duration = Duration::from_secs(60);
const LEASES_TRIED: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    scheme: Scheme,
    tick_millis: i64,
    tick_bits: u32,
    worker_bits: u32,
    sequence_bits: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Parts {
    pub time: Timestamp,
    pub worker: i64,
    pub sequence: i64,
}

impl Layout {
    /// 47 bits, which fit in 8 base62 characters.
    pub const SHORT: Self = Self {
        scheme: Scheme::Snowflake,
        tick_millis: 1000,
        tick_bits: 31,
        worker_bits: 6,
        sequence_bits: 10,
    };
    /// The classic 63 bits. The worker is 5 bits of data centre and 5 of server.
    pub const WIDE: Self = Self {
        scheme: Scheme::Snowflake64,
        tick_millis: 1,
        tick_bits: 41,
        worker_bits: 10,
        sequence_bits: 12,
    };

    /// `None` for a scheme that is not Snowflake.
    pub fn of(scheme: Scheme) -> Option<Self> {
        [Self::SHORT, Self::WIDE].into_iter().find(|layout| layout.scheme == scheme)
    }

    fn compose(self, tick: i64, worker: i64, sequence: i64) -> i64 {
        (tick << self.worker_bits | worker) << self.sequence_bits | sequence
    }

    pub fn split(self, id: i64) -> Parts {
        let tick = id >> (self.worker_bits + self.sequence_bits);
        Parts {
            time: from_millis(tick.saturating_mul(self.tick_millis).saturating_add(EPOCH_MILLIS)),
            worker: id >> self.sequence_bits & ((1 << self.worker_bits) - 1),
            sequence: id & ((1 << self.sequence_bits) - 1),
        }
    }

    fn tick_at(self, time: Timestamp) -> i64 {
        (time.as_millisecond() - EPOCH_MILLIS) / self.tick_millis
    }

    fn ticks(self, millis: i64) -> i64 {
        millis / self.tick_millis
    }
}

type Clock<'a> = &'a (dyn Fn() -> Timestamp + Sync);

pub struct Generator {
    layout: Layout,
    workers: Range<i64>,
    store: Store,
    held: Mutex<Option<LeasedWorker>>,
}

struct LeasedWorker {
    lease: Lease,
    floor: i64,
    /// The next ID's tick and sequence, as one number.
    next: i64,
}

impl Generator {
    pub fn new(layout: Layout, workers: Range<i64>, store: Store) -> Self {
        Self { layout, workers, store, held: Mutex::new(None) }
    }

    pub async fn draw(&self, count: i64, clock: Clock<'_>) -> Result<Vec<i64>> {
        let layout = self.layout;
        let bits = layout.sequence_bits;
        let mut held = self.held.lock().await;
        // A worker number that is lost, or has run too far ahead, is swapped for another.
        for _ in 0..LEASES_TRIED {
            let now = clock();
            let leased = match &mut *held {
                Some(leased) => leased,
                None => held.insert(Box::pin(self.lease(now)).await?),
            };
            let first = leased.next.max(layout.tick_at(now) << bits);
            let last_tick = (first + count - 1) >> bits;
            let limit = layout.tick_at(now).max(leased.floor) + layout.ticks(LEAD_MILLIS);
            if last_tick >> layout.tick_bits != 0 {
                break;
            }
            if last_tick > limit || !self.extend_lease_to(leased, last_tick, now).await? {
                *held = None;
                continue;
            }
            leased.next = first + count;
            let id = |n: i64| layout.compose(n >> bits, leased.lease.worker, n & ((1 << bits) - 1));
            return Ok((first..leased.next).map(id).collect());
        }
        Err(out_of_ids())
    }

    async fn lease(&self, now: Timestamp) -> Result<LeasedWorker> {
        let layout = self.layout;
        let request = LeaseRequest {
            layout: layout.scheme.into(),
            workers: self.workers.clone(),
            holder: secret::random(),
            now,
            expires_at: now + RESERVE,
            tick_millis: layout.tick_millis,
            tick: layout.tick_at(now),
            reach: self.reserved_ticks(),
            lead: layout.ticks(LEAD_MILLIS),
        };
        let granted = self.store.take_lease(request).await?.ok_or_else(out_of_ids)?;
        let next = granted.first_tick << layout.sequence_bits;
        Ok(LeasedWorker { lease: granted.lease, floor: granted.floor, next })
    }

    /// Makes sure that the lease reaches `tick`. `false` if it is no longer ours.
    async fn extend_lease_to(
        &self,
        leased: &mut LeasedWorker,
        tick: i64,
        now: Timestamp,
    ) -> Result<bool> {
        if tick > leased.lease.high_water {
            let high_water = tick + self.reserved_ticks();
            let longer = Lease { high_water, expires_at: now + RESERVE, ..leased.lease.clone() };
            if !Box::pin(self.store.extend_lease(longer.clone())).await? {
                return Ok(false);
            }
            leased.lease = longer;
        }
        Ok(true)
    }

    fn reserved_ticks(&self) -> i64 {
        self.layout.ticks(RESERVE.as_millis().try_into().unwrap_or_default())
    }

    pub async fn release(&self) {
        let Some(leased) = self.held.lock().await.take() else { return };
        let high_water = (leased.next - 1) >> self.layout.sequence_bits;
        let lease = Lease { high_water, expires_at: Timestamp::UNIX_EPOCH, ..leased.lease };
        // If this fails, the lease simply runs out.
        let _ = self.store.release_lease(lease).await;
    }
}

fn out_of_ids() -> Error {
    Error::unavailable(
        "No IDs are left for the present time. The server's clock is probably wrong.",
    )
    .retry_after(60)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use crate::error::Code;

    fn at(seconds: i64) -> impl Fn() -> Timestamp + Sync {
        move || Timestamp::from_second(1_800_000_000 + seconds).unwrap()
    }

    fn only_worker(store: &Store) -> Generator {
        Generator::new(Layout::SHORT, 0..1, store.clone())
    }

    #[tokio::test]
    async fn no_id_repeats_when_the_clock_steps_back_or_the_process_dies() {
        let (store, _folder) = Store::temporary().await;
        let mut seen = HashSet::new();
        for (times, stops_cleanly) in
            [([0, -600, 5], false), ([5, 0, -3600], true), ([0, 0, 900], false)]
        {
            let generator = only_worker(&store);
            for time in times {
                let ids = generator.draw(3000, &at(time)).await.unwrap();
                assert!(ids.into_iter().all(|id| seen.insert(id)));
            }
            if stops_cleanly {
                generator.release().await;
            }
        }
        assert_eq!(seen.len(), 27_000);
    }

    #[tokio::test]
    async fn a_paused_holder_and_its_successor_never_meet() {
        let (store, _folder) = Store::temporary().await;
        let paused = only_worker(&store);
        let successor = only_worker(&store);
        let mut seen = HashSet::new();
        for time in [0, 30, 100, 100, 200] {
            for generator in [&paused, &successor] {
                let ids = generator.draw(2000, &at(time)).await.unwrap();
                assert!(ids.into_iter().all(|id| seen.insert(id)));
            }
        }
    }

    #[tokio::test]
    async fn ids_run_a_day_ahead_of_the_clock_at_most() {
        let (store, _folder) = Store::temporary().await;
        let generator = only_worker(&store);
        generator.draw(1, &at(0)).await.unwrap();
        assert!(generator.draw(1, &at(-86_000)).await.is_ok());
        assert_eq!(generator.draw(1, &at(-87_000)).await.unwrap_err().code, Code::Unavailable);
        assert!(generator.draw(1, &at(0)).await.is_ok());
    }

    #[test]
    fn the_layouts_have_the_documented_bits() {
        assert_eq!(Layout::SHORT.compose(1, 1, 1), (1 << 16) + (1 << 10) + 1);
        assert_eq!(Layout::WIDE.compose(1, 32 + 1, 1), (1 << 22) + (1 << 17) + (1 << 12) + 1);
        assert_eq!(Layout::SHORT.split(0).time.to_string(), "2021-01-01T00:00:00Z");
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn an_id_splits_into_what_it_was_made_of(wide: bool, seed: (u64, u64, u64)) {
            let layout = if wide { Layout::WIDE } else { Layout::SHORT };
            let bits = |seed: u64, bits: u32| i64::try_from(seed >> (64 - bits)).unwrap();
            let tick = bits(seed.0, layout.tick_bits);
            let worker = bits(seed.1, layout.worker_bits);
            let sequence = bits(seed.2, layout.sequence_bits);
            let id = layout.compose(tick, worker, sequence);
            let parts = layout.split(id);
            prop_assert_eq!((layout.tick_at(parts.time), parts.worker, parts.sequence), (tick, worker, sequence));
            let digits = base62::encode_alternative(u64::try_from(id).unwrap()).len();
            let most = if wide { 11 } else { 8 };
            prop_assert!(digits <= most);
        }
    }
}
