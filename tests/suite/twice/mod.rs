//! The promise Once: a form that arrives twice acts once, and both arrivals get the same answer.

mod nodes;
mod proxy;
mod taps;
