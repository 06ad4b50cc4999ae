//! One value for each request thread, so that they do not contend for a shared one.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// All other threads share one more value, so `T` still needs its own locking.
#[derive(Debug)]
pub struct PerThread<T>(Box<[Slot<T>]>);

/// Aligned so that two slots never share a cache line.
#[derive(Debug)]
#[repr(align(128))]
struct Slot<T>(T);

thread_local! {
    /// Request threads are numbered from 1.
    static NUMBER: Cell<usize> = const { Cell::new(0) };
}

/// How many threads serve requests. It is asked once, since a container's share of cores can change.
pub fn request_threads() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Gives the calling thread values of its own.
pub fn start_request_thread() {
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    NUMBER.set(1 + STARTED.fetch_add(1, Ordering::Relaxed) % request_threads());
}

impl<T> PerThread<T> {
    pub fn new(make: impl Fn() -> T) -> Self {
        Self((0..=request_threads()).map(|_| Slot(make())).collect())
    }

    pub fn mine(&self) -> &T {
        &self.0[NUMBER.get()].0
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|slot| &slot.0)
    }
}
