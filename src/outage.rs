//! Whether something we depend on is working, logged once when it stops and once when it is back.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Outage {
    service: String,
    down: AtomicBool,
}

impl Outage {
    pub fn new(service: impl Into<String>) -> Self {
        Self { service: service.into(), down: AtomicBool::new(false) }
    }

    pub fn is_on(&self) -> bool {
        self.down.load(Ordering::Relaxed)
    }

    pub fn begin(&self, cause: impl Display) {
        if !self.down.swap(true, Ordering::Relaxed) {
            tracing::warn!(service = self.service, cause = cause.to_string(), "outage began");
        }
    }

    pub fn end(&self) {
        if self.is_on() && self.down.swap(false, Ordering::Relaxed) {
            tracing::info!(service = self.service, "outage ended");
        }
    }
}
