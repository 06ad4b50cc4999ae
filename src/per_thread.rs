//! One value for each core, so that request threads do not contend for a shared one.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Threads may outnumber the slots and then share one, so `T` still needs its own locking.
pub struct PerThread<T>(Box<[Slot<T>]>);

/// Aligned so that two slots never share a cache line.
#[repr(align(128))]
struct Slot<T>(T);

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static NUMBER: usize = THREADS.fetch_add(1, Ordering::Relaxed);
}

impl<T> PerThread<T> {
    /// `make` is told how many slots there are, to divide a bound between them.
    pub fn new(make: impl Fn(usize) -> T) -> Self {
        let slots = std::thread::available_parallelism().map_or(1, usize::from);
        Self((0..slots).map(|_| Slot(make(slots))).collect())
    }

    pub fn mine(&self) -> &T {
        &self.0[NUMBER.with(|number| number % self.0.len())].0
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|slot| &slot.0)
    }
}
